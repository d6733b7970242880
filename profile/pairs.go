package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model/compare"
)

// DefaultPairBudgetSeconds bounds a [Match] whose specs set no budget.
const DefaultPairBudgetSeconds = 120

// Contender is a function on one of its spec's targets.
type Contender struct {
	Spec   *Spec
	Target TargetSpec
}

// Match is two things to compare. Its curve takes the new one's names.
type Match struct{ Old, New Contender }

// PairOptions tunes [Alternate]. Of its Options, only Seed, Watcher, Unrelated and Open matter.
type PairOptions struct {
	Options
	Threshold float64 // the smallest change to report
}

// Alternate builds the functions and then, match by match, runs the old and the new at the same sizes, one right
// after the other in a random order. A match ends when its answer is sure, or its new spec's budget is spent.
func Alternate(ctx context.Context, matches []Match, opts PairOptions) (curves []compare.Curve, err error) {
	if opts.Open == nil {
		opts.Open = openHarness
	}
	var specs []*Spec
	for _, m := range matches {
		specs = append(specs, m.Old.Spec, m.New.Spec)
	}
	workspaces := map[*Spec]*Workspace{}
	specs = list.Distinct(specs, func(spec *Spec) *Spec { return spec })
	for _, spec := range specs {
		if err := spec.Check(); err != nil {
			return nil, err
		}
	}
	for _, m := range matches {
		if m.Old.Target.HoldsPort() && m.New.Target.HoldsPort() && m.Old.Target.HTTP.URL == m.New.Target.HTTP.URL {
			return nil, input.Errorf("target %s: both sides are up at once, so they cannot have the same fixed port: "+
				"write {port} in the command and the url", m.New.Target.Name)
		}
	}
	for _, spec := range specs {
		w := NewWorkspace(spec)
		defer func() { err = errors.Join(err, w.Close()) }()
		workspaces[spec] = w
		if len(spec.builds()) > 0 {
			opts.step("Building %s in %s", spec.Name, spec.Dir)
		}
		if err := w.Build(ctx); err != nil {
			return nil, err
		}
	}
	random := rand.New(rand.NewPCG(opts.Seed, 0))
	for index, m := range matches {
		p := &pairing{Match: m, opts: opts, index: index, random: random}
		curve, err := p.run(ctx, workspaces, len(matches))
		if ctx.Err() != nil {
			return nil, interruption{ctx.Err()}
		} else if err != nil {
			return nil, err
		}
		curves = append(curves, curve)
	}
	return curves, nil
}

func (o PairOptions) step(format string, args ...any) {
	if o.Watcher != nil {
		o.Watcher.Step(fmt.Sprintf(format, args...))
	}
}

// pairing is a match under way.
type pairing struct {
	Match
	opts   PairOptions
	index  int
	random *rand.Rand
	sides  [2]*side
	trial  compare.Trial

	began    time.Time
	budget   float64 // seconds from then
	cost     map[datasets.Point]*pairCost
	pairs    int
	last     datasets.Point
	starting float64 // seconds that the last start of both sides took, with their warm-up
	started  float64 // when that ended
}

// pairCost is what the pairs of a size have taken.
type pairCost struct {
	pairs, seconds float64
	failed         bool // a run of the last pair did, so the time may be that of a restart
}

func (c *pairCost) each() float64 { return c.seconds / c.pairs }

func (p *pairing) elapsed() float64 { return time.Since(p.began).Seconds() }

