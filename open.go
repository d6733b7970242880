package perfkit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/datasets/recorded"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/segment"
)

// Options settles what files leave open. The zero value suits perfkit's own.
type Options struct {
	formats.Options // its Unit and Guide hold for every table

	Assume Kind   // of a file whose start does not tell; by default Results
	Prices string // a table, a plan or models whose prices go before all others

	// Warn hears what could make an answer wrong, and Note what was chosen for the user. Either may be nil.
	Warn, Note func(text string)
}

// Files is some of the files of one study. Each method reads the file of its kind, or
// else works its answer out from the files of an earlier stage.
type Files struct {
	Paths map[Kind][]string
	opts  Options
}

// Open sorts files, and those in the folders of runs, by kind. With no paths it opens the current folder.
func Open(opts Options, paths ...string) (*Files, error) {
	f := &Files{Paths: map[Kind][]string{}, opts: opts}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		if f.addFolder(path) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && (path == "." || f.assumed() != Results) {
			return nil, input.At(path, 0, "this folder has no %s, %s, %s or %s: name a run's folder or a file",
				ResultsFile, ModelsFile, PlanFile, MatrixFile)
		}
		kind := cmp.Or(KindOf(path), f.assumed())
		f.Paths[kind] = append(f.Paths[kind], path)
	}
	for _, kind := range []Kind{Models, Plan, Matrix, Prices} {
		if len(f.Paths[kind]) > 1 {
			return nil, input.Errorf("give one %s file, and not %s", kind, strings.Join(f.Paths[kind], " and "))
		}
	}
	return f, nil
}

func (f *Files) assumed() Kind { return cmp.Or(f.opts.Assume, Results) }

// addFolder reports whether dir holds any of a run's files.
func (f *Files) addFolder(dir string) (found bool) {
	for kind, name := range map[Kind]string{Results: ResultsFile, Models: ModelsFile, Plan: PlanFile, Matrix: MatrixFile} {
		if path := filepath.Join(dir, name); exists(path) {
			f.Paths[kind], found = append(f.Paths[kind], path), true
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
	kinds := []Kind{Results, Models, Plan, Matrix, Prices}
	kind := kinds[slices.IndexFunc(kinds, func(kind Kind) bool { return f.Path(kind) != "" })]
	return input.At(f.Path(kind), 0, "this is a %s file, and holds no %s", kind, wanted)
}

func tell(listener func(string), format string, args ...any) {
	if listener != nil {
		listener(fmt.Sprintf(format, args...))
	}
}

// Curves reads and merges the measurements. Every curve has samples.
func (f *Files) Curves() ([]datasets.Curve, error) {
	paths, opts := f.Paths[Results], f.opts.Options
	if paths == nil {
		return nil, f.lacks("measurements")
	}
	if opts.Recorded == nil {
		opts.Recorded = recorded.Curves
	}
	opts.MaxDetails = cmp.Or(opts.MaxDetails, 1_000_000)
	curves, summary, err := formats.Read(paths, opts)
	if err != nil {
		return nil, err
	}
	for _, warning := range summary.Warnings {
		tell(f.opts.Warn, "%s", warning)
	}
	curves = slices.DeleteFunc(curves, func(curve datasets.Curve) bool { return len(curve.Samples) == 0 })
	if len(curves) == 0 {
		return nil, input.At(strings.Join(paths, ", "), 0, "no run has both a size and a time")
	}
	return curves, nil
}

// Models returns the models file, or else the plan's models, or else a fit of the measurements.
func (f *Files) Models() (*model.Set, error) {
	switch {
	case f.Path(Models) != "":
		return model.Load(f.Path(Models))
	case f.Path(Plan) != "":
		plan, err := f.Plan()
		if err != nil {
			return nil, err
		}
		return &model.Set{Version: model.Version, Models: plan.Models()}, nil
	case f.Path(Results) == "":
		return nil, f.lacks("models or measurements")
	}
	curves, err := f.Curves()
	if err != nil {
		return nil, err
	}
	return model.Fit(curves, model.Options{})
}

// Plan returns the plan file, or else a plan of the models for the objective that they were profiled with.
func (f *Files) Plan() (*segment.Plan, error) {
	if path := f.Path(Plan); path != "" {
		return segment.Load(path)
	}
	set, err := f.Models()
	if err != nil {
		return nil, err
	}
	prices, err := f.GivenPrices()
	if err != nil {
		return nil, err
	}
	return segment.Make(set.Models, segment.Options{Prices: prices})
}

// Matrix returns the matrix file, or else a matrix of the models at a few sizes.
func (f *Files) Matrix() (*eet.Matrix, error) {
	m, err := f.matrix()
	if err != nil {
		return nil, err
	}
	for _, caveat := range m.Caveats {
		tell(f.opts.Warn, "%s", caveat)
	}
	if m.Quantile > 0 {
		tell(f.opts.Note, "The times in %s are the %g quantile of a run, not its mean.", f.Path(Matrix), m.Quantile)
	}
	return m, nil
}

func (f *Files) matrix() (*eet.Matrix, error) {
	if path := f.Path(Matrix); path != "" {
		return eet.Read(path, eet.ReadOptions{Unit: f.opts.Unit, Guide: f.opts.Guide})
	}
	set, err := f.Models()
	if err != nil {
		return nil, err
	}
	return eet.FromModels(set.Models, nil, eet.BuildOptions{})
}

// GivenPrices returns the prices of [Options.Prices] or of a price list among the files, or nil with neither.
func (f *Files) GivenPrices() (*pricing.List, error) {
	if path := cmp.Or(f.opts.Prices, f.Path(Prices)); path != "" {
		return f.pricesIn(path)
	}
	return nil, nil
}

// PricesFor returns the prices of a matrix's machine types: those given, or else those in the matrix's own
// file, in prices.csv, or in the plan or models that it came from or lies beside. With none it is [pricing.ErrNone].
func (f *Files) PricesFor(m *eet.Matrix) (*pricing.List, error) {
	if prices, err := f.GivenPrices(); prices != nil || err != nil {
		return prices, err
	}
	dir := filepath.Dir(f.Path(Matrix, Plan, Models, Results))
	paths := []string{"prices.csv", f.Path(Plan), f.Path(Models), filepath.Join(dir, PlanFile), filepath.Join(dir, ModelsFile)}
	if m.BesidePrices {
		paths = []string{f.Path(Matrix)}
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return !exists(path) }) {
		prices, err := f.pricesIn(path)
		if err == nil {
			tell(f.opts.Note, "Using the prices in %s; Options.Prices names others.", path)
		}
		if !errors.Is(err, pricing.ErrNone) || filepath.Ext(path) != ".json" {
			return prices, err
		}
	}
	return nil, input.Errorf("%w: name a table of machine and usd_per_hour with Options.Prices", pricing.ErrNone)
}

// pricesIn reads the prices of a table, a plan, models or a run's folder.
func (f *Files) pricesIn(path string) (*pricing.List, error) {
	source, err := Open(Options{Assume: Prices}, path)
	switch {
	case err != nil:
		return nil, err
	case source.Path(Plan) != "":
		plan, err := source.Plan()
		if err != nil {
			return nil, err
		}
		return plan.Prices(path)
	case source.Path(Models) != "":
		set, err := source.Models()
		if err != nil {
			return nil, err
		}
		return pricing.FromModels(path, set.Models)
	}
	return pricing.Read(path, f.opts.Guide)
}
