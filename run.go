package perfkit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/profile/sampling"
	"github.com/perfkit/perfkit/report"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// RunOptions tunes [Run] and [Profile]. The zero value refuses to touch earlier runs: see [profile.Existing].
type RunOptions struct {
	profile.Options // its Output is set for you, and its Method also chooses the fit

	Warn Listener // hears what could make an answer wrong
	Note Listener // hears which runs were reused
}

// Profiled is what [Profile] measured and fitted.
type Profiled struct {
	Output string            `json:"output"`
	Curves []profile.Summary `json:"curves"`
	Models *model.Set        `json:"-"`

	runs []datasets.Curve
}

// Profile measures functions into a .parquet or .csv file, and fits them. Every finished run is kept, however it ends.
func Profile(ctx context.Context, output string, specs []*profile.Spec, opts RunOptions) (*Profiled, error) {
	opts.Output = output
	for _, path := range append([]string{output}, opts.Unrelated...) { // now, and not after an hour of measuring
		if err := store.Guard(path); err != nil {
			return nil, err
		}
	}
	outcomes, err := profile.Run(ctx, specs, opts.Options)
	if err != nil {
		return nil, err
	}
	p := &Profiled{Output: output}
	for _, o := range outcomes {
		p.runs = append(p.runs, o.Curve)
		if o.Reused > 0 {
			opts.Note.tell("Reused %d runs of %s: no change in %s.", o.Reused, o.Key(), o.Checked)
		}
	}
	opts.Warn.tellOfOutcomes(outcomes)
	opts.Warn.tellOfLoss(p.runs, output)
	var fit model.Options
	if opts.Method == sampling.Slate {
		fit.Method = model.Slate
	}
	p.Models, err = model.Fit(p.runs, fit)
	if err != nil {
		return nil, fmt.Errorf("the runs are in %s, but cannot be analysed: %w", output, err)
	}
	for _, o := range outcomes {
		p.Curves = append(p.Curves, o.Summary(p.Models))
	}
	return p, nil
}

// tellOfOutcomes passes on the warnings of all targets, but of only a few combinations of settings, which mostly agree.
func (l Listener) tellOfOutcomes(outcomes []profile.Outcome) {
	const mostCombinations = 4
	combinations := 0
	for _, o := range outcomes {
		if o.Setup.Settings != nil && len(o.Warnings) > 0 {
			combinations++
		}
		for i := 0; i < len(o.Warnings) && (o.Setup.Settings == nil || combinations <= mostCombinations); i++ {
			l.tell("%s on target %s: %s", o.Function, o.Target, o.Warnings[i])
		}
	}
	if combinations > mostCombinations {
		l.tell("%d more combinations have warnings, which the JSON lists", combinations-mostCombinations)
	}
}

// Study is all that [Run] found.
type Study struct {
	Files  []string           `json:"files"` // those that it wrote
	Curves []profile.Summary  `json:"curves"`
	Plan   *segment.Plan      `json:"plan"` // nil when no function has an objective
	HEET   *sizing.Assessment `json:"heet"` // of one machine of each target
	// Traffic is what the plan does with each spec's trace.
	Traffic []*provision.Result `json:"traffic,omitempty"`
	Models  *model.Set          `json:"-"`
	Matrix  *eet.Matrix         `json:"-"`
}

// Run measures, fits and plans functions, and leaves the results, models, plan, EET matrix and report in a folder,
// which [Open] reads. Sizes that no target serves in time are no error: see [segment.Plan.Feasible].
func Run(ctx context.Context, dir string, specs []*profile.Spec, opts RunOptions) (*Study, error) {
	var files []string
	for _, name := range []string{ResultsFile, ModelsFile, PlanFile, MatrixFile, ReportFile} {
		files = append(files, filepath.Join(dir, name))
	}
	opts.Unrelated = slices.Concat(opts.Unrelated, files)
	traces, err := readTraces(specs)
	if err != nil {
		return nil, err
	}
	p, err := Profile(ctx, files[0], specs, opts)
	if err != nil {
		return nil, err
	}
	s := &Study{Curves: p.Curves, Models: p.Models}
	noObjective := func(m *model.Model) bool { return m.Setup.ObjectiveSeconds == 0 }
	if planned := slices.DeleteFunc(slices.Clone(s.Models.Models), noObjective); len(planned) > 0 {
		s.Plan, err = segment.Make(planned, segment.Options{})
	}
	if err == nil {
		s.Matrix, err = eet.FromModels(s.Models.Models, nil, eet.BuildOptions{})
	}
	if m := s.Matrix; err == nil {
		s.HEET, err = sizing.Assess(eet.System{Matrix: m, Fleet: m.OneOfEach(), Mix: m.DefaultMix()}, 0, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("the runs are in %s, but cannot be analysed: %w", files[0], err)
	}
	opts.Warn.tellOfModels(s.Models)
	if s.Plan != nil {
		if err := s.fitToTraces(ctx, specs, traces, opts); err != nil {
			return nil, err
		}
	}
	if err := s.save(ctx, dir, p.runs); err != nil {
		return nil, err
	}
	s.Files = slices.DeleteFunc(files, func(path string) bool { return !exists(path) })
	return s, nil
}

func (s *Study) save(ctx context.Context, dir string, runs []datasets.Curve) error {
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := s.Models.Save(in(ModelsFile)); err != nil {
		return err
	}
	if s.Plan != nil {
		if err := s.Plan.Save(in(PlanFile)); err != nil {
			return err
		}
	} else if err := os.Remove(in(PlanFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err // an earlier plan would pass for these models'
	}
	if _, err := s.Matrix.Save(in(MatrixFile), eet.SaveOptions{}); err != nil {
		return err
	}
	prices, _ := pricing.FromModels("the specs", s.Models.Models) // without them the page says that it has no frontier
	page, err := report.New(context.WithoutCancel(ctx), report.Input{
		Curves: runs, Models: s.Models.Models, Plan: s.Plan, Matrix: s.Matrix, FleetPrices: prices, Traffic: s.Traffic,
	})
	if err != nil {
		return err
	}
	return page.Save(in(ReportFile))
}
