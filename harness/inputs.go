package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/perfkit/perfkit/harness/internal/timer"
)

// Stage copies a call's input to the instance now, which the call would otherwise do before it is timed.
func (i *Instance) Stage(ctx context.Context, call Call) error {
	if _, err := i.withCopies(ctx, call); err != nil {
		return i.function.fault(err)
	}
	return nil
}

func (i *Instance) withCopies(ctx context.Context, call Call) (_ Call, err error) {
	if call.Dir, err = i.copyOf(ctx, call.Dir); err == nil {
		call.File, err = i.copyOf(ctx, call.File)
	}
	return call, err
}

// copyOf returns where the function finds an input, and copies it there on first use.
// A local process gets a copy too, so that a function that changes or deletes its
// input harms neither the user's files nor the other targets.
func (i *Instance) copyOf(ctx context.Context, path string) (string, error) {
	if copied, ok := i.copies[path]; ok || path == "" {
		return copied, nil
	}
	copied, err := i.link.putInput(ctx, path)
	if err == nil {
		i.copies[path] = copied
	}
	return copied, err
}

// unsafeInShell matches what would make a file's name more than a word inside sh -c.
var unsafeInShell = regexp.MustCompile(`[^\w.-]`)

// putInput copies an input alone into a folder, which the timer tidies, and returns its new path.
func (l *link) putInput(ctx context.Context, path string) (string, error) {
	copied, err := l.putTree(ctx, path, filepath.Join(digest(path), unsafeInShell.ReplaceAllString(filepath.Base(path), "_")))
	if err != nil {
		return "", fmt.Errorf("copying the input %s: %w", path, err)
	}
	return copied, nil
}

// putTree copies a file or folder, and returns its new path. A link to a file is
// sent as the file, which may not exist at the other end.
func (l *link) putTree(ctx context.Context, root, name string) (copied string, err error) {
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return "", err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		reply, err := l.put(ctx, path, name+path[len(root):], entry)
		if path == root {
			copied = reply.Path
		}
		return err
	})
	return copied, err
}

func (l *link) put(ctx context.Context, path, name string, entry fs.DirEntry) (timer.Reply, error) {
	put := timer.Put{Name: name, Mode: entry.Type()}
	request := timer.Request{Put: &put}
	if entry.IsDir() {
		return l.ask(ctx, request, startPatience)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		if put.Link, err = os.Readlink(path); err != nil {
			return timer.Reply{}, fmt.Errorf("%s is not a file, folder or link", path)
		}
		return l.ask(ctx, request, startPatience)
	}
	file, err := os.Open(path)
	if err != nil {
		return timer.Reply{}, err
	}
	defer file.Close()
	put.Mode, put.Bytes = info.Mode(), info.Size()
	put.Modified = info.ModTime().Truncate(2 * time.Second) // which every file system can hold
	return l.askWith(ctx, request, 0, file)
}
