package sampling

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// enoughPoints ends the search for new points. A space that has no more than this is measured whole.
const enoughPoints = 256

// space is the points that a function of several parameters takes. It depends on nothing but the domain and the
// seed, so targets choose among the same points and can share their prepared inputs, and so can two profiles.
type space struct {
	axes      []Options // each parameter, as if it were the only one
	low, high datasets.Point
	corners   []datasets.Point
	pool      []datasets.Point // the points to choose from. Any first few of them are spread evenly
	listed    bool             // every parameter is a list, and the pool has all their few combinations
}

func newSpace(opts Options) *space {
	s := &space{corners: []datasets.Point{{}}, listed: true}
	for i, p := range opts.Params {
		axis := axisOf(p)
		axis.Seed = opts.Seed
		s.axes, s.low[i], s.high[i] = append(s.axes, axis), p.Min, p.Max
		s.corners, s.listed = crossed(s.corners, i, []int64{p.Min, p.Max}), s.listed && len(p.Values) > 0
	}
	const poolPerParam = 256
	s.pool = slices.Concat(s.spread(poolPerParam*len(s.axes), opts.Seed), s.corners)
	all := []datasets.Point{{}}
	for i := 0; i < len(s.axes) && s.listed; i++ {
		s.listed = len(all)*len(s.axes[i].Sizes) <= enoughPoints
		if s.listed {
			all = crossed(all, i, s.axes[i].Sizes)
		}
	}
	if s.listed {
		s.pool = append(s.pool, all...)
	}
	s.pool = unique(s.pool)
	return s
}

func unique(points []datasets.Point) []datasets.Point {
	return list.Distinct(points, func(p datasets.Point) datasets.Point { return p })
}

// crossed returns each point with each of the values for one parameter.
func crossed(points []datasets.Point, param int, values []int64) (all []datasets.Point) {
	for _, value := range values {
		for _, p := range points {
			p[param] = value
			all = append(all, p)
		}
	}
	return all
}

// spread returns points of the Halton sequence, shifted by lot, in which each doubling of a range and each value of a
// list counts alike. Every other point has round values, since many functions are faster or slower at those.
func (s *space) spread(n int, seed uint64) []datasets.Point {
	const rim, rounding = 0.05, 0.1 // of a range, that goes to each of its ends; in log value
	points, random := make([]datasets.Point, n), rand.New(rand.NewPCG(seed, 3))
	for i, axis := range s.axes {
		base, shift := [datasets.MaxParams]int{2, 3, 5, 7, 11, 13}[i], random.Float64()
		for j := range points {
			share := shift
			for rest, digit := j, 1/float64(base); rest > 0; rest, digit = rest/base, digit/float64(base) {
				share += digit * float64(rest%base)
			}
			_, share = math.Modf(share)
			if len(axis.Sizes) > 0 {
				points[j][i] = axis.Sizes[int(share*float64(len(axis.Sizes)))]
				continue
			}
			value := axis.scaled(axis.Min, math.Exp((share*(1+2*rim)-rim)*units.LogRatio(axis.Max, axis.Min)))
			if j/2%2 == j%2 && axis.Min < value && value < axis.Max { // not j%2, which the first parameter follows
				value = axis.roundest(value, rounding)
			}
			points[j][i] = value
		}
	}
	return points
}

func (s *space) excludes(p datasets.Point) bool {
	for i := range s.axes {
		if s.axes[i].excludes(p[i]) {
			return true
		}
	}
	return false
}

// between returns the point that lies a share of the way from one to another, in log space.
func (s *space) between(from, to datasets.Point, share float64) (p datasets.Point) {
	for i := range s.axes {
		p[i] = s.axes[i].nearest(float64(from[i]) * math.Exp(share*units.LogRatio(to[i], from[i])))
	}
	return p
}

// place is the logarithms of a point's values.
type place [datasets.MaxParams]float64

func placeOf(p datasets.Point) (logs place) {
	for i, value := range p.Values() {
		logs[i] = math.Log(float64(value))
	}
	return logs
}

// apart returns the logs of the products of the ratios by which the values rise, and fall, on the way to a place.
func (from *place) apart(to *place) (up, down float64) {
	for i := range from {
		if by := to[i] - from[i]; by > 0 {
			up += by
		} else {
			down -= by
		}
	}
	return up, down
}

// Spread returns the lowest and the highest corner of a domain, and then points that are spread evenly over it,
// n in all if it has so many.
func Spread(params datasets.Params, n int, seed uint64) ([]datasets.Point, error) {
	opts, err := Options{Params: params, Seed: seed}.resolved()
	if err != nil {
		return nil, err
	}
	s := newSpace(opts)
	points := unique(append([]datasets.Point{s.low, s.high}, s.pool...))
	return points[:min(n, len(points))], nil
}
