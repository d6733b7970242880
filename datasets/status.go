package datasets

import (
	"fmt"
	"strings"
)

// Status is how a call ended. Only OK samples are fitted.
type Status uint8

// The statuses, stored as ok, warmup, timeout, oom and error.
const (
	OK Status = iota
	Warmup
	Timeout
	OutOfMemory
	Error
)

var statusNames = [...]string{"ok", "warmup", "timeout", "oom", "error"}

func (s Status) String() string { return statusNames[s] }

// Failed reports whether the function did not finish the call.
func (s Status) Failed() bool { return s >= Timeout }

// MarshalText gives the stored name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a stored name in any letter case.
func (s *Status) UnmarshalText(text []byte) error {
	for status, name := range statusNames {
		if strings.EqualFold(name, string(text)) {
			*s = Status(status)
			return nil
		}
	}
	return fmt.Errorf("status %q is not one of %s", string(text), strings.Join(statusNames[:], ", "))
}
