package timer

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ContainerDir is where the harness places the timer in a container. It is
// writable by any user, which an image's /tmp may not be, if it has one.
const ContainerDir = "/.perfkit"

func (t *timer) scratchPath(name string) (path string, err error) {
	t.files.Lock()
	defer t.files.Unlock()
	if t.scratch == "" {
		parent := os.TempDir()
		if filepath.Dir(os.Args[0]) == ContainerDir {
			parent = ContainerDir
		}
		t.scratch, err = os.MkdirTemp(parent, "perfkit-")
		if err != nil {
			return "", err
		}
	}
	return filepath.Abs(filepath.Join(t.scratch, name))
}

func (t *timer) put(put Put, stdin io.Reader) (Reply, error) {
	content := io.LimitReader(stdin, put.Bytes)
	defer func() { _, _ = io.Copy(io.Discard, content) }() // after a failure, to stay in step with the harness
	top, _, _ := strings.Cut(put.Name, "/")
	folder, _ := t.scratchPath(top)
	path, err := t.scratchPath(put.Name)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	switch {
	case err != nil:
	case put.Mode.IsDir():
		err = os.MkdirAll(path, 0o755)
	case put.Link != "":
		_ = os.Remove(path) // of an input that is sent again
		err = os.Symlink(put.Link, path)
	default:
		// An old time makes any write show, however coarse the file system's clock.
		err = errors.Join(writeFile(path, put.Mode.Perm(), content), os.Chtimes(path, put.Modified, put.Modified))
	}
	t.files.Lock()
	defer t.files.Unlock()
	if t.placed[folder] == nil {
		t.placed[folder] = map[string]Put{}
	}
	t.placed[folder][path] = put
	return Reply{Path: path}, err
}

// tidy removes what a run added to the folder that holds an input, so that the next run finds
// it the same. If the run changed or deleted the input, it removes the folder and returns false.
func (t *timer) tidy(folder string) (intact bool) {
	t.files.Lock()
	placed := t.placed[folder] // which only this slot uses
	t.files.Unlock()
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if _, known := placed[path]; !known && path != folder {
			_ = os.RemoveAll(path)
		}
		return nil
	})
	for path, put := range placed {
		info, err := os.Lstat(path)
		if err != nil || put.Mode.IsRegular() && (info.Size() != put.Bytes || !info.ModTime().Equal(put.Modified)) {
			_ = os.RemoveAll(folder)
			return false
		}
	}
	return true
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
