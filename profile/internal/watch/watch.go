// Package watch tells whether the files that a function may read have changed since it was measured.
//
// It keeps a record of each folder beside the results. A function, its build and perfkit also write in
// those folders, and nothing says who wrote a file. So a file counts as theirs if it appears during a
// profile, or keeps changing during profiles. Any doubt counts as a change, which costs only time.
package watch

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/store"
)

// isSource reports whether people edit such a file, so often that repeated writes prove nothing.
func isSource(path string) bool {
	return strings.EqualFold(filepath.Base(path), "Makefile") ||
		digest.IsScript(path, ".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".cl", ".go", ".rs", ".java", ".f90", ".mk")
}

// Watch follows files through one profile. It is safe for concurrent use.
type Watch struct {
	path    string
	outputs []string

	mu     sync.Mutex
	stored map[string]json.RawMessage // by key
	trees  map[string]*tree           // those looked at, by key
}

// Open reads the record at path. One that is missing or damaged knows nothing. The outputs never count.
func Open(path string, outputs []string) *Watch {
	w := &Watch{path: absolute(path), outputs: list.Map(outputs, absolute), trees: map[string]*tree{}}
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &w.stored) != nil || w.stored == nil {
		w.stored = map[string]json.RawMessage{}
	}
	return w
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // with no working folder, nothing else works either
	return full
}

// View is what was found of one function's files.
type View struct {
	ID        string // the same as at the last profile if no file has changed
	Change    string // the first change since then, if it is known
	Unknown   bool   // some had no record
	Unchecked error  // why some could not be looked at
	Files     int    // how many count
	Roots     []string

	trees []*tree
}

// Look compares the files at the given absolute paths or patterns with the record. It comes before any is written.
func (w *Watch) Look(paths []string) (v View) {
	w.mu.Lock()
	defer w.mu.Unlock()
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	for _, path := range paths {
		if slices.ContainsFunc(paths, func(other string) bool { return other != path && within(other, path) }) {
			continue
		}
		t := w.tree(path, paths)
		v.trees, v.ID = append(v.trees, t), digest.Of(v.ID+t.ID)
		v.Change, v.Unchecked = cmp.Or(v.Change, t.change), cmp.Or(v.Unchecked, t.unchecked)
		v.Unknown = v.Unknown || w.stored[w.key(path)] == nil
		before := v.Files
		for name, f := range t.Files {
			if t.counts(name, f) {
				v.Files++
			}
		}
		if v.Files > before {
			v.Roots = append(v.Roots, path)
		}
	}
	return v
}

// key lets a project move with its results. It is a digest because a command's words may hold a secret.
func (w *Watch) key(path string) string {
	relative, _ := filepath.Rel(filepath.Dir(w.path), path)
	return digest.Of(relative)
}

func (w *Watch) tree(path string, named []string) *tree {
	t, seen := w.trees[w.key(path)]
	if !seen {
		t = &tree{}
		if json.Unmarshal(w.stored[w.key(path)], t) != nil || t.Files == nil {
			t = &tree{}
		}
		t.root, t.outputs, t.named = path, w.outputs, map[string]bool{}
		w.trees[w.key(path)] = t
	}
	due := !seen
	for _, name := range named {
		// Another function passed over this output of perfkit's, which this one reads.
		due = due || t.inUse && !t.named[name] && store.Wrote(name)
		t.named[name] = true
	}
	if due {
		stamps, err := t.stamps()
		t.unchecked = err
		if err == nil {
			t.compare(stamps)
		}
	}
	return t
}

// Begin says that files may be written from now on.
func (w *Watch) Begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.save(true)
}

// Called says that a target's first call has worked. It comes before that run is stored.
func (w *Watch) Called(v View) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range v.trees {
		t.update()
		t.inUse = t.unchecked == nil
	}
	w.save(true)
}

// EditedMidway returns a file that has changed between runs and may not be the function's own, or "".
func (w *Watch) EditedMidway(v View) (path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range v.trees {
		if t.inUse {
			t.update()
			path = cmp.Or(path, t.editedMidway())
		}
	}
	return path
}

// Close says that nothing more is written.
func (w *Watch) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.trees {
		if t.inUse {
			t.update()
		}
	}
	w.save(false)
}

func (t *tree) update() {
	if t.unchecked != nil {
		return
	}
	// If it has outgrown a limit, the next profile finds that too.
	if stamps, err := t.stamps(); err == nil {
		t.absorb(stamps, false)
	}
}

// save has no error, because a lost record only means that runs are not reused.
func (w *Watch) save(busy bool) {
	changed := false
	for key, t := range w.trees {
		if t.inUse {
			t.Busy, changed = busy, true
			w.stored[key], _ = json.Marshal(t)
		}
	}
	if changed {
		data, _ := json.Marshal(w.stored)
		_ = renameio.WriteFile(w.path, data, 0o666, renameio.WithTempDir(filepath.Dir(w.path)))
	}
}
