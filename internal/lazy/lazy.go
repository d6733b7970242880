// Package lazy puts off work that would otherwise slow the start of every command.
package lazy

import (
	"embed"
	"regexp"
	"sync"
)

// Source is this package's code, which the harness compiles into its timer.
//
//go:embed lazy.go
var Source embed.FS

// Regexp compiles a pattern when it is first used.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
