package timer

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ContainerDir is where the harness places the timer in a container. It is
// writable by any user, which an image's /tmp may not be, if it has one.
const ContainerDir = "/.perfkit"

func (t *timer) scratchPath(name string) (path string, err error) {
	if t.scratch == "" {
		parent := os.TempDir()
		if filepath.Dir(os.Args[0]) == ContainerDir {
			parent = ContainerDir
		}
		if t.scratch, err = os.MkdirTemp(parent, "perfkit-"); err != nil {
			return "", err
		}
	}
	return filepath.Abs(filepath.Join(t.scratch, name))
}

func (t *timer) put(put Put, stdin io.Reader) (Reply, error) {
	content := io.LimitReader(stdin, put.Bytes)
	defer func() { _, _ = io.Copy(io.Discard, content) }() // after a failure, to stay in step with the harness
	path, err := t.scratchPath(put.Name)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	switch {
	case err != nil:
	case put.Mode.IsDir():
		err = os.MkdirAll(path, 0o755)
	case put.Link != "":
		err = os.Symlink(put.Link, path)
	default:
		err = writeFile(path, put.Mode.Perm(), content)
	}
	return Reply{Path: path}, err
}

// writeFile waits for the disk, so that the write-back does not land in a timed run.
func writeFile(path string, mode fs.FileMode, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
