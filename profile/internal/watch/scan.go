package watch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
	"golang.org/x/sys/unix"

	"github.com/perfkit/perfkit/internal/digest"
)

// IgnoreFile lists the paths in its folder that do not count, as a .dockerignore does.
const IgnoreFile = ".perfkitignore"

// Limits of one folder, with all below it. Past them it is not checked.
const (
	maxEntries  = 50_000
	maxScanTime = 5 * time.Second
)

// neverRead are the names of what tools keep about files, and no function reads.
var neverRead = []string{
	".git", ".hg", ".svn", ".jj", ".idea", ".vscode", ".DS_Store", "__pycache__", ".ipynb_checkpoints",
	".*.sw?", "*~", ".#*", ".nfs*", IgnoreFile, "perfkit.yaml", "perfkit.yml",
	"*.parquet.journal", "*.csv.journal", ".*.parquet.files", ".*.csv.files",
	".*.*" + strings.Repeat("[0-9]", 10), // what is left of an atomic write that was killed
}

// scan lists the files at a path, following links.
type scan struct {
	ignored  *patternmatcher.PatternMatcher
	root     string
	deadline time.Time
	entries  int
	visited  map[[2]uint64]bool
	stamps   map[string]string // by path from root
}

// stamps returns a stamp for each file that the tree's pattern stands for. Any write changes a stamp.
func (t *tree) stamps() (map[string]string, error) {
	s := scan{
		root: t.root, deadline: time.Now().Add(maxScanTime),
		visited: map[[2]uint64]bool{}, stamps: map[string]string{},
	}
	rules, _ := os.ReadFile(t.path(IgnoreFile))
	patterns, err := ignorefile.ReadAll(bytes.NewReader(rules))
	if err == nil {
		s.ignored, err = patternmatcher.New(patterns)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.path(IgnoreFile), err)
	}
	paths := []string{t.root}
	if _, err := os.Stat(t.root); err != nil {
		paths, _ = filepath.Glob(t.root) // a word that is no pattern names nothing
	}
	for _, path := range paths {
		if err := s.visit(path); err != nil {
			return nil, fmt.Errorf("%s %w", t.root, err)
		}
	}
	return s.stamps, nil
}

func (s *scan) visit(path string) error {
	s.entries++
	if s.entries > maxEntries {
		return fmt.Errorf("holds more than the limit of %d files and folders", maxEntries)
	} else if time.Now().After(s.deadline) {
		return fmt.Errorf("takes more than the limit of %v to list", maxScanTime)
	}
	name, _ := filepath.Rel(s.root, path) // both are absolute
	var info unix.Stat_t
	if isKernels(path) || s.leavesOut(name) || unix.Stat(path, &info) != nil {
		return nil //nolint:nilerr // what cannot be reached, the function cannot read either
	}
	switch id := [2]uint64{uint64(info.Dev), info.Ino}; { //nolint:unconvert // it is narrower on macOS
	case info.Mode&unix.S_IFMT == unix.S_IFREG:
		s.stamps[name] = fmt.Sprintf("%x.%x.%x", info.Size, info.Mtim.Nano(), info.Ctim.Nano())
	case info.Mode&unix.S_IFMT == unix.S_IFDIR && !s.visited[id]:
		s.visited[id] = true
		return s.visitFolder(path)
	}
	return nil
}

func (s *scan) visitFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return nil //nolint:nilerr // as in visit
	}
	names, err := folder.Readdirnames(maxEntries)
	_ = folder.Close()
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot be listed: %w", err)
	}
	slices.Sort(names) // so that a folder with two names is always met under the same
	for _, name := range names {
		if err := s.visit(filepath.Join(path, name)); err != nil {
			return err
		}
	}
	return nil
}

// isKernels reports whether a path is among those that change by themselves, or block a reader.
func isKernels(path string) bool {
	return within("/proc", path) || within("/sys", path) || within("/dev", path) && !within("/dev/shm", path)
}

func (s *scan) leavesOut(name string) bool {
	base := filepath.Base(name)
	ignored, _ := s.ignored.MatchesOrParentMatches(name)
	return ignored && name != "." ||
		slices.ContainsFunc(neverRead, func(pattern string) bool {
			matches, _ := filepath.Match(pattern, base)
			return matches
		})
}

// reader digests files, so that one that was only touched or checked out again is the same, until it has read enough.
type reader struct{ files, bytes int64 }

// digest is empty if the file was not read.
func (r *reader) digest(path string) string {
	const mostFiles, mostBytes, largest = 5000, 256 << 20, 32 << 20
	r.files++
	info, err := os.Stat(path)
	if err != nil || info.Size() > largest || r.files > mostFiles || r.bytes > mostBytes {
		return ""
	}
	r.bytes += info.Size()
	sum := digest.New()
	if info.Size() > 0 && sum.AddFile(path) != nil { // an empty one may be a link to one of the kernel's
		return ""
	}
	return sum.String()
}
