package harness

import "github.com/perfkit/perfkit/harness/internal/timer"

// ProgramDigest changes when an executable or script does that a command names, if it runs in dir on this machine.
func ProgramDigest(dir string, command []string) string { return timer.Digest(dir, command) }
