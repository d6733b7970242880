package store

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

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
