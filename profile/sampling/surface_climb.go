package sampling

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// mostFailingPoints ends the search for new points.
const mostFailingPoints = 32

// fillPoints is how many points are spread evenly before the model has a say.
func (c *surface) fillPoints() int { return min(4+6*len(c.Params), len(c.space.pool)) }

// climb goes from cheap points to costly ones, so that each run's length can be foreseen.
func (c *surface) climb() []datasets.Point {
	if len(c.working) == 0 {
		return c.firstPoint()
	}
	if c.tooManyFail() {
		return nil
	}
	for _, next := range []func() []datasets.Point{c.diagonal, c.fill, c.corner} {
		if points := list.Where(next(), c.affords); points != nil {
			return points
		}
	}
	return nil
}

func (c *surface) tooManyFail() bool { return len(c.points)-len(c.working) >= mostFailingPoints }

// firstPoint looks for a point that works: up the diagonal, since small values may be refused, and then anywhere.
func (c *surface) firstPoint() []datasets.Point {
	const anywhere, mostExhausted = 6, 2
	if len(list.Where(c.points, func(p *spot) bool { return p.failure != datasets.Error })) >= mostExhausted {
		return nil
	}
	points := list.Map([]float64{0, 0.1, 0.25, 0.5}, func(share float64) datasets.Point {
		return c.space.between(c.space.low, c.space.high, share)
	})
	others := slices.Clone(c.space.pool[:min(anywhere, len(c.space.pool))])
	slices.SortFunc(others, func(a, b datasets.Point) int { return cmp.Compare(a.Product(), b.Product()) })
	points = list.Where(append(points, others...), func(p datasets.Point) bool { return c.calls[p] == nil })
	return points[:min(len(points), 1)]
}

// pilot allows the runs that are made before the model can foresee any. All together take a part of the budget.
func (c *surface) pilot() allowance { return safely(0.5 / float64(c.fillPoints())) }

// diagonal raises all parameters together. Each step bounds the time of the points below it.
func (c *surface) diagonal() []datasets.Point {
	if c.knowledge().informed {
		return nil
	}
	p, ok := c.toward(c.space.high, c.pilot())
	last := slices.MaxFunc(c.working, func(a, b *spot) int { return cmp.Compare(a.at.Product(), b.at.Product()) })
	if !ok || p != c.space.high && p.Product() < 2*last.at.Product() {
		return nil
	}
	return []datasets.Point{p}
}

// fill returns the first points of the pool that are allowed. While those are too few for a model,
// it adds points on the way to the others.
func (c *surface) fill() (round []datasets.Point) {
	n := c.fillPoints()
	round = list.Where(c.space.pool[:n], func(p datasets.Point) bool { return c.isOpen(p) && c.allows(c.pilot(), p) })
	for _, goal := range c.space.pool[:min(4*n, len(c.space.pool))] {
		if len(c.timed)+len(round) >= n || len(c.points) >= enoughPoints {
			break
		}
		if p, ok := c.toward(goal, c.pilot()); ok && !slices.Contains(round, p) {
			round = append(round, p)
		}
	}
	return c.cheapestFirst(round)
}

func (c *surface) cheapestFirst(points []datasets.Point) []datasets.Point {
	slices.SortStableFunc(points, func(a, b datasets.Point) int { return cmp.Compare(c.costAt(a), c.costAt(b)) })
	return points
}

// corner returns a corner of the domain, or a step toward one. Products of the parameters are highest and lowest at
// corners, so a wall of failures shows there if anywhere, and between them the model need not extrapolate.
func (c *surface) corner() []datasets.Point {
	const dearest, others = 0.6, 0.25 // shares of what is left of the budget
	open := c.cheapestFirst(list.Where(c.space.corners, c.isOpen))
	if cheap := list.Where(open, func(p datasets.Point) bool {
		return c.allows(safely(others/float64(len(open))), p)
	}); cheap != nil {
		return cheap
	}
	for i, goal := range slices.Backward(open) {
		share := others
		if i == len(open)-1 && c.costAt(goal) >= c.unitCost() {
			share = dearest
		}
		// A corner that the budget cannot pay for gets a smaller share, which leaves some for the points below it.
		if c.wallAt(goal) > share*(c.BudgetSeconds-c.spent) {
			share = others / float64(len(open))
		}
		// The second allowance comes close to the timeout where the doubt keeps the first far below it.
		for _, a := range []allowance{safely(share), {share, 0.8, 2}} {
			if p, ok := c.toward(goal, a); ok && (p == goal || c.gainsOn(p)) {
				return []datasets.Point{p}
			}
		}
		if p, ok := c.pastTimeout(goal); ok && c.allows(allowance{share, math.Inf(1), math.Inf(1)}, p) {
			return []datasets.Point{p}
		}
	}
	return nil
}

