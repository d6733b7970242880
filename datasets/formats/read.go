package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
)

const stdinPath = "-"

// Read reads and merges files of any known format. Curves come in the order first met.
// A file with no samples is no error. Errors in the files satisfy [input.Is].
func Read(paths []string, opts Options) ([]datasets.Curve, Summary, error) {
	var summary Summary
	if err := opts.settleParams(); err != nil {
		return nil, summary, err
	}
	targets := map[string]string{}
	if opts.Targets != nil {
		if len(opts.Targets) != len(paths) || slices.Contains(opts.Targets, "") {
			return nil, summary, input.Errorf("the targets %q are not one for each of the files %q",
				opts.Targets, paths)
		}
		for i, path := range paths {
			targets[path] = cmp.Or(targets[path], opts.Targets[i])
		}
		// The files' names tell the targets apart, and not the functions.
		opts.Target, opts.Unnamed = opts.Targets[0], cmp.Or(opts.Unnamed, "function")
	}
	paths = distinctFiles(paths, &summary)
	var readings []*reading
	for i, unnamed := range stems(paths) {
		r := &reading{
			File: File{Path: paths[i]}, opts: &opts, merging: len(paths) > 1,
			unnamed: cmp.Or(opts.Unnamed, unnamed), target: cmp.Or(targets[paths[i]], opts.Target),
		}
		if err := r.readPath(); err != nil {
			return nil, summary, err
		}
		readings = append(readings, r)
	}
	return finish(readings, &opts, summary)
}

// Decode is [Read] for one file held in memory.
func Decode(name string, data []byte, opts Options) ([]datasets.Curve, Summary, error) {
	if err := opts.settleParams(); err != nil {
		return nil, Summary{}, err
	}
	r := &reading{File: File{Path: name}, opts: &opts, unnamed: cmp.Or(opts.Unnamed, stem(name)), target: opts.Target}
	if err := r.readStream(bytes.NewReader(data)); err != nil {
		return nil, Summary{}, err
	}
	return finish([]*reading{r}, &opts, Summary{})
}

func (r *reading) readPath() (err error) {
	if r.Path == stdinPath && r.opts.Stdin != nil {
		r.Path, r.unnamed = "stdin", cmp.Or(r.opts.Unnamed, "stdin")
		return r.readStream(io.MultiReader(r.opts.Stdin)) // hides ReadAt, which a pipe cannot do
	}
	if name, ok := strings.CutPrefix(r.Path, "recorded:"); ok && r.opts.Recorded != nil {
		r.Format = "recorded"
		r.curves, err = r.opts.Recorded(name)
		return err
	}
	file, err := os.Open(r.Path)
	if err != nil {
		return input.Unreadable(r.Path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return input.Unreadable(r.Path, err)
	case info.IsDir():
		return r.readCriterionTree()
	case info.Mode().IsRegular():
		return r.readStream(io.NewSectionReader(file, 0, info.Size()))
	}
	return r.readStream(file)
}

func finish(readings []*reading, opts *Options, summary Summary) ([]datasets.Curve, Summary, error) {
	if err := resolveSeries(readings, opts); err != nil {
		return nil, summary, err
	}
	merged := merger{at: map[datasets.Key]int{}, first: map[string]int{}, oneTarget: opts.Target != ""}
	for _, r := range readings {
		if err := r.rename(); err != nil {
			return nil, summary, err
		}
		if err := merged.add(r); err != nil {
			return nil, summary, err
		}
		summary.add(r)
	}
	if err := merged.checkParams(opts); err != nil {
		return nil, summary, err
	}
	return merged.curves, summary, nil
}

func (s *Summary) add(r *reading) {
	all := r.Valid + r.Failed + r.NoTime + r.NoSize
	if r.Failed > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %d of %d runs failed: %s", r.Path, r.Failed, all,
			agree(r.Failed, "it gives no time, and counts as a failure", "they give no time, and count as failures")))
	}
	var causes []string
	if r.NoTime > 0 {
		causes = append(causes, fmt.Sprint(r.NoTime, " with no time or a time of 0"))
	}
	if r.NoSize > 0 {
		what := " with no size or a size of 0"
		if len(r.opts.Params) > 0 {
			what = " with no parameters or a parameter of 0"
		}
		causes = append(causes, fmt.Sprint(r.NoSize, what))
	}
	if left := r.NoTime + r.NoSize; left > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %d of %d runs %s left out: %s",
			r.Path, left, all, agree(left, "is", "are"), strings.Join(causes, ", ")))
	}
	for _, warning := range r.warnings {
		if !slices.Contains(s.Warnings, warning) {
			s.Warnings = append(s.Warnings, warning)
		}
	}
	if r.hint != "" && !slices.Contains(s.Hints, r.hint) {
		s.Hints = append(s.Hints, r.hint)
	}
	s.Files = append(s.Files, r.File)
}

func agree(count int, singular, plural string) string {
	if count == 1 {
		return singular
	}
	return plural
}

// distinctFiles drops the second mention of a file, under any name: it would count every run twice.
func distinctFiles(paths []string, summary *Summary) (distinct []string) {
	named, bySize := map[string]bool{}, map[int64][]os.FileInfo{}
	for _, path := range paths {
		again := named[path]
		named[path] = true
		if info, err := os.Stat(path); err == nil && path != stdinPath {
			again = slices.ContainsFunc(bySize[info.Size()], func(other os.FileInfo) bool { return os.SameFile(info, other) })
			bySize[info.Size()] = append(bySize[info.Size()], info)
		}
		if again {
			summary.Warnings = append(summary.Warnings, path+" is named twice, and was read once")
			continue
		}
		distinct = append(distinct, path)
	}
	return distinct
}

// stems names each file briefly, and with its folder where that alone tells it from another.
func stems(paths []string) []string {
	count := map[string]int{}
	for _, path := range paths {
		count[stem(path)]++
	}
	return list.Map(paths, func(path string) string {
		if count[stem(path)] > 1 {
			return filepath.Join(filepath.Dir(path), stem(path))
		}
		return stem(path)
	})
}

func stem(path string) string {
	base := filepath.Base(path)
	return cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base)
}

// rename applies Options.Function and Options.Target, unless that would pool curves that the file keeps apart.
func (r *reading) rename() error {
	if r.opts.Function == "" && r.target == "" || len(r.curves) == 0 {
		return nil
	}
	first := r.curves[0].Function
	was := map[datasets.Key]string{} // the old target under each new name
	for i := range r.curves {
		curve := &r.curves[i]
		old := curve.Key()
		if r.opts.Function != "" && old.Function != first {
			return r.errorf(0, "Options.Function=%s would join the functions %q and %q: leave it out",
				r.opts.Function, first, old.Function)
		}
		curve.Function, curve.Target = cmp.Or(r.opts.Function, old.Function), cmp.Or(r.target, old.Target)
		if other, taken := was[curve.Key()]; taken {
			return r.errorf(0, "Options.Target=%s would join the targets %q and %q of %q: leave it out",
				curve.Target, other, old.Target, old.Function)
		}
		was[curve.Key()] = old.Target
	}
	return nil
}
