package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

func (s *Spec) findInputs(patterns []string) error {
	s.Inputs = map[int64]string{}
	for _, pattern := range patterns {
		if !filepath.IsAbs(pattern) {
			literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`)
			pattern = filepath.Join(literal.Replace(s.Dir), pattern)
		}
		paths, err := filepath.Glob(filepath.Join(pattern, "*")) // a folder stands for its files
		if paths == nil || strings.Contains(filepath.Base(pattern), "*") {
			paths, err = filepath.Glob(pattern)
		}
		if err != nil {
			return err
		}
		found := false
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				s.Inputs[info.Size()], found = cmp.Or(s.Inputs[info.Size()], path), true
				s.inputFiles = append(s.inputFiles, path)
			}
		}
		if !found {
			return fmt.Errorf("%s matches no file with content", pattern)
		}
	}
	return nil
}

// sizeInputs gives the input files the sizes that SizeOf prints for them.
func (w *Workspace) sizeInputs(ctx context.Context) error {
	s := w.spec
	if len(s.SizeOf) == 0 {
		return nil
	}
	if s.inputFiles == nil { // the spec was made in code
		s.inputFiles = slices.Sorted(maps.Values(s.Inputs))
	}
	inputs := map[int64]string{}
	for _, path := range s.inputFiles {
		output, err := w.host.Inspect(ctx, s.SizeOf, path)
		var size int64
		if err == nil {
			size, err = printedSize(output)
		}
		if err != nil {
			return s.origin.at("size_of", "`size_of` gives no size for %s: %w", path, err)
		}
		inputs[size] = cmp.Or(inputs[size], path)
	}
	s.Inputs, s.Sizes = inputs, slices.Sorted(maps.Keys(inputs))
	return nil
}

// printedSize reads a number, or a shape such as 1920x1080. Words may follow, as the file's name does for wc -l.
func printedSize(output string) (int64, error) {
	words := strings.Fields(output)
	if len(words) == 0 || slices.ContainsFunc(words[1:], units.IsSizeLike) {
		return 0, input.Errorf("it printed %.80q, where one number or a shape such as 1920x1080 belongs",
			strings.TrimSpace(output))
	}
	return units.ParseSizeBase(words[0], 1000)
}

func (s *Spec) checkSizeOf() error {
	switch {
	case len(s.SizeOf) == 0:
	case s.Inputs == nil:
		return s.origin.at("size_of", "`size_of` gives the files of `inputs` their sizes, so it needs `inputs`")
	case !harness.Mentions(s.SizeOf, harness.InputPlaceholder):
		return s.origin.at("size_of", "`size_of` never gets the file: put {input} in it, as in `wc -l {input}`")
	}
	return nil
}
