package harness

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/lazy"
)

// Stage copies a call's input to the instance now, which the call would otherwise do before it is timed.
func (i *Instance) Stage(ctx context.Context, call Call) error {
	if _, err := i.runOf(ctx, i.current(), 0, call); err != nil {
		return i.function.fault(err)
	}
	return nil
}

// copyKey names a slot's copy of an input. Calls in flight must not see what the others write beside theirs.
type copyKey struct {
	slot int
	path string // on this machine
}

// copyOf returns the path of a slot's copy of an input, and makes it if needed. A local process gets a copy too,
// so that a function that changes or deletes its input harms neither the user's files nor the other targets.
func (l *link) copyOf(ctx context.Context, slot int, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if copied, known := l.copies.Load(copyKey{slot, path}); known {
		return copied.(string), nil
	}
	copied, err := l.putInput(ctx, slot, path)
	if err == nil {
		l.copies.Store(copyKey{slot, path}, copied)
	}
	return copied, err
}

// unsafeInShell matches what would make a file's name more than a word inside sh -c.
var unsafeInShell = lazy.Regexp(`[^\w.-]`)

// putInput copies a file or folder alone into a folder, which the timer tidies, and returns its new path.
func (l *link) putInput(ctx context.Context, slot int, original string) (copied string, err error) {
	folder := digest.Of(original, strconv.Itoa(slot))
	name := filepath.Join(folder, unsafeInShell().ReplaceAllString(filepath.Base(original), "_"))
	root, err := filepath.EvalSymlinks(original)
	if err == nil {
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			reply, err := l.put(ctx, slot, path, &timer.Put{Name: name + path[len(root):], Mode: entry.Type()})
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
func (l *link) put(ctx context.Context, slot int, path string, put *timer.Put) (timer.Reply, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		put.Link, err = os.Readlink(path)
		if err != nil && !put.Mode.IsDir() {
			return timer.Reply{}, fmt.Errorf("%s is not a file, folder or link", path)
		}
		return l.ask(ctx, timer.Request{Slot: slot, Put: put}, startPatience)
	}
	file, err := os.Open(path)
	if err != nil {
		return timer.Reply{}, err
	}
	defer file.Close()
	put.Mode, put.Bytes, put.Content = info.Mode(), info.Size(), file
	put.Modified = info.ModTime().Truncate(2 * time.Second) // which every file system can hold
	return l.ask(ctx, timer.Request{Slot: slot, Put: put}, 0)
}
