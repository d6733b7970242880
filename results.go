package perfkit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/datasets/recorded"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// Imported is what files of measurements hold.
type Imported struct {
	Output   string            `json:"output"` // where [Files.Import] stored them
	Files    []formats.File    `json:"files"`
	Extents  []datasets.Extent `json:"curves"`
	Warnings []string          `json:"warnings"`
	Curves   []datasets.Curve  `json:"-"`
}

// Import merges the measurements, with every run's details, and stores them in a .parquet or .csv file.
// For the output "-" it stores nothing, and the caller writes CSV.
func (f *Files) Import(output string) (*Imported, error) {
	all, err := f.read(f.opts.Options)
	if err != nil {
		return nil, err
	} else if err := f.opts.Guide.Unmet(); err != nil {
		return nil, input.Errorf("Options.Guide %w", err)
	}
	all.Output = output
	for _, curve := range all.Curves {
		all.Extents = append(all.Extents, curve.Extent())
	}
	f.opts.Warn.tellOfLoss(all.Curves, output)
	if output == "-" {
		return all, nil
	}
	return all, formats.Write(output, all.Curves)
}

func (l Listener) tellOfLoss(curves []datasets.Curve, output string) {
	if lost := formats.LostInCSV(curves); lost != "" && (output == "-" || formats.IsCSV(output)) {
		l.tell("%s", lost)
	}
}

// read returns what it found even with an error.
func (f *Files) read(opts formats.Options) (*Imported, error) {
	if f.Paths[Results] == nil {
		return &Imported{}, f.lacks("measurements")
	}
	if opts.Recorded == nil {
		opts.Recorded = recorded.Curves
	}
	curves, summary, err := formats.Read(f.Paths[Results], opts)
	if err != nil {
		return &Imported{}, err
	}
	f.opts.Warn.tellAll(summary.Warnings)
	f.opts.Note.tellAll(summary.Hints)
	if !slices.ContainsFunc(curves, func(curve datasets.Curve) bool { return len(curve.Samples) > 0 }) {
		err = input.At(strings.Join(f.Paths[Results], ", "), 0, "no run has both a size and a time")
	}
	return &Imported{Files: summary.Files, Warnings: summary.Warnings, Curves: curves}, err
}

// Curves reads and merges the measurements, with as many details as a fit needs. Every curve has samples.
func (f *Files) Curves() ([]datasets.Curve, error) {
	var err error
	if f.imported == nil || len(f.imported.Curves) == 0 {
		opts := f.opts.Options
		opts.MaxDetails = cmp.Or(opts.MaxDetails, 1_000_000)
		f.imported, err = f.read(opts)
		f.imported.Curves = slices.DeleteFunc(f.imported.Curves, func(c datasets.Curve) bool { return len(c.Samples) == 0 })
	}
	return f.imported.Curves, err
}

// Fit makes models of the measurements, whatever models there are already. It fails if no curve gives one.
func (f *Files) Fit(opts model.Options) (*model.Set, error) {
	curves, err := f.Curves()
	if err != nil {
		return nil, err
	}
	if err := model.CheckParams(curves); err != nil {
		return nil, err
	}
	set, err := model.Fit(curves, opts)
	if err != nil {
		return nil, err
	}
	f.opts.Warn.tellOfModels(set)
	if err := set.CheckFitted(); err != nil {
		return nil, err
	}
	return set, nil
}

func (l Listener) tellOfModels(set *model.Set) {
	const mostListed = 10
	var warnings, alsoBusy []string
	firstBusy := -1 // one warning of a busy machine speaks for all
	for _, m := range set.Models {
		for _, warning := range m.Warnings {
			busy := warning == m.Disturbance.Warning()
			if busy && firstBusy >= 0 {
				alsoBusy = append(alsoBusy, m.Key().String())
				continue
			} else if busy {
				firstBusy = len(warnings)
			}
			warnings = append(warnings, fmt.Sprintf("%s: %s", m.Key(), warning))
		}
	}
	if alsoBusy != nil {
		warnings[firstBusy] += ". It was also busy for " + units.Few(alsoBusy)
	}
	if more := len(warnings) - mostListed; more > 0 {
		warnings = append(warnings[:mostListed], fmt.Sprintf("and %d more, which the models file lists", more))
	}
	l.tellAll(warnings)
}
