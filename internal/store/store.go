// Package store writes perfkit's files so that a reader sees the old content or
// the new, never a part, and reads back the versioned JSON ones.
package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/perfkit/perfkit/input"
)

// Guard is asked before any file is replaced, and its error stops that. A program sets it once, before it writes.
var Guard = func(string) error { return nil }

// Write replaces path with what fill writes. If fill fails, path is untouched.
func Write(path string, fill func(io.Writer) error) error {
	if err := Guard(path); err != nil {
		return err
	}
	err := replace(path, fill)
	if err == nil || input.Is(err) {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // it names the temporary file
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

func replace(path string, fill func(io.Writer) error) error {
	// Renaming over /dev/null, a pipe or the file behind stdout would destroy it.
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || path == "/dev/stdout") {
		device, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(buffered(device, fill), device.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := buffered(file, fill); err != nil {
		return err
	}
	mark(file.File)
	return file.CloseAtomicallyReplace()
}

func buffered(w io.Writer, fill func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// EncodeJSON writes value as one indented document.
func EncodeJSON(w io.Writer, value any) error { return newEncoder(w, "").Encode(value) }

func newEncoder(w io.Writer, prefix string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetIndent(prefix, "  ")
	encoder.SetEscapeHTML(false)
	return encoder
}

// WriteJSON replaces path with value as indented JSON.
func WriteJSON(path string, value any) error {
	return Write(path, func(w io.Writer) error { return EncodeJSON(w, value) })
}

// ReadJSON decodes the file at path into value. A large file must be one that [ReadDocument] takes.
func ReadJSON(path string, value any) error {
	data, err := ReadDocument(path, keysOf(value)...)
	if err != nil {
		return err
	}
	return DecodeJSON(path, data, value)
}

// DecodeJSON decodes data into value. Its errors name the file and the line.
func DecodeJSON(name string, data []byte, value any) error {
	data = withoutBOM(data)
	err := json.Unmarshal(data, value)
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return input.At(name, line(syntax.Offset), "not valid JSON: %w", err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return input.At(name, line(mismatch.Offset), "unexpected %s for %q", mismatch.Value, mismatch.Field)
	}
	if err != nil {
		return input.At(name, 0, "%w", err)
	}
	return nil
}

// CheckVersion refuses a file of the given kind that has no version or a later one than this build reads.
func CheckVersion(path, kind string, version, newest int) error {
	if version < 1 {
		return input.At(path, 0, "not a perfkit %s file: it has no version", kind)
	}
	if version > newest {
		return input.At(path, 0, "%s version %d is newer than this perfkit reads (%d): upgrade perfkit",
			kind, version, newest)
	}
	return nil
}

// markName is the extended attribute that tells perfkit's outputs, of any name and format, from a user's files.
const markName = "user.perfkit.wrote"

// markOf stops matching when the file is edited.
func markOf(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }

// mark does nothing on a file system without extended attributes.
func mark(file *os.File) {
	if info, err := file.Stat(); err == nil {
		_ = unix.Fsetxattr(int(file.Fd()), markName, []byte(markOf(info)), 0)
	}
}

// Wrote reports whether the file is known to be as [Write] left it.
func Wrote(path string) bool {
	var value [64]byte
	n, err := unix.Getxattr(path, markName, value[:])
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && string(value[:n]) == markOf(info)
}
