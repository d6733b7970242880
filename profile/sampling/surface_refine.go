package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
)

// refine returns the next round of runs, or why there is none.
func (c *surface) refine() (round []datasets.Point, reason string) {
	c.estimate()
	needed := slices.Concat(c.unfilled(), c.disputed(), c.inputsOf(c.cleaned.Repeat), c.surprising(), c.unlisted())
	needed = list.Where(unique(needed), func(p datasets.Point) bool { return !c.excludes(p) && !c.futile(p) })
	short := slices.ContainsFunc(needed, c.overruns)
	needed = list.Where(needed, c.affords)
	if needed != nil {
		return c.interleaved(needed, 1), ""
	}
	if c.reached > c.goal() {
		offers := c.offers()
		const share = 0.25 // of what is left of the budget
		allowed := list.Where(offers, func(o offer) bool {
			return c.affords(o.at) && (c.calls[o.at] != nil || c.allows(safely(share), o.at))
		})
		if allowed != nil {
			return c.interleaved(c.roundOf(allowed), 1), ""
		}
		short = short || slices.ContainsFunc(offers, func(o offer) bool {
			return c.wallAt(o.at) > share*(c.BudgetSeconds-c.spent)
		})
	}
	switch {
	case c.reached > 0 && c.reached <= c.Accuracy && c.isListed():
		return nil, "reached the accuracy of " + units.Percent(c.Accuracy) + " at the listed points"
	case c.reached > 0 && c.reached <= c.Accuracy:
		return nil, "reached the accuracy of " + units.Percent(c.Accuracy)
	case short || c.model() == nil && c.uncovered() != "":
		return nil, budgetSpent
	}
	return nil, "more runs no longer pay"
}

// isListed reports whether every point of the domain is measured, so that only the noise of each is left to err by.
func (c *surface) isListed() bool {
	return len(c.space.pool) <= enoughPoints && !slices.ContainsFunc(c.space.pool, c.isOpen)
}

// unlisted returns the combinations of listed values that are yet to be run.
func (c *surface) unlisted() []datasets.Point {
	if !c.space.listed || len(c.working) == 0 || c.tooManyFail() {
		return nil
	}
	return list.Where(c.space.pool, func(p datasets.Point) bool {
		return c.isOpen(p) && c.allows(allowance{1, 1, math.Inf(1)}, p)
	})
}

// goal is the estimate to stop at. One made from few points can be low by luck, so it must clear the accuracy by more.
func (c *surface) goal() float64 {
	if c.isListed() {
		return c.Accuracy
	}
	return c.Accuracy / (1 + float64(c.fillPoints())/float64(2*len(c.timed)))
}

// estimate updates the accuracy reached. It is not known until some point has been repeated.
func (c *surface) estimate() {
	c.reached, c.modelError = 0, 0
	if m := c.model(); m != nil {
		c.modelError = m.Error
	}
	switch {
	case !slices.ContainsFunc(c.timed, func(p *spot) bool { return p.runs > 1 }):
	case c.isListed():
		c.reached = c.listedError()
	default:
		c.reached = c.modelError
	}
}

// surprising returns the points whose only run is far slower than the model makes of it.
func (c *surface) surprising() (points []datasets.Point) {
	const deviations = 4
	for _, p := range c.timed {
		if p.runs != 1 || c.model() == nil {
			continue
		}
		if e := c.estimateAt(p.at); math.Log(p.seconds/e.Seconds) > max(math.Log(leastSlowdown), deviations*e.Noise()) {
			points = append(points, p.at)
		}
	}
	return points
}

// offer is a run that could be made.
type offer struct {
	at    datasets.Point
	place place   // with each parameter's range scaled to 1
	value float64 // for choosing among offers
}

// offers returns the runs that remove enough error to pay for themselves: new points, by the model's doubt there,
// and repeats, by the noise that their point has left.
func (c *surface) offers() (offers []offer) {
	doubts := map[datasets.Point]float64{}
	points := list.Map(c.timed, func(p *spot) datasets.Point { return p.at })
	var usual float64
	for _, p := range c.timed {
		if p.errorAfter(p.kept) > c.Accuracy && p.kept < enoughRuns && !c.futile(p.at) {
			// One more run removes only this part of its variance.
			doubts[p.at] = math.Sqrt(p.variance / float64(p.kept*(p.kept+1)))
		}
	}
	if c.model() != nil && !c.isListed() {
		open := list.Where(c.space.pool, c.isOpen)
		for _, p := range open {
			usual += c.estimateAt(p).Doubt() / float64(len(open))
			if len(c.points) < enoughPoints && !c.tooManyFail() {
				points, doubts[p] = append(points, p), c.estimateAt(p).Doubt()
			}
		}
	}
	low, high := placeOf(c.space.low), placeOf(c.space.high)
	for _, p := range points {
		// Each of n points answers for an nth of the error, and more where the doubt is above the usual.
		gain := c.reached / float64(len(c.timed)) * square(doubts[p]/max(usual, c.reached))
		cost := max(c.costAt(p)/c.unitCost(), tuning.FreeRun)
		if gain/cost < tuning.LeastPointPay*c.Accuracy {
			continue
		}
		o := offer{at: p, place: placeOf(p), value: gain / math.Pow(cost, tuning.Thrift) * c.stake(p)}
		for i := range c.Params {
			o.place[i] = (o.place[i] - low[i]) / (high[i] - low[i])
		}
		offers = append(offers, o)
	}
	return offers
}

// stake is how much more an error matters at a point because the time there may be on either side of the objective.
func (c *surface) stake(p datasets.Point) float64 {
	const atObjective, width = 3, 0.5 // in log time
	if c.ObjectiveSeconds == 0 || c.model() == nil {
		return 1
	}
	return 1 + (atObjective-1)*math.Exp(-square(math.Log(c.estimateAt(p).Seconds/c.ObjectiveSeconds)/width)/2)
}

// roundOf takes the best offers, for up to an eighth more runs. A run also lowers the doubt around it,
// so each one taken lowers the value of its neighbours.
func (c *surface) roundOf(offers []offer) (round []datasets.Point) {
	const growth = 8
	spacing := math.Pow(float64(len(c.timed)), -1/float64(len(c.Params)))
	for len(round) < max(len(c.timed)/growth, 1) && len(offers) > 0 {
		best := 0
		for i, o := range offers {
			if o.value > offers[best].value {
				best = i
			}
		}
		taken := offers[best]
		round, offers = append(round, taken.at), slices.Delete(offers, best, best+1)
		for i := range offers {
			var distance float64
			for j, value := range taken.place {
				distance += square((offers[i].place[j] - value) / spacing)
			}
			offers[i].value *= 1 - math.Exp(-distance/2)
		}
	}
	return round
}
