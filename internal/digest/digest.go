// Package digest makes the short hashes by which perfkit notices that a file, a program or a setting has changed.
// Results store them, so a change of their values would keep earlier runs from being continued.
//
// The timer is compiled with this package, so it imports only the standard library.
package digest

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"hash"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Source is what the harness needs of this package to compile the timer.
//
//go:embed digest.go
var Source embed.FS

// Writer digests what is written to it.
type Writer struct{ hash.Hash }

// New returns an empty Writer.
func New() Writer { return Writer{sha256.New()} }

// String is the digest, in 24 hexadecimal digits.
func (w Writer) String() string { return fmt.Sprintf("%x", w.Sum(nil)[:12]) }

// AddFile writes a file's content.
func (w Writer) AddFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// Of returns the digest of some texts.
func Of(parts ...string) string {
	w := New()
	fmt.Fprint(w, strings.Join(parts, "\x00"))
	return w.String()
}

// ShellPunctuation parts the names inside a word of a command, such as the script of sh -c.
const ShellPunctuation = " \t\n|&;<>()`'\"="

// Programs identifies the programs that a command runs in dir: every executable or script that it
// names, also behind a wrapper such as nice or inside sh -c. Other files may be ones that the
// function writes, so they do not count, and neither does what follows -o.
func Programs(dir string, command []string) string {
	w, previous := New(), ""
	for _, word := range command {
		names := []string{word}
		if programFile(dir, word) == "" {
			names = strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(ShellPunctuation, r) })
		}
		for _, name := range names {
			if previous != "-o" {
				_ = w.AddFile(programFile(dir, name)) // most names are no program
			}
			previous = name
		}
	}
	return fmt.Sprintf("%x", w.Sum(nil))
}

// programFile returns the executable or script that a name stands for, or nothing.
func programFile(dir, name string) string {
	if found, err := exec.LookPath(name); err == nil && !strings.Contains(name, "/") {
		return found
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	info, err := os.Stat(name)
	if err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || IsScript(name, ".jar", ".go", ".wasm")) {
		return name
	}
	return ""
}

// IsScript reports whether a file's extension is a scripting language's, or one of the others given.
func IsScript(path string, others ...string) bool {
	scripts := []string{".py", ".sh", ".bash", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".lua", ".r", ".jl"}
	return slices.Contains(append(scripts, others...), strings.ToLower(filepath.Ext(path)))
}