func (p *pairing) run(ctx context.Context, workspaces map[*Spec]*Workspace, curves int) (_ compare.Curve, err error) {
	inputs, err := p.inputs()
	if err != nil {
		return compare.Curve{}, err
	}
	if a, b := p.Old.Spec, p.New.Spec; a.Dir == b.Dir && slices.Equal(a.Prepare, b.Prepare) && a.Inputs == nil &&
		b.Inputs == nil && slices.IsSorted(inputs.order) {
		workspaces = map[*Spec]*Workspace{a: workspaces[b], b: workspaces[b]} // `prepare` may be random
	}
	for i, c := range []Contender{p.Old, p.New} {
		p.sides[i] = &side{Contender: c, role: [...]string{"old", "new"}[i], workspace: workspaces[c.Spec]}
		defer func() { err = errors.Join(err, p.sides[i].close()) }()
		if err := p.sides[i].open(ctx, p.opts); err != nil {
			return compare.Curve{}, err
		}
	}
	p.sides[0].order = inputs.order
	p.trial = compare.Trial{
		Function: p.New.Spec.Name, Target: p.New.Target.Name, Threshold: p.opts.Threshold, Curves: curves,
		Sizes: inputs.sizes, Params: p.New.Spec.Params, Points: inputs.points,
		Resident: p.sides[0].restarts() || p.sides[1].restarts(),
	}
	p.began, p.budget = time.Now(), cmp.Or(p.New.Spec.BudgetSeconds, DefaultPairBudgetSeconds)
	p.cost = map[datasets.Point]*pairCost{}
	if err := p.measure(ctx); err != nil {
		return compare.Curve{}, err
	}
	curve := p.trial.Curve()
	curve.Missing = append(curve.Missing, inputs.missing...)
	curve.LoadNotCompared = p.Old.Target.Concurrency.Top() > 1
	return curve, p.checkOldWorked()
}

// measure makes rounds of pairs, and judges them after each.
func (p *pairing) measure(ctx context.Context) error {
	for first, regressed := true, false; ; first = false {
		open, sure := p.trial.OpenPoints()
		if sure && !regressed { // the verdict stands, and a little more time tells which sizes it holds for
			regressed, p.budget = true, min(p.budget, 1.5*p.elapsed())
		}
		round := p.round(open)
		if len(round) == 0 || !first && p.trial.Resident && p.elapsed()+p.starting > p.budget {
			return nil
		}
		if first || p.trial.Resident {
			if err := p.start(ctx); err != nil {
				return err
			}
		}
		before := p.pairs
		// A start must earn what it cost, so its sizes are run again until they have taken as long.
		for again := true; again; again = p.trial.Resident && p.elapsed() < min(p.started+p.starting, p.budget) {
			made := p.pairs
			for _, at := range round {
				if err := p.pair(ctx, at); err != nil {
					return err
				}
			}
			if made == p.pairs {
				break
			}
		}
		if before == p.pairs {
			return nil
		}
	}
}

// round returns a pair for each open size that the budget allows, and more for the cheaper ones, whose runs
// tend to be the noisier. Judging takes a time that grows with the pairs, so rounds grow too.
func (p *pairing) round(open []datasets.Point) (round []datasets.Point) {
	const growth = 32
	mostRepeats := 4.0
	if p.trial.Resident { // all of a round count as one pair, which should be as good as it cheaply can be
		mostRepeats = 32
	}
	open = list.Where(open, p.affords)
	var dearest float64
	for _, at := range open {
		if c := p.cost[at]; c != nil && !c.failed {
			dearest = max(dearest, c.each())
		}
	}
	for _, at := range open {
		repeats := 1
		if c := p.cost[at]; c != nil {
			repeats = max(int(min(math.Sqrt(dearest/c.each()), mostRepeats)), 1)
			if !p.trial.Resident {
				repeats += int(c.pairs / growth)
			}
		}
		round = append(round, slices.Repeat([]datasets.Point{at}, repeats)...)
	}
	if p.pairs > 0 { // the first round climbs, so that each size tells what the next will cost
		p.random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
	}
	return round
}

