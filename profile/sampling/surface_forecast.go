package sampling

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// forecast is the seconds that a run at a new point may take.
type forecast struct {
	likely, worst float64 // the call alone, as the timeout counts it
	extra         float64 // what else it takes, such as preparing the input
	reported      float64
}

// knowledge is what the points that worked say of the time at others.
type knowledge struct {
	places    []place // of the working points
	low, high place   // their box
	informed  bool    // they are so many that the model is believed near that box
	forecasts map[datasets.Point]forecast
}

func (c *surface) knowledge() *knowledge {
	if c.known != nil {
		return c.known
	}
	k := &knowledge{forecasts: map[datasets.Point]forecast{}}
	for i, p := range c.working {
		at := placeOf(p.at)
		k.places = append(k.places, at)
		if i == 0 {
			k.low, k.high = at, at
		}
		for j := range at {
			k.low[j], k.high[j] = min(k.low[j], at[j]), max(k.high[j], at[j])
		}
	}
	k.informed = len(c.timed) >= c.fillPoints() && c.model() != nil
	c.known = k
	return k
}

// beyondBox returns how far a point is outside the box, as the log of the product of the ratios.
func (k *knowledge) beyondBox(p datasets.Point) float64 {
	at := placeOf(p)
	above, _ := k.high.apart(&at)
	_, below := k.low.apart(&at)
	return above + below
}

// forecastAt carries the time of each point that worked to a new one, and believes the least. Time likely grows as the
// product of the parameters. At worst it grows as the cube of each, and doubles where one is halved, as with threads.
// Once the model has seen enough, it and its doubt say more.
func (c *surface) forecastAt(p datasets.Point) forecast {
	const steepest, deviations, believed = 3, 3, 1.4 // a power; of the doubt; the log distance beyond the box
	k := c.knowledge()
	f, cached := k.forecasts[p]
	if cached || len(c.working) == 0 {
		return f
	}
	at := placeOf(p)
	f = forecast{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)}
	var nearest *spot
	least := math.Inf(1)
	for i, from := range c.working {
		up, down := k.places[i].apart(&at)
		growth := math.Exp(up)
		f.likely, f.reported = min(f.likely, from.callSeconds*growth), min(f.reported, from.seconds*growth)
		f.worst = min(f.worst, from.callSeconds*math.Exp(steepest*up+down))
		f.extra = min(f.extra, max(from.firstWall()-from.callSeconds, 0)*growth)
		if up+down < least && from.seconds > 0 {
			nearest, least = from, up+down
		}
	}
	if k.informed && k.beyondBox(p) <= believed {
		// The model is of the reported time. The rest of a call is taken to be as at the nearest point.
		e := c.estimateAt(p)
		call := func(seconds float64) float64 {
			return max(nearest.callSeconds-nearest.seconds, 0) + seconds*min(nearest.callSeconds/nearest.seconds, 1)
		}
		f.likely, f.reported = call(e.Seconds), e.Seconds
		f.worst = min(f.worst, call(e.Seconds*math.Exp(deviations*math.Hypot(e.Doubt(), e.Noise()))))
	}
	f.worst = max(f.worst, f.likely)
	k.forecasts[p] = f
	return f
}

func (c *surface) wallAt(p datasets.Point) float64 {
	switch known := c.lined[p]; {
	case known == nil:
		f := c.forecastAt(p)
		return c.cutOff(f.likely) + f.extra
	case known.works:
		return known.repeatWall()
	default:
		return known.failureSpent
	}
}

func (c *surface) costAt(p datasets.Point) float64 {
	const cheapest = 1e-6
	if known := c.lined[p]; known != nil {
		return max(c.wallAt(p), known.seconds, cheapest)
	}
	return max(c.wallAt(p), c.forecastAt(p).reported, cheapest)
}

// cutOff returns how long a call of so many seconds would be let run.
func (c *surface) cutOff(seconds float64) float64 {
	return min(seconds, cmp.Or(c.TimeoutSeconds, math.Inf(1)))
}

// allowance is how long a new run may take.
type allowance struct {
	share float64 // of what is left of the budget
	// How long its call may be, likely and at worst, in time-outs.
	likely, worst float64
}

// safely allows a share of what is left of the budget, and no risk of a time-out.
func safely(share float64) allowance { return allowance{share, 1, 1} }

// allows also holds every run to the budget, however long it may take at worst.
func (c *surface) allows(a allowance, p datasets.Point) bool {
	f, left, timeout := c.forecastAt(p), c.BudgetSeconds-c.spent, cmp.Or(c.TimeoutSeconds, math.Inf(1))
	return c.wallAt(p) <= a.share*left && c.cutOff(f.worst)+f.extra <= left &&
		f.likely <= a.likely*timeout && f.worst <= a.worst*timeout
}

// pathSteps is how finely the way to a point is searched.
const pathSteps = 128

// toward returns the goal if it is allowed, and otherwise the furthest allowed point on the way to it from the
// first that worked. It returns false if that is next to one already tried, or may fail.
func (c *surface) toward(goal datasets.Point, a allowance) (p datasets.Point, ok bool) {
	if c.allows(a, goal) {
		return goal, c.isOpen(goal)
	}
	for step := pathSteps - 1; step > 0; step-- {
		p = c.space.between(c.working[0].at, goal, float64(step)/pathSteps)
		if p != goal && c.allows(a, p) {
			return p, c.isOpen(p) && !c.isBeside(p)
		}
	}
	return p, false
}

// isBeside reports whether a point is so near one that was tried that it would add little.
func (c *surface) isBeside(p datasets.Point) bool {
	at := placeOf(p)
	return slices.ContainsFunc(c.points, func(other *spot) bool {
		from := placeOf(other.at)
		up, down := from.apart(&at)
		return up+down < math.Log(edgeRatio)
	})
}
