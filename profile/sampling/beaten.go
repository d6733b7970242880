package sampling

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// BeatenBy returns, for each target of one function, the others that between them plainly beat it at every input,
// or nil. A target is beaten at an input if it fails there, or another surely costs less a request and is surely
// faster. Given an objective, being as fast will do where the other surely meets it, and so will surely missing it.
//
// A target is never beaten before its runs span the domain: it may win at inputs that it has not reached, and
// a plan would call those unmeasured. The domain and the objective are those of the first curve.
func BeatenBy(curves []datasets.Curve) ([][]string, error) {
	if len(curves) == 0 {
		return nil, nil
	}
	setup := curves[0].Setup
	opts, err := Options{Params: setup.Params, Min: setup.MinSize, Max: setup.MaxSize, Step: setup.Step,
		ObjectiveSeconds: setup.ObjectiveSeconds, Percentile: setup.Percentile}.resolved()
	if err != nil {
		return nil, err
	}
	c := contest{Options: opts, probes: opts.probes()}
	for _, curve := range curves {
		c.entrants = append(c.entrants, entrant{Curve: curve, standings: c.standingsOf(curve)})
	}
	winners := make([][]string, len(curves))
	for i := range winners {
		winners[i] = c.winnersOver(i)
	}
	return winners, nil
}

// contest is how a function's targets stand against each other.
type contest struct {
	Options
	probes   []datasets.Point // where they are set against each other
	entrants []entrant
	changes  int // of any standings
}

type entrant struct {
	datasets.Curve
	droppable bool
	standings []standing // at each probe; nil without a model
	beatenBy  []string
	judged    int // the changes that beatenBy knows of
	explored  bool
}

// standing is what is surely so of a target at one input.
type standing struct {
	fails, known      bool    // known is whether it has a time
	dependable        bool    // a plan could choose it: no call fails, and it has memory to spare
	quickest, slowest float64 // the expected time
	late              float64 // the time that the objective's share of calls stays below, at most
	price             float64 // of a second, for each request
}

func newContest(opts Options, targets []Target) contest {
	c := contest{Options: opts}
	for _, t := range targets {
		setup := datasets.Setup{Params: opts.Params, Step: opts.Step, Work: opts.Work, USDPerHour: t.USDPerHour,
			Items: t.Items, ItemsParam: t.ItemsParam, MemoryBytes: t.MemoryBytes}
		curve := datasets.Curve{Target: t.Name, Setup: setup}
		c.entrants = append(c.entrants, entrant{Curve: curve, droppable: t.Group != ""})
	}
	return c
}

// probes returns inputs all over the domain, with its ends.
func (o Options) probes() []datasets.Point {
	const most = 256
	if o.Params != nil {
		s := newSpace(o)
		return slices.Concat(s.pool[:min(most, len(s.pool))], s.corners)
	}
	sizes := o.Sizes
	for i := 0.0; i <= most && len(o.Sizes) == 0; i++ {
		sizes = append(sizes, o.scaled(o.Min, math.Exp(i/most*units.LogRatio(o.Max, o.Min))))
	}
	return unique(list.Map(sizes, func(size int64) datasets.Point { return datasets.Point{size} }))
}

// standingsOf fits a curve alone: borrowing from the other targets would hide where it differs from them.
func (c *contest) standingsOf(curve datasets.Curve) []standing {
	fit := func(samples []datasets.Sample) *model.Model {
		set, err := model.Fit([]datasets.Curve{{Setup: curve.Setup, Samples: samples}}, model.Options{})
		if err != nil {
			return nil
		}
		return set.Models[0]
	}
	finished := list.Where(curve.Samples, func(s datasets.Sample) bool { return !s.Status.Failed() })
	all := fit(curve.Samples)
	times := all // beside a wall of failures a call may work, and then takes what the others suggest
	if len(finished) < len(curve.Samples) {
		times = fit(finished)
	}
	if all == nil || times == nil {
		return nil
	}
	const crowded = 0.7 // of its memory, past which a plan's headroom may rule a target out
	limit := float64(curve.Setup.MemoryBytes)
	return list.Map(c.probes, func(p datasets.Point) standing {
		whole, e := all.At(p), times.At(p)
		roomy := limit == 0 || times.Memory.At(p).High <= crowded*limit
		reach := math.Exp(tuning.PlainlyBeaten*e.Doubt() + tuning.Tie)
		return standing{
			fails: whole.Evidence == model.Fails, known: e.Evidence == model.Works,
			dependable: whole.Evidence == model.Works && whole.Failures.Failed == 0 && roomy,
			quickest:   e.Seconds / reach, slowest: e.Seconds * reach, late: e.Bound(c.Percentile/100) * reach,
			price: *cmp.Or(curve.Setup.USDPerHour, new(1.0)) / float64(curve.Setup.ItemsAt(p)),
		}
	})
}

// winnersOver returns targets that between them beat one at every probe, the one that does so at most first.
func (c *contest) winnersOver(target int) (names []string) {
	own := &c.entrants[target]
	if own.standings == nil {
		return nil
	}
	var open []int
	for probe, s := range own.standings {
		switch {
		case s.fails:
		case !s.known:
			return nil
		default:
			open = append(open, probe)
		}
	}
	for len(open) > 0 {
		name, least := "", open
		for i := range c.entrants {
			other := &c.entrants[i]
			if other == own || other.standings == nil || (other.Setup.USDPerHour == nil) != (own.Setup.USDPerHour == nil) {
				continue
			}
			left := list.Where(open, func(probe int) bool { return !c.beats(other.standings[probe], own.standings[probe]) })
			if len(left) < len(least) {
				name, least = other.Target, left
			}
		}
		if len(least) == len(open) {
			return nil
		}
		names, open = append(names, name), least
	}
	return names
}

func (c *contest) beats(a, b standing) bool {
	if !a.dependable || a.slowest*a.price >= b.quickest*b.price && (a.price > 0 || b.price > 0) {
		return false
	}
	// Two that are as fast could differ only for an objective between their times.
	asFast := c.ObjectiveSeconds > 0 && a.quickest <= b.slowest &&
		(a.late <= c.ObjectiveSeconds || b.quickest > c.ObjectiveSeconds)
	return a.late < b.quickest || asFast
}

// isBeaten judges a combination of settings once it has explored its domain. The verdict follows the others' samples,
// so a target is taken up again if they turn out worse than they seemed.
func (s *Sampler) isBeaten(target int) bool {
	c := &s.contest
	own := &c.entrants[target]
	if !own.droppable || s.targets[target].stageNow() == exploring {
		own.beatenBy, own.judged = nil, 0
		return false
	}
	if c.probes == nil {
		c.probes = c.Options.probes()
	}
	for i, t := range s.targets {
		e, progress, explored := &c.entrants[i], t.progress(), t.stageNow() != exploring
		// A fit is dear, so it waits for a quarter more runs, or for the last.
		due := progress.Runs > len(e.Samples)+len(e.Samples)/4 || progress.Runs > len(e.Samples) && progress.Stopped != ""
		if explored && (due || !e.explored) {
			e.Samples, e.explored = s.Samples(i), true
			e.standings = c.standingsOf(e.Curve)
			c.changes++
		}
	}
	if own.judged != c.changes {
		own.beatenBy, own.judged = c.winnersOver(target), c.changes
	}
	return own.beatenBy != nil
}
