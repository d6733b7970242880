package harness

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/digest"
)

// Stage copies a call's input to the instance now, which the call would otherwise do before it is timed.
func (i *Instance) Stage(ctx context.Context, call Call) error {
	if err := i.copyInputs(ctx, call); err != nil {
		return i.function.fault(err)
	}
	return nil
}

// copyInputs copies those that the instance lacks. A local process gets a copy too, so that a function
// that changes or deletes its input harms neither the user's files nor the other targets.
func (i *Instance) copyInputs(ctx context.Context, call Call) error {
	for _, path := range []string{call.Dir, call.File} {
		if path != "" && i.copies[path] == "" {
			copied, err := i.link.putInput(ctx, path)
			if err != nil {
				return err
			}
			i.copies[path] = copied
		}
	}
	return nil
}

// unsafeInShell matches what would make a file's name more than a word inside sh -c.
var unsafeInShell = regexp.MustCompile(`[^\w.-]`)

// putInput copies a file or folder alone into a folder, which the timer tidies, and returns its new path.
func (l *link) putInput(ctx context.Context, original string) (copied string, err error) {
	name := filepath.Join(digest.Of(original), unsafeInShell.ReplaceAllString(filepath.Base(original), "_"))
	root, err := filepath.EvalSymlinks(original)
	if err == nil {
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			reply, err := l.put(ctx, path, &timer.Put{Name: name + path[len(root):], Mode: entry.Type()})
			copied = cmp.Or(copied, reply.Path) // the root comes first
			return err
		})
	}
	if err != nil {
		return "", fmt.Errorf("copying the input %s: %w", original, err)
	}
	return copied, nil
}

// put sends a link to a file as the file, which may not exist at the other end.
func (l *link) put(ctx context.Context, path string, put *timer.Put) (timer.Reply, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		put.Link, err = os.Readlink(path)
		if err != nil && !put.Mode.IsDir() {
			return timer.Reply{}, fmt.Errorf("%s is not a file, folder or link", path)
		}
		return l.ask(ctx, timer.Request{Put: put}, startPatience)
	}
	file, err := os.Open(path)
	if err != nil {
		return timer.Reply{}, err
	}
	defer file.Close()
	put.Mode, put.Bytes, put.Content = info.Mode(), info.Size(), file
	put.Modified = info.ModTime().Truncate(2 * time.Second) // which every file system can hold
	return l.ask(ctx, timer.Request{Put: put}, 0)
}