// affords reports whether a pair fits in the budget. A new size is taken to grow as the two below it did. Points are
// scattered, so a new one is taken to grow with the product of its values, as the costliest so far did from the first.
func (p *pairing) affords(at datasets.Point) bool {
	const mostPairs = 100_000
	if c := p.cost[at]; c != nil {
		return p.elapsed()+c.each() <= p.budget && p.pairs < mostPairs
	}
	inputs := p.trial.Inputs()
	below := list.Where(inputs[:slices.Index(inputs, at)], func(at datasets.Point) bool { return p.cost[at] != nil })
	if len(below) == 0 {
		return true
	}
	last, previous := below[len(below)-1], below[max(len(below)-2, 0)]
	if p.trial.Params != nil {
		previous = below[0]
		last = slices.MaxFunc(below, func(a, b datasets.Point) int { return cmp.Compare(p.cost[a].each(), p.cost[b].each()) })
	}
	seconds := p.cost[last].each()
	if last.Product() > previous.Product() {
		power := math.Log(seconds/p.cost[previous].each()) / math.Log(last.Product()/previous.Product())
		seconds *= math.Pow(at.Product()/last.Product(), min(max(power, 0), max(1, p.New.Spec.Work.Power)))
	}
	return p.elapsed()+seconds <= p.budget
}

// inTurn does something on both sides, in a random order.
func (p *pairing) inTurn(do func(index int, s *side) error) error {
	first := p.random.IntN(2)
	for _, index := range []int{first, 1 - first} {
		if err := do(index, p.sides[index]); err != nil {
			return fmt.Errorf("the %s side: %w", p.sides[index].role, err)
		}
	}
	return nil
}

func (p *pairing) start(ctx context.Context) error {
	began := p.elapsed()
	err := p.inTurn(func(_ int, s *side) error { return s.start(ctx, p.trial.Inputs()[0]) })
	p.trial.Restarted()
	p.started = p.elapsed()
	p.starting = p.started - began
	return err
}

func (p *pairing) pair(ctx context.Context, at datasets.Point) error {
	if !p.affords(at) {
		return nil
	}
	if p.opts.Watcher != nil {
		status := Status{Function: p.trial.Function, Target: p.trial.Target, Index: p.index, Size: at[0],
			Params: p.trial.Params, At: at}
		status.Runs, status.Sizes, status.SecondsLeft = 2*p.pairs, len(p.cost), p.budget-p.elapsed()
		p.opts.Watcher.Status(status)
	}
	if err := p.inTurn(func(_ int, s *side) error { return s.ready(ctx, at) }); err != nil {
		return err
	}
	// A short call of a resident that follows another size finds the caches cold, and is far the noisier for it.
	const short = 5e-3 // seconds
	rewarm := p.trial.Resident && at != p.last && p.cost[at] != nil && p.cost[at].each() < short
	var runs [2]datasets.Sample
	began := p.elapsed()
	err := p.inTurn(func(index int, s *side) (err error) {
		runs[index], err = s.call(ctx, at)
		if rewarm && err == nil && !runs[index].Status.Failed() {
			runs[index], err = s.call(ctx, at)
		}
		return err
	})
	p.last = at
	if err != nil {
		return err
	}
	p.trial.Add(runs[0], runs[1])
	c := cmp.Or(p.cost[at], &pairCost{})
	c.pairs, c.seconds, p.cost[at], p.pairs = c.pairs+1, c.seconds+p.elapsed()-began, c, p.pairs+1
	c.failed = runs[0].Status.Failed() || runs[1].Status.Failed()
	return nil
}

// checkOldWorked makes it an error that there is nothing to compare with, lest a broken baseline pass every change.
func (p *pairing) checkOldWorked() error {
	before, _ := p.trial.Samples()
	if len(before) == 0 || worked(datasets.Curve{Samples: before}) {
		return nil
	}
	return fmt.Errorf("the old side: target %s: every run of %s failed, the first at %s: %s",
		p.Old.Target.Name, p.Old.Spec.Name, pointText(p.trial.Params, before[0].Point()), causeOf(before[0]))
}
