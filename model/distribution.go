package model

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/clean"
)

// distribution is that of the time of one run at one size: a mixture of log-normal parts, one for each kind of
// run on each side of a step. Its Doubt leaves out the step's.
type distribution struct {
	Knot
	step
}

// part is one normal distribution of log time, with the log of Seconds at 0, and its share of the runs.
type part struct {
	distuv.Normal
	share float64
}

// parts has room for all of a distribution's.
type parts [2 * (1 + len(clean.SlowModes{}))]part

func (d *distribution) parts(room *parts) []part {
	all, lift := room[:0], d.Slow.Lift()
	kind := func(share, factor, noise float64) {
		normal := distuv.Normal{Mu: math.Log(factor/lift) - noise*noise/2, Sigma: max(math.Hypot(d.Doubt, noise), 1e-12)}
		for side, chance := range [...]float64{1 - d.passed, d.passed} {
			if p := (part{normal, share * chance}); p.share > 0 {
				p.Mu += d.height * (float64(side) - d.passed)
				all = append(all, p)
			}
		}
	}
	kind(1-d.Slow.Share(), 1, d.Noise)
	for _, mode := range d.Slow {
		if mode.Share > 0 {
			kind(mode.Share, mode.Factor, max(d.Noise, mode.Spread))
		}
	}
	return all
}

func (d distribution) quantile(q float64) float64 {
	const rarest = 1e-9
	q = min(max(q, rarest), 1-rarest)
	z := distuv.UnitNormal.Quantile(q)
	if d.height == 0 && d.Slow.Share() == 0 { // the usual case, in half the time
		return bounded(d.Seconds * math.Exp(z*math.Hypot(d.Doubt, d.Noise)-square(d.Noise)/2))
	}
	all := d.parts(new(parts))
	low, high := math.Inf(1), math.Inf(-1) // the mixture's quantile lies between those of its parts
	for _, p := range all {
		low, high = min(low, p.Mu+z*p.Sigma), max(high, p.Mu+z*p.Sigma)
	}
	if low < high {
		high = bisect(low, high, func(x float64) bool {
			var below float64
			for _, p := range all {
				below += p.share * p.CDF(x)
			}
			return below < q
		})
	}
	return bounded(d.Seconds * math.Exp(high))
}

// draw takes a standard normal and a uniform random number.
func (d distribution) draw(normal, uniform float64) float64 {
	var p part
	for _, p = range d.parts(new(parts)) {
		uniform -= p.share
		if uniform < 0 {
			break
		}
	}
	return bounded(d.Seconds * math.Exp(p.Mu+p.Sigma*normal-square(d.Doubt)/2))
}