// gainsOn reports whether a step toward a corner is worth its cost: it is cheap, it widens the box of the points
// that worked, or it is well above every run so far. Without that, each corner that is out of reach would get
// a run as long as the longest.
func (c *surface) gainsOn(p datasets.Point) bool {
	const cheap, higher = 0.25, 1.5
	cost, dearest := c.costAt(p), c.costAt(c.working[len(c.working)-1].at)
	return cost <= cheap*c.unitCost() || c.knowledge().beyondBox(p) > math.Log(edgeRatio) || cost >= higher*dearest
}

// pastTimeout returns the first point on the way to a goal that should just time out, or else the goal. One such
// failure is enough, since the border learns the wall's shape from the times of the calls that finished.
func (c *surface) pastTimeout(goal datasets.Point) (p datasets.Point, ok bool) {
	const beyond = 1.1
	for step := 1; step <= pathSteps && c.TimeoutSeconds > 0; step++ {
		p = c.space.between(c.working[0].at, goal, float64(step)/pathSteps)
		if p == goal || c.forecastAt(p).likely > beyond*c.TimeoutSeconds && c.isOpen(p) {
			return p, true
		}
	}
	return p, false
}

// confirm runs a point again if it has only failed and the border cannot say why, so that random crashes
// condemn nothing.
func (c *surface) confirm() []datasets.Point {
	const exhaustedTries = 2
	if len(c.working) == 0 || c.tooManyFail() {
		return nil
	}
	for _, p := range c.points[len(c.working):] {
		most := exhaustedTries
		if p.failure == datasets.Error {
			most = mostTries
		}
		chance := p.failure == datasets.Error && p.failures == 1 && c.failureRate(0) > 0
		if p.failures < most && (chance || c.border().At(p.at).Side != clean.Fails) && c.affords(p.at) {
			return []datasets.Point{p.at}
		}
	}
	return nil
}

// narrow returns a point of which the border knows nothing, while those are more than a small share of the space.
// It takes the middle one by the wall's demand, or a low one where a failure costs far more than a success.
func (c *surface) narrow() []datasets.Point {
	const share, dearShare, dearFailure = 0.02, 0.05, 4
	border := c.border()
	if border == nil || len(c.working) == 0 || c.tooManyFail() || len(c.points) >= enoughPoints {
		return nil
	}
	unknown := list.Where(c.space.pool, func(p datasets.Point) bool {
		return c.calls[p] == nil && border.At(p).Side == clean.Unknown
	})
	for _, points := range list.GroupBy(unknown, func(p datasets.Point) string { return border.At(p).String() }) {
		verdict := border.At(points[0])
		var lost float64
		for _, p := range c.points[len(c.working):] {
			if p.failure == verdict.Status {
				lost = max(lost, p.failureSpent)
			}
		}
		least := share
		if verdict.Status == datasets.Timeout {
			least = dearShare
		}
		if float64(len(points)) <= least*float64(len(c.space.pool)) || lost > (c.BudgetSeconds-c.spent)/2 {
			continue
		}
		points = list.Where(points, func(p datasets.Point) bool { return c.allows(allowance{0.25, 1, math.Inf(1)}, p) })
		if points == nil {
			continue
		}
		slices.SortStableFunc(points, func(a, b datasets.Point) int {
			return cmp.Compare(verdict.Demand(a), verdict.Demand(b))
		})
		at := len(points) / 2
		if lost > dearFailure*c.wallAt(points[at]) {
			at /= 2
		}
		return points[at : at+1]
	}
	return nil
}
