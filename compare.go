package perfkit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/segment"
)

// CompareOptions tunes [Compare].
type CompareOptions struct {
	Options // for both sides; its Prices replace those of both plans

	Threshold        float64 // the smallest change to report, such as [compare.DefaultThreshold]
	ObjectiveSeconds float64 // replaces that of both plans
	Percentile       float64
}

// Compare finds where time changed between two measurements, and whether the plan changes.
// Each is a file of results, models or a plan, or a run's folder.
func Compare(oldPath, newPath string, opts CompareOptions) (*segment.Comparison, error) {
	opts.Unnamed = cmp.Or(opts.Unnamed, "function") // old.csv and new.csv are one function, not two
	var before, after side
	if err := before.read(oldPath, opts.Options); err != nil {
		return nil, err
	}
	err := after.read(newPath, opts.Options)
	c := &segment.Comparison{Plans: []segment.Diff{}, Failed: after.failed}
	if err == nil {
		opts.matchLoneCurves(&before, after)
		c.Result, err = compare.Models(before.models, after.models, opts.Threshold)
	}
	if err != nil && c.Failed == nil {
		return nil, err
	} else if err != nil { // the failures left nothing to compare
		opts.Warn.tell("%v", err)
		c.Result = &compare.Result{Threshold: opts.Threshold, Regression: true, Incomplete: true, Curves: []compare.Curve{}}
		return c, nil
	}
	c.Regression = c.Regression || c.Failed != nil
	opts.Warn.tellOfWeakComparison(before.models, after.models, c.Curves)
	return c, opts.comparePlans(c, before, after)
}

// side is the old or the new measurement.
type side struct {
	models []*model.Model
	runs   []datasets.Curve // nil unless the side has results
	plan   *segment.Plan    // nil unless the side is a plan file
	failed []string         // see [segment.Comparison]
}

func (s *side) read(path string, opts Options) error {
	f, err := Open(opts, path)
	if err != nil {
		return err
	}
	var set *model.Set
	if f.Path(Results) == "" {
		set, err = f.Models()
	} else { // even in a folder with models, so that both sides are fitted alike
		_, err = f.Curves()
		s.failed = f.failedWithoutSize(err)
		if err == nil {
			s.runs = f.imported.Curves
			set, err = model.Fit(s.runs, model.Options{})
		}
	}
	if err != nil {
		return err
	}
	s.models = set.Models
	if f.Path(Results, Models) == "" {
		s.plan, err = f.Plan()
	}
	return err
}

var sizelessFailure = lazy.Regexp(`: (".*?") failed, (?:at no size|and no benchmark)`)

// failedWithoutSize names the benchmarks whose failures no curve holds. The importer counts them, and names
// them in a warning, or in its error if they left no results.
func (f *Files) failedWithoutSize(readErr error) (names []string) {
	failures := 0
	for _, file := range f.imported.Files {
		failures += file.Failed
	}
	for _, curve := range f.imported.Curves {
		failures -= curve.Extent().Failed
	}
	for _, message := range append(f.imported.Warnings, fmt.Sprint(readErr)) {
		if match := sizelessFailure().FindStringSubmatch(message); match != nil {
			name, _ := strconv.Unquote(match[1])
			names = append(names, name)
		}
	}
	if failures > 0 && names == nil {
		return []string{"a benchmark of " + f.imported.Files[0].Path}
	}
	return slices.Compact(names)
}

// matchLoneCurves gives two lone curves one name. Tools name a curve after its command or its file,
// and those often differ between two versions.
func (o CompareOptions) matchLoneCurves(before *side, after side) {
	a, b := before.models[0], after.models[0]
	if len(before.models) == 1 && len(after.models) == 1 && a.Key() != b.Key() && after.failed == nil {
		o.Note.tell("Comparing %s with %s: each side has only that curve.", a.Key(), b.Key())
		a.Function, a.Target, before.plan = b.Function, b.Target, nil
	}
}

// planner returns a function's plan as the side's file has it, unless options ask for another.
func (s side) planner(opts segment.Options, asked bool) func(function string) (*segment.Function, error) {
	if s.plan != nil && !asked {
		return s.plan.Function
	}
	byFunction := map[string][]*model.Model{}
	for _, m := range s.models {
		byFunction[m.Function] = append(byFunction[m.Function], m)
	}
	return func(function string) (*segment.Function, error) {
		plan, err := segment.Make(byFunction[function], opts)
		if err != nil {
			return nil, err
		}
		return plan.Functions[0], nil
	}
}

// comparePlans plans each function that is on both sides and has an objective.
func (o CompareOptions) comparePlans(c *segment.Comparison, before, after side) error {
	prices, err := (&Files{opts: o.Options}).GivenPrices()
	if err != nil {
		return err
	}
	opts := segment.Options{ObjectiveSeconds: o.ObjectiveSeconds, Percentile: o.Percentile, Prices: prices}
	asked := opts.ObjectiveSeconds > 0 || opts.Percentile > 0 || prices != nil
	planOld, planNew := before.planner(opts, asked), after.planner(opts, asked)
	curves, wasThere := map[string][]compare.Curve{}, map[string]bool{}
	for _, curve := range c.Curves {
		curves[curve.Function] = append(curves[curve.Function], curve)
	}
	for _, m := range before.models {
		wasThere[m.Function] = true
	}
	for _, function := range (&model.Set{Models: after.models}).Functions() {
		if !wasThere[function] {
			continue
		}
		oldPlan, oldErr := planOld(function)
		newPlan, newErr := planNew(function)
		switch err := cmp.Or(oldErr, newErr); {
		case err == nil:
			c.Plans = append(c.Plans, segment.Compare(oldPlan, newPlan, curves[function]))
		case errors.Is(errors.Join(oldErr, newErr), segment.ErrNoObjective):
			if prices != nil {
				return input.Errorf("Options.Prices is for plans, and %s has no objective: "+
					"give one, as in CompareOptions.ObjectiveSeconds=250ms", function)
			}
		case asked:
			return err
		default:
			o.Warn.tell("the plans are not compared: %v", err)
		}
	}
	return nil
}

// tellOfWeakComparison names the first curve of each kind on which a comparison can mislead.
func (l Listener) tellOfWeakComparison(before, after []*model.Model, curves []compare.Curve) {
	if at := slices.IndexFunc(curves, func(c compare.Curve) bool { return c.NoiseAssumed }); at >= 0 {
		l.tell("%s on %s has too few runs to show its noise, so %s is assumed: measure each size a few times",
			curves[at].Function, curves[at].Target, units.Percent(compare.AssumedNoise))
	}
	if at := slices.IndexFunc(curves, func(c compare.Curve) bool { return c.HardToCompare && !c.Regressed() }); at >= 0 {
		l.tell("%[1]s on %[2]s is ragged and the two sides share few %[3]s, so a change can hide: "+
			"measure both at the same list of %[3]s", curves[at].Function, curves[at].Target, inputsOf(curves[at]))
	}
	machines := map[datasets.Key]string{}
	for _, m := range before {
		machines[m.Key()] = m.Setup.Provenance.Machine
	}
	for _, m := range after {
		if old, now := machines[m.Key()], m.Setup.Provenance.Machine; old != "" && now != "" && old != now {
			l.tell("%s was measured on %s and then on %s, so a change may be the machine's: measure both on one",
				m.Target, old, now)
			break
		}
	}
}

func inputsOf(c compare.Curve) string {
	if c.Params != nil {
		return "points"
	}
	return "sizes"
}
