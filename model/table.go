package model

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/units"
)

// Where a table has knots: at shares of each gap between measured sizes, and at factors beyond the ends.
var (
	inNarrowGap = []float64{0.15, 0.85}
	inGap       = []float64{0.15, 0.5, 0.85}
	inWideGap   = []float64{0.07, 0.25, 0.5, 0.75, 0.93}
	beyond      = []float64{1.2, 2, 4, 16, 256}
)

// tableSites returns the series' sites with unmeasured ones between and beyond them, linked for a filter.
func (s *series) tableSites() []site {
	sites := make([]site, 0, len(s.sites)*(len(inGap)+1)+2*len(beyond))
	add := func(exact, rough float64, below int64) {
		size := int64(math.Round(min(exact, units.MaxSize)))
		if size >= 1 && size < below && (len(sites) == 0 || size > sites[len(sites)-1].size) {
			sites = append(sites, site{size: size, x: s.x(size), rough: rough})
		}
	}
	first, last := s.sites[0], s.sites[len(s.sites)-1]
	for _, factor := range slices.Backward(beyond) {
		add(max(1, float64(first.size)/factor), first.rough, first.size)
	}
	for i, from := range s.sites[:len(s.sites)-1] {
		to := s.sites[i+1]
		sites = append(sites, from)
		shares := s.sharesOfGap(to.x - from.x)
		for _, size := range s.borrowed.sizesBetween(from.size, to.size) {
			shares = append(slices.Clip(shares), math.Log(size/float64(from.size))/(to.x-from.x))
			slices.Sort(shares)
		}
		for _, share := range shares {
			add(float64(from.size)*math.Exp(share*(to.x-from.x)), lerp(from.rough, to.rough, min(share, 1)), to.size)
		}
	}
	sites = append(sites, last)
	factors := beyond
	if s.rate > 0 {
		factors = s.exponentialFactors()
	}
	for _, factor := range factors {
		add(float64(last.size)*factor, last.rough, math.MaxInt64)
	}
	link(sites)
	s.forEach(sites[:len(sites)-1], func(i, from, to int) {
		if sites[i].measured {
			to = min(from+1, len(s.sites)-1)
		}
		if jump := s.sites[from].jump; from != to && jump > 0 {
			sites[i].jump = jump * max(0, sites[i+1].x-sites[i].x) / (s.sites[to].x - s.sites[from].x)
		}
	})
	return sites
}

func (s *series) sharesOfGap(width float64) []float64 {
	const narrow, wide = 0.15, 1.5
	switch {
	case s.rate > 0:
		steps := max(2, math.Ceil(width/exponentialGap))
		return floats.Span(make([]float64, int(steps)), 0, 1-1/steps)
	case width < narrow:
		return inNarrowGap
	case width < wide:
		return inGap
	}
	return inWideGap
}

// forEach calls visit with each site's index and those of the points on its two sides.
// The two are the same at a point, and beyond the first and the last.
func (s *series) forEach(sites []site, visit func(i, from, to int)) {
	seen := 0
	for i := range sites {
		if sites[i].measured {
			visit(i, seen, seen)
			seen++
		} else {
			visit(i, max(0, seen-1), min(seen, len(s.sites)-1))
		}
	}
}

// curve is a fitted model before it is stored.
type curve struct {
	table        []Knot
	smooth       []float64 // the log time at each point, without what is particular to its size
	looResiduals []float64 // by how much the log time of each point is missed when it is left out
	limit        string    // as in a formula
	spread       float64   // the root mean square that the flexible model expects of them
}

// tabulate returns the flexible model's curve. Its doubt leaves out where in a gap a step lies.
func (f *flexible) tabulate() curve {
	sites := f.tableSites()
	estimates, n := f.departures(sites), float64(len(f.sites))
	c := curve{table: make([]Knot, len(sites))}
	optimism := n / max(1, n-f.parameters()) // the trend has seen the point left out
	calmest := slices.MinFunc(f.sites, func(a, b site) int { return cmp.Compare(a.rough, b.rough) }).rough
	f.forEach(sites, func(i, from, to int) {
		at, e, a, b := &sites[i], estimates[i], &f.sites[from], &f.sites[to]
		y, unheard := f.trend(at)+f.borrowed.at(at.size)+e.mean, f.unheard(at, a, b, calmest)
		var own, variance float64
		if at.measured {
			c.smooth, c.looResiduals = append(c.smooth, y), append(c.looResiduals, optimism*e.own.looResidual())
			c.spread += 1 / e.own.precision / n
			own, variance = f.atPoint(at, e, f.points[from].Runs, unheard)
		} else {
			variance = f.offPoints(at, a, b, e, unheard)
		}
		c.table[i] = f.knot(at.size, from, to)
		c.table[i].Seconds, c.table[i].Doubt = math.Exp(y+own), math.Hypot(math.Sqrt(variance), f.extrapolationDoubt(at))
	})
	c.spread = math.Sqrt(c.spread)
	return c
}

// knot returns the noise and slow mode at a size that lies between two points.
func (s *series) knot(size int64, from, to int) Knot {
	a, b := s.points[from], s.points[to]
	k := Knot{Size: size, Noise: s.noise(from), Slow: a.Slow}
	if from != to {
		t := units.LogRatio(size, a.Size) / units.LogRatio(b.Size, a.Size)
		k.Noise, k.Slow = lerp(k.Noise, s.noise(to), t), slowBetween(a.Slow, b.Slow, t)
	}
	// A noise estimated from few repeats calls for Student's wider quantiles.
	const student = 1.3
	k.Noise *= 1 + student/float64(s.freedom+2)
	return k
}

// following returns the table with its seconds taken from a formula, and more knots where the formula bends.
func following(table []Knot, seconds func(size int64) float64) []Knot {
	const tolerance, deepest = 4e-4, 6
	var out []Knot
	var fill func(a, b Knot, depth int)
	fill = func(a, b Knot, depth int) {
		size := max(a.Size+1, int64(math.Sqrt(float64(a.Size))*math.Sqrt(float64(b.Size))))
		if size < b.Size && depth < deepest {
			middle := between(a, b, size)
			if exact := bounded(seconds(size)); math.Abs(middle.Seconds/exact-1) > tolerance {
				middle.Seconds = exact
				fill(a, middle, depth+1)
				fill(middle, b, depth+1)
				return
			}
		}
		out = append(out, b)
	}
	for i, k := range table {
		k.Seconds = bounded(seconds(k.Size))
		if i == 0 {
			out = append(out, k)
		} else {
			fill(out[len(out)-1], k, 0)
		}
	}
	return out
}

// Significant digits stored of times, and of measures of spread.
const timeDigits, spreadDigits = 6, 3

func (k Knot) rounded() Knot {
	k.Seconds = bounded(rounded(bounded(k.Seconds), timeDigits))
	k.Doubt, k.Noise = rounded(k.Doubt, spreadDigits), rounded(k.Noise, spreadDigits)
	for i := range k.Slow {
		mode := &k.Slow[i]
		mode.Share, mode.Factor = rounded(mode.Share, spreadDigits+1), rounded(mode.Factor, spreadDigits+1)
		mode.Spread = rounded(mode.Spread, spreadDigits)
	}
	return k
}
