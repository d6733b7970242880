//go:build !(linux && amd64)

package timer

func stubProgram() []byte { return nil }
