package perfkit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

type (
	// Guide holds a caller's choices about tables, and hears how each was read. Every reader of tables takes one.
	Guide = table.Guide
	// Choice gives one column its role.
	Choice = table.Choice
	// Reading says how a table was read.
	Reading = table.Reading
	// Doubt is wrapped by the error for a table that reads in several ways, and lists them.
	Doubt = table.Doubt
)

// Listener hears a message for the user. A nil Listener ignores it.
type Listener func(text string)

func (l Listener) tell(format string, args ...any) {
	if l != nil {
		l(fmt.Sprintf(format, args...))
	}
}

func (l Listener) tellAll(texts []string) {
	for _, text := range texts {
		l.tell("%s", text)
	}
}

// Options settles what files leave open. The zero value suits perfkit's own.
type Options struct {
	formats.Options // its Unit and Guide hold for every table

	// Assume is the kind of a file that does not say what it holds; by default that is results.
	// [Results] itself means that nothing else is wanted, so every file that is named is read as results.
	Assume Kind
	Prices string   // a table, a plan, models or a run's folder, whose prices go before all others
	Warn   Listener // hears what could make an answer wrong
	Note   Listener // hears what was chosen for the user
}

// Files is some of the files of one study. Each method reads the file of its kind, or
// else works its answer out from the files of an earlier stage. It is not for concurrent use.
type Files struct {
	Paths map[Kind][]string

	opts     Options
	folder   string     // the run's folder, if that alone was opened
	imported *Imported  // kept once read, because a pipe can be read only once
	fitted   *model.Set // kept because it takes time
}

// Open sorts files, and those in the folders of runs, by kind. With no paths it opens the current folder.
func Open(opts Options, paths ...string) (*Files, error) {
	f := &Files{Paths: map[Kind][]string{}, opts: opts}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		if f.addFolder(path) {
			if len(paths) == 1 {
				f.folder = path
			}
			continue
		}
		kind := kindAmong(path, len(paths), opts.Assume)
		if info, err := os.Stat(path); err == nil && info.IsDir() && (path == "." || kind != Results) { // Criterion's is one
			return nil, input.At(path, 0, "this folder has no %s, %s, %s or %s: name a run's folder or a file",
				ResultsFile, ModelsFile, PlanFile, MatrixFile)
		}
		f.Paths[kind] = append(f.Paths[kind], path)
	}
	if opts.Prices != "" {
		f.Paths[Prices] = []string{opts.Prices}
	}
	for _, kind := range kinds[1:] {
		if len(f.Paths[kind]) > 1 && opts.Assume != Results {
			return nil, input.Errorf("give one %s file, and not %s", kind, strings.Join(f.Paths[kind], " and "))
		}
	}
	return f, nil
}

// addFolder reports whether dir holds any of a run's files.
func (f *Files) addFolder(dir string) (found bool) {
	for i, name := range []string{ResultsFile, ModelsFile, PlanFile, MatrixFile} {
		if path := filepath.Join(dir, name); exists(path) {
			f.Paths[kinds[i]], found = append(f.Paths[kinds[i]], path), true
		}
	}
	return found
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Path returns the first file of the first of the kinds that there is, or "".
func (f *Files) Path(kinds ...Kind) string {
	for _, kind := range kinds {
		if len(f.Paths[kind]) > 0 {
			return f.Paths[kind][0]
		}
	}
	return ""
}

// lacks is the error for files from which what is wanted does not follow.
func (f *Files) lacks(wanted string) error {
	kind := kinds[slices.IndexFunc(kinds, func(kind Kind) bool { return f.Paths[kind] != nil })]
	return input.At(f.Path(kind), 0, "this is a %s file, and holds no %s", kind, wanted)
}

// Models returns the models file, or else the plan's models, or else a fit of the measurements.
// A plan's models have its objective and its prices in place of the spec's.
func (f *Files) Models() (*model.Set, error) {
	switch {
	case f.Path(Models) != "":
		return model.Load(f.Path(Models))
	case f.Path(Plan) == "" && f.Path(Results) == "":
		return nil, f.lacks("models or measurements")
	case f.Path(Plan) == "":
		var err error
		if f.fitted == nil {
			f.fitted, err = f.Fit(model.Options{})
		}
		return f.fitted, err
	}
	plan, err := segment.Load(f.Path(Plan))
	if err != nil {
		return nil, err
	}
	for _, function := range plan.Functions {
		for _, t := range function.Targets {
			t.Model.Setup.ObjectiveSeconds, t.Model.Setup.Percentile = function.ObjectiveSeconds, function.Percentile
			if function.Priced {
				t.Model.Setup.USDPerHour = &t.USDPerHour
			}
		}
	}
	return &model.Set{Version: model.VersionOf(plan.Models()), Models: plan.Models()}, nil
}

// Plan returns the plan file, or else a plan of the models for the objective that they were profiled with.
func (f *Files) Plan() (*segment.Plan, error) {
	if path := f.Path(Plan); path != "" {
		return segment.Load(path)
	}
	planned, err := f.MakePlan(PlanOptions{})
	return planned.Plan, err
}

// Matrix returns the matrix file, or else a matrix of the models at a few sizes.
func (f *Files) Matrix() (m *eet.Matrix, err error) {
	var set *model.Set
	if path := f.Path(Matrix); path != "" {
		m, err = eet.Read(path, eet.ReadOptions{Unit: f.opts.Unit, Guide: f.opts.Guide})
	} else {
		set, err = f.Models()
	}
	if set != nil {
		m, err = eet.FromModels(set.Models, nil, eet.BuildOptions{})
	}
	if err != nil {
		return nil, err
	}
	f.opts.Warn.tellAll(m.Caveats)
	if m.Quantile > 0 {
		f.opts.Note.tell("The times in %s are the %g quantile of a run, not its mean.", f.Path(Matrix), m.Quantile)
	}
	return m, nil
}
