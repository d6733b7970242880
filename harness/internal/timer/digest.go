package timer

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var scriptExtensions = []string{".py", ".sh", ".bash", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".lua", ".r", ".jl", ".jar", ".go", ".wasm"}

// Digest identifies the programs that a command runs in dir: every executable or script that it
// names, also behind a wrapper such as nice or inside sh -c. Other files may be ones that the
// function writes, so they do not count, and neither does what follows -o.
func Digest(dir string, command []string) string {
	hash, previous := sha256.New(), ""
	for _, word := range command {
		names := []string{word}
		if programFile(dir, word) == "" {
			names = strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(" \t\n|&;<>()`'\"=", r) })
		}
		for _, name := range names {
			if file, err := os.Open(programFile(dir, name)); err == nil {
				if previous != "-o" {
					_, _ = io.Copy(hash, file)
				}
				_ = file.Close()
			}
			previous = name
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// programFile returns the executable or script that a name stands for, or nothing.
func programFile(dir, name string) string {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(dir, name)
	}
	if found, err := exec.LookPath(name); err == nil && !strings.Contains(name, "/") {
		return found
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(path)))) {
		return path
	}
	return ""
}
