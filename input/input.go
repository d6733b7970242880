// Package input marks errors that the user can fix by changing a file or a flag.
//
// Libraries return an [Error] for bad input and a plain error for everything
// else. The command tells them apart to choose between exit status 2 and 1.
package input

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/perfkit/perfkit/internal/list"
)

// Error is a fault in what the user supplied. It prints as "file:line: cause".
type Error struct {
	File string // empty for a flag or a value passed in code
	Line int    // from 1; 0 when the fault is in no one line
	Err  error
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Err.Error()
	case e.Line == 0:
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf reports bad input that came from no file.
func Errorf(format string, args ...any) error { return At("", 0, format, args...) }

// At reports bad input at a line of a file, or in the whole file when line is 0.
func At(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Err: fmt.Errorf(format, args...)}
}

// Is reports whether err is, or wraps, an [Error].
func Is(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// Unreadable turns the failure to open or read a file that the user named into bad input.
func Unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: path, Err: err}
}

// Unknown reports a name that is not among the known ones. It suggests the
// nearest, or lists them when none is near. kind is a noun such as "target".
func Unknown(kind, name string, known []string) error {
	if near, ok := nearest(name, known); ok {
		return Errorf("unknown %s %q: did you mean %q?", kind, name, near)
	}
	const mostListed = 64 // above the keys of a spec, so that only the names in a large file are cut short
	if len(known) == 0 {
		return Errorf("unknown %s %q: there are none", kind, name)
	}
	names := strings.Join(known[:min(len(known), mostListed)], ", ")
	if len(known) > mostListed {
		names += fmt.Sprintf(" and %d more", len(known)-mostListed)
	}
	return Errorf("unknown %s %q: choose from %s", kind, name, names)
}

// Find returns the item that has a name, which is otherwise [Unknown].
func Find[T any](kind, name string, items []T, nameOf func(T) string) (none T, err error) {
	if at := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); at >= 0 {
		return items[at], nil
	}
	return none, Unknown(kind, name, list.Map(items, nameOf))
}

// Choose keeps the items that have one of the wanted names, or all if none is wanted.
// A wanted name that no item has is [Unknown].
func Choose[T any](kind string, items []T, wanted []string, nameOf func(T) string) ([]T, error) {
	names := list.Map(items, nameOf)
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, Unknown(kind, name, names)
		}
	}
	unwanted := func(item T) bool { return len(wanted) > 0 && !slices.Contains(wanted, nameOf(item)) }
	return slices.DeleteFunc(slices.Clone(items), unwanted), nil
}

func nearest(name string, known []string) (string, bool) {
	const longestName = 200 // the distance takes quadratic time
	if len(name) > longestName {
		return "", false
	}
	best, limit := "", min(2+len(name)/3, 4, len(name))
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	return best, best != ""
}
