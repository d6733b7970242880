package watch

import (
	"cmp"
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/store"
)

// tree is the recorded state of a folder, a file or the matches of a pattern.
type tree struct {
	ID    string           `json:"id"` // lasts until a file that counts changes
	Files map[string]*file `json:"files"`
	// Busy says that a profile was under way when this was stored. If it is read so, that profile was killed.
	Busy bool `json:"busy,omitempty"`

	root      string          // the path or pattern, which the names in Files start from
	outputs   []string        // what this profile writes or has already read
	named     map[string]bool // paths that a command names
	change    string          // why ID is new, if an earlier state was known
	unchecked error
	inUse     bool // runs depend on this state, so it is worth storing
}

type file struct {
	Stamp  string `json:"stamp"`
	Digest string `json:"digest,omitempty"`
	Output bool   `json:"output,omitempty"` // perfkit wrote it
	// Written says that it changed during a profile, by the function's doing or a person's. If it does
	// so again, it is taken to be the function's own.
	Written bool `json:"written,omitempty"`
	Own     bool `json:"own,omitempty"`
	Midway  bool `json:"midway,omitempty"` // it changed after the first run, so the runs may be of two versions
}

func (t *tree) path(name string) string { return filepath.Join(t.root, name) }

// describe reads a file as it is now.
func (t *tree) describe(name, stamp string, r *reader) *file {
	return &file{Stamp: stamp, Digest: r.digest(t.path(name)), Output: store.Wrote(t.path(name))}
}

// counts reports whether a change of the file, which is nil if it does not exist, is a change of the function.
func (t *tree) counts(name string, f *file) bool {
	return f != nil && !f.Own && (!f.Output || t.named[t.path(name)])
}

// differences calls visit for each file that is not as recorded, in order. The one that is missing is nil.
func (t *tree) differences(stamps map[string]string, visit func(name string, was, is *file)) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(stamps)), maps.Keys(t.Files))
	slices.Sort(names)
	var r reader
	for _, name := range slices.Compact(names) {
		was, stamp := t.Files[name], stamps[name]
		switch {
		case stamp == "" && isRegular(t.path(name)): // it is ignored by now
			delete(t.Files, name)
		case slices.ContainsFunc(t.outputs, func(output string) bool { return within(output, t.path(name)) }):
			t.Files[name] = &file{Own: true}
		case was != nil && (was.Stamp == stamp || was.Own):
		case isOurStream(t.path(name)):
			t.Files[name] = &file{Own: true}
		case stamp == "":
			visit(name, was, nil)
		default:
			is := t.describe(name, stamp, &r)
			if was != nil && is.Digest != "" && is.Digest == was.Digest {
				was.Stamp = stamp
			} else {
				visit(name, was, is)
			}
		}
	}
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// within reports whether path is root or lies below it.
func within(root, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(root, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// isOurStream reports whether this process's output is redirected to path.
func isOurStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(stream *os.File) bool {
		other, err := stream.Stat()
		return err == nil && os.SameFile(info, other)
	})
}

// compare looks for changes since the last profile. After one, the record starts anew.
func (t *tree) compare(stamps map[string]string) {
	if t.Busy {
		t.inUse, t.Busy = true, false
		t.absorb(stamps, true)
	}
	if t.ID != "" {
		t.differences(stamps, func(name string, was, is *file) {
			switch {
			case t.change != "" || !t.counts(name, was) && !t.counts(name, is):
			case was == nil:
				t.change = t.path(name) + " is new"
			case is == nil:
				t.change = t.path(name) + " is gone"
			default:
				t.change = t.path(name) + " has changed"
			}
		})
	}
	if path := t.editedMidway(); path != "" {
		t.change = path + " has changed"
	}
	t.inUse = t.ID != "" && t.change == ""
	if t.inUse {
		return
	}
	// What was the function's own may be a source by now, so it has to show that again.
	earlier := t.Files
	t.ID, t.Files = rand.Text(), map[string]*file{}
	t.differences(stamps, func(name string, _, is *file) {
		is.Written = earlier[name] != nil && (earlier[name].Written || earlier[name].Own)
		t.Files[name] = is
	})
}

// editedMidway returns the first file that changed between runs, if there is one.
func (t *tree) editedMidway() string {
	for _, name := range slices.Sorted(maps.Keys(t.Files)) {
		if f := t.Files[name]; f != nil && f.Midway {
			return t.path(name)
		}
	}
	return ""
}

// absorb takes in what was written during a profile, or at any time since the start of one that was killed.
func (t *tree) absorb(stamps map[string]string, killed bool) {
	t.differences(stamps, func(name string, was, is *file) {
		switch {
		case !t.counts(name, was) && !t.counts(name, is):
		case was == nil && t.inUse && isSource(name): // a person's new module, which no run has used
			t.Files[name] = is
		case was == nil || was.Written && !isSource(name):
			t.Files[name] = &file{Own: true}
		default:
			is = cmp.Or(is, &file{})
			is.Written, is.Midway, t.Files[name] = !killed, t.inUse, is
		}
	})
}
