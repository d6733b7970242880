package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/secret"
	"github.com/perfkit/perfkit/internal/units"
)

// Method is a way to clean and fit.
type Method string

// The methods.
const (
	Auto  Method = "auto"  // weigh several families, and keep the one that predicts unseen sizes best
	Slate Method = "slate" // section 4.2 of the SLATE paper
)

// Options tune [Fit]. The zero value is the default.
type Options struct {
	Method Method

	// The thresholds of the Slate method, as fractions. A zero stands for the paper's:
	// [clean.SlateSpread], [clean.SlateTrend] and [SlateSaturation].
	Spread, Trend, Saturation float64
}

// Fit makes a model of each curve that has samples, and changes none of them. Curves of
// one function learn from each other, so it is best to fit them in one call.
func Fit(curves []datasets.Curve, opts Options) (*Set, error) {
	curves = slices.DeleteFunc(slices.Clone(curves), func(c datasets.Curve) bool { return len(c.Samples) == 0 })
	if err := cmp.Or(opts.Validate(), check(curves)); err != nil {
		return nil, err
	}
	set := &Set{Models: make([]*Model, len(curves))}
	places := make([]int, len(curves))
	for i := range places {
		places[i] = i
	}
	functions := list.GroupBy(places, func(i int) string { return curves[i].Function })
	err := parallel.Try(len(functions), func(f int) error {
		models, err := fitFunction(list.Map(functions[f], func(i int) datasets.Curve { return curves[i] }), opts)
		for target, i := range functions[f] {
			set.Models[i] = models[target]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	set.Version = VersionOf(set.Models)
	return set, nil
}

// fitFunction makes the models of one function's targets.
func fitFunction(curves []datasets.Curve, opts Options) (models []*Model, err error) {
	models = make([]*Model, len(curves))
	switch {
	case curves[0].Setup.Params == nil:
		parallel.For(len(curves), func(i int) { models[i] = cleaned(curves[i], opts) })
		fitSizes(list.Where(models, (*Model).Fitted), opts)
	case opts.Method == Slate:
		err = input.Errorf("the paper's method is for one size, and %s has several parameters", curves[0].Function)
	default:
		err = fitSurfaces(curves, models)
	}
	if err != nil {
		return models, err
	}
	return models, parallel.Try(len(curves), func(i int) error {
		models[i].fitLoad(curves[i])
		return models[i].fitUsage(curves[i])
	})
}

// Validate reports an unknown method or a negative threshold.
func (o Options) Validate() error {
	switch {
	case o.Method != "" && o.Method != Auto && o.Method != Slate:
		return input.Unknown("method", string(o.Method), []string{string(Auto), string(Slate)})
	case !(o.Spread >= 0 && o.Trend >= 0 && o.Saturation >= 0):
		return input.Errorf("a threshold cannot be negative")
	}
	return nil
}

func check(curves []datasets.Curve) error {
	if len(curves) == 0 {
		return input.Errorf("there are no measurements to fit")
	}
	seen, params := make(map[datasets.Key]bool, len(curves)), map[string][]string{}
	for _, c := range curves {
		name := c.Key()
		if seen[name] {
			return input.Errorf("%s on %s has two curves: join their samples", c.Function, c.Target)
		}
		seen[name] = true
		names := c.Setup.Params.Names()
		if err := c.Setup.Params.Check(); err != nil {
			return input.Errorf("%s: %w", name, err)
		}
		if other, ok := params[c.Function]; ok && !slices.Equal(other, names) {
			return input.Errorf("%s has %s, and on another target %s: give them the same parameters",
				name, strings.Join(names, ", "), strings.Join(other, ", "))
		}
		params[c.Function] = names
		for _, s := range c.Samples {
			if s.At == nil && len(names) == 1 && !isSize(s.Size) {
				return input.Errorf("%s on %s: size %d is not between 1 and 2^53", c.Function, c.Target, s.Size)
			} else if (s.At != nil || len(names) > 1) && (len(names) == 1 || !isPoint(s.Point(), len(names))) {
				return input.Errorf("%s: a call at %v needs a value from 1 to 2^53 for each of %s",
					name, s.Point().Values(), strings.Join(names, ", "))
			}
			if s.Status == datasets.OK && s.Seconds > 0 && s.Seconds != bounded(s.Seconds) {
				return input.Errorf("%s on %s: %g seconds at %s is not between %g and %g", c.Function,
					c.Target, s.Seconds, units.Point(names, s.Point().Values()), shortestSeconds, longestSeconds)
			}
		}
	}
	return nil
}

// cleaned returns a model that has its points and limits, and is yet to be fitted.
func cleaned(curve datasets.Curve, opts Options) *Model {
	var c clean.Result
	if opts.Method == Slate {
		c = clean.Slate(curve.Samples, curve.Setup.Work, cmp.Or(opts.Spread, clean.SlateSpread),
			cmp.Or(opts.Trend, clean.SlateTrend))
	} else {
		c = clean.Curve(curve.Samples)
	}
	c.MinSize, c.MaxSize = cmp.Or(c.MinSize, curve.Samples[0].Size), cmp.Or(c.MaxSize, curve.Samples[0].Size)
	return newModel(curve, c)
}

func newModel(curve datasets.Curve, c clean.Result) *Model {
	m := &Model{
		Function: curve.Function, Target: curve.Target, Setup: curve.Setup, Family: NeverWorked,
		MinSize: c.MinSize, MaxSize: c.MaxSize,
		Limits: c.Limits, Failures: c.Failures, Disturbance: c.Disturbance,
		Noise: rounded(c.Noise, spreadDigits), Points: c.Points, DroppedRuns: len(c.Dropped), Spikes: c.Spikes,
	}
	m.Setup.Provenance.Command = secret.Mask(m.Setup.Provenance.Command) // results from any release may be fitted
	for _, f := range c.Failures {
		m.FlakyRuns += f.Failed
	}
	if len(c.Cold) > 0 {
		where := sizesText(c.Cold[0], c.Cold[len(c.Cold)-1])
		if curve.Setup.Params != nil {
			where = fmt.Sprintf("%d of its points", len(c.Cold))
		}
		m.Warnings = append(m.Warnings, fmt.Sprintf("only warm-up runs were made at %s, so the interval there is wider: "+
			"a larger budget would run them again", where))
	}
	for i := range min(len(c.Dropped), MaxDropped) {
		m.Dropped = append(m.Dropped, c.Dropped[i*max(len(c.Dropped), MaxDropped)/MaxDropped])
	}
	if len(c.Points) == 0 && slices.ContainsFunc(c.Dropped,
		func(d clean.Drop) bool { return d.Reason == clean.Scattered }) {
		m.Warnings = []string{"the paper's cleaning left no size, because the runs of each differ too much: " +
			"allow a wider spread, or use the default method"}
	}
	return m
}

// fitSizes completes the cleaned models of one function of one size.
func fitSizes(models []*Model, opts Options) {
	if len(models) == 0 {
		return
	}
	if opts.Method == Slate {
		parallel.For(len(models), func(i int) {
			models[i].fitSlate(newSeries(models[i].Points, models[i].Setup, known{}), cmp.Or(opts.Saturation, SlateSaturation))
		})
		return
	}
	fits := make([]*flexible, len(models))
	parallel.For(len(models), func(i int) { fits[i] = firstFit(newSeries(models[i].Points, models[i].Setup, known{})) })
	others := pool(fits)
	parallel.For(len(models), func(i int) {
		fit, pooled := others.teach(fits[i])
		models[i].choose(fits[i].series, fit.refine(pooled))
	})
}

// choose completes a model with a short formula for s if one predicts as well as f, and with f otherwise.
func (m *Model) choose(s *series, f *flexible) {
	c := f.tabulate()
	if best, ok := s.shortFormula(c); ok && !f.scattered {
		m.Family, m.Formula, c = best.family, best.text(), best.apply(s, c)
	} else {
		m.Family, m.Alignments = LogLog, f.alignments()
		m.Steps, m.Cliffs = f.steps()
	}
	if s.rate > 0 {
		m.Family = Exponential
	}
	if f.scattered {
		m.Scatter = rounded(math.Sqrt(f.posterior.kernel.jitter), spreadDigits)
	}
	m.Saturation = s.saturation(c.smooth)
	m.adopt(s, c)
}

// adopt stores a fitted curve with its errors and description.
func (m *Model) adopt(s *series, c curve) {
	m.Table, m.Growth = c.table, s.growth(c.smooth, c.limit, m.Cliffs)
	if m.Family == Exponential {
		m.Growth = doubling(c.table, s.points[len(s.points)-1].Size)
	}
	m.allowForDisturbance()
	for i, k := range m.Table {
		m.Table[i] = k.rounded()
		if c := m.stepAround(k.Size); c != nil { // in full, so that taking the step out again leaves the rest
			m.Table[i].Doubt = rounded(k.withStep(c, 1).Doubt, timeDigits)
		}
	}
	if len(m.Points) > 2 {
		m.Quartiles = s.quartiles(c.looResiduals)
	}
	m.Error = rounded(m.meanError(), spreadDigits)
	for i, p := range m.Points {
		k := Knot{Seconds: p.Seconds, Noise: p.Noise, Slow: p.Slow}.rounded()
		m.Points[i] = clean.Point{Size: p.Size, Seconds: k.Seconds, Runs: p.Runs, Noise: k.Noise, Slow: k.Slow} // as stored
	}
	m.Warnings = append(m.Warnings, m.warnings()...)
}
