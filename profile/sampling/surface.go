package sampling

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// surface is the state of one target of a function with several parameters.
type surface struct {
	track[datasets.Point]
	space *space

	// What follows from the summary. Each is made when it is first needed.
	lined  map[datasets.Point]*spot
	known  *knowledge
	fitted fitted
	walled walled
}

// spot is one point that was tried.
type spot = site[datasets.Point]

// fitted is a model of the calls that finished, and how many points and runs it saw.
type fitted struct {
	*model.Model // nil while they are too few
	points, runs int
	estimates    map[datasets.Point]model.Estimate
}

// walled is a border, and how many points and failures it saw.
type walled struct {
	*clean.Border
	points, working, failures int
}

func newSurface(opts Options, target Target, space *space) *surface {
	c := &surface{space: space}
	c.track = newTrack(opts, target, c)
	return c
}

func (c *surface) inputOf(sample *datasets.Sample) datasets.Point { return sample.Point() }

// line puts first the point that worked first, on which the warm-up is judged. The others follow from the fastest
// to the slowest, and last come those that failed.
func (c *surface) line(spots []*spot) {
	var anchor datasets.Point
	if at := slices.IndexFunc(c.samples, func(s datasets.Sample) bool {
		return !s.Status.Failed() && !c.excludes(s.Point())
	}); at >= 0 {
		anchor = c.samples[at].Point()
	}
	order := func(p *spot) float64 {
		switch {
		case p.at == anchor:
			return -1
		case !p.works:
			return math.Inf(1)
		}
		return p.fastest
	}
	slices.SortFunc(spots, func(a, b *spot) int { return cmp.Or(cmp.Compare(order(a), order(b)), a.at.Compare(b.at)) })
	c.lined, c.known = make(map[datasets.Point]*spot, len(spots)), nil
	const first = 1000 // leaves room for the sizes of points that take almost as long
	var size int64
	for _, p := range spots {
		size = max(size+1, int64(min(first*p.fastest/cmp.Or(spots[0].fastest, 1), units.MaxSize/2)))
		p.size, c.lined[p.at] = size, p
	}
}

func (c *surface) excludes(p datasets.Point) bool { return c.space.excludes(p) }

func (c *surface) top() datasets.Point { return c.space.high }

// model returns the model of the calls that finished. It is fitted again when they have grown in points or runs.
func (c *surface) model() *model.Model {
	if len(c.timed) == c.fitted.points && len(c.warm) <= c.fitted.runs+c.fitted.runs/8 {
		return c.fitted.Model
	}
	c.fitted = fitted{points: len(c.timed), runs: len(c.warm), estimates: map[datasets.Point]model.Estimate{}}
	finished := list.Where(c.warm, func(s datasets.Sample) bool { return !s.Status.Failed() })
	for i := range finished {
		finished[i].Size = 0
	}
	// Too few points, or a parameter that has not varied yet, give no model.
	if set, err := model.Fit([]datasets.Curve{{Setup: datasets.Setup{Params: c.Params}, Samples: finished}},
		model.Options{}); err == nil && set.Models[0].Fitted() {
		c.fitted.Model = set.Models[0]
	}
	return c.fitted.Model
}

// estimateAt needs a model.
func (c *surface) estimateAt(p datasets.Point) model.Estimate {
	m := c.model()
	e, cached := c.fitted.estimates[p]
	if !cached {
		e = m.At(p)
		c.fitted.estimates[p] = e
	}
	return e
}

// border returns where calls fail for good.
func (c *surface) border() *clean.Border {
	now := walled{c.walled.Border, len(c.points), len(c.working), 0}
	for _, p := range c.points[len(c.working):] {
		now.failures += p.failures
	}
	if now != c.walled {
		now.Border = clean.NewBorder(c.warm, c.Params)
		c.walled = now
	}
	return now.Border
}

// isOpen reports whether a point is yet to be tried, and not known or suspected to fail.
func (c *surface) isOpen(p datasets.Point) bool {
	return c.calls[p] == nil && c.border().At(p).Side == clean.Works
}

func (c *surface) uncovered() string {
	corners := list.Where(c.space.corners, c.isOpen)
	if corners == nil {
		return ""
	}
	return "towards " + units.Point(c.Params.Names(), corners[len(corners)-1].Values())
}
