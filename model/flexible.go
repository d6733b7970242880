package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// flexible is the log-log model of a series: a trend, plus effects, plus a Gaussian process for what they leave.
type flexible struct {
	*series
	hypotheses
	found findings
}

// firstLook surveys a series by itself: as a power law, and as an exponential if it may be one.
func firstLook(s *series) *flexible {
	const margin = 2 // in log likelihood
	look := coarseLook(s)
	if rate := s.exponentialRate(); rate > 0 {
		other := coarseLook(newSeries(s.points, s.setup, known{rate: rate}))
		if other.found.evidence > look.found.evidence+margin {
			return other
		}
	}
	return look
}

func coarseLook(s *series) *flexible {
	last := s.sites[len(s.sites)-1]
	h := hypotheses{hingesOver(s.axis(last.size, last.x)), s.exponents(), s.possibleEffects()}
	return &flexible{s, h, survey(s, h, s.coarseTextures())}
}

// resurvey weighs the same hypotheses for another series or other textures.
func (f *flexible) resurvey(s *series, textures []texture) *flexible {
	return &flexible{s, f.hypotheses, survey(s, f.hypotheses, textures)}
}

// refine surveys the series in full, under advised: the same hypotheses with other weights. An alignment
// that is beyond doubt is taken out of the series, to look for another beneath it.
func (f *flexible) refine(advised hypotheses) *flexible {
	const mostAlignments, beyondDoubt = 4, 0.9
	f = &flexible{series: f.series, hypotheses: f.plausible(advised)}
	f = f.resurvey(f.series, f.textures())
	for len(f.settled) < mostAlignments {
		at := slices.IndexFunc(f.found.chances[f.effectColumn(0):], func(chance float64) bool { return chance > beyondDoubt })
		if at < 0 {
			break
		}
		s := f.without(f.alignment(at))
		f.effects = s.possibleEffects()
		f = f.resurvey(s, s.textures())
	}
	if f.isScattered() {
		f = f.asScatter()
	}
	f.dropUnlikelyEffects()
	return f
}

// plausible returns advised without the hypotheses that the first look gave next to no chance.
func (f *flexible) plausible(advised hypotheses) hypotheses {
	const hingeChance, effectChance = 2e-3, 0.03
	kept := hypotheses{powers: advised.powers}
	for i, hinge := range advised.hinges {
		if f.found.chances[1+i] > hingeChance {
			kept.hinges = append(kept.hinges, hinge)
		}
	}
	for i, e := range advised.effects {
		if f.found.chances[f.effectColumn(i)]*e.belief.weight/f.effects[i].belief.weight > effectChance {
			kept.effects = append(kept.effects, e)
		}
	}
	return kept
}

// dropUnlikelyEffects keeps a curve that shows no alignment from getting a faint trace of every one.
func (f *flexible) dropUnlikelyEffects() {
	const faint, likely = 0.06, 0.5
	anyChance := floats.Sum(f.found.chances[f.effectColumn(0):])
	for i := range f.effects {
		if c := f.effectColumn(i); f.found.chances[c] < faint || anyChance < likely {
			f.found.coefficients[c] = 0
		}
	}
}

func (f *flexible) alignment(effect int) Alignment {
	a := f.effects[effect].Alignment
	a.Strength = rounded(f.found.coefficients[f.effectColumn(effect)], 3)
	return a
}

func (f *flexible) alignments() []Alignment {
	all := slices.Clone(f.settled)
	for i := range f.effects {
		if a := f.alignment(i); a.Strength != 0 {
			all = append(all, a)
		}
	}
	return all
}

// parameters returns about how many numbers the trend and the effects take from the points, beside the level.
func (f *flexible) parameters() float64 {
	return 1 + float64(len(f.settled)) + floats.Sum(f.found.chances[f.effectColumn(0):])/2
}

// trend returns the log time that the hinges give at a site.
func (f *flexible) trend(at *site) (y float64) {
	x := f.axis(at.size, at.x)
	for i := range f.hinges {
		y += f.found.coefficients[1+i] * f.hinges[i].at(x)
	}
	return y
}

// aligned returns what the effects add to the log time at a size.
func (f *flexible) aligned(size int64) (y float64) {
	for i := range f.effects {
		if strength := f.found.coefficients[f.effectColumn(i)]; strength != 0 {
			y += strength * f.effects[i].shape(size)
		}
	}
	return y
}

// trendVariance returns how much the trends disagree at a site once each is pinned at a and at b, or at a alone if they are equal.
func (f *flexible) trendVariance(at, a, b *site) float64 {
	const narrow = 1 // within this log width they cannot disagree by much
	x, xa, xb := f.axis(at.size, at.x), f.axis(a.size, a.x), f.axis(b.size, b.x)
	var t, mean, meanSquare float64
	if xb > xa {
		if xb-xa < narrow {
			return 0
		}
		t = (x - xa) / (xb - xa)
	}
	for i := range f.hinges {
		h := &f.hinges[i]
		off := h.at(x) - lerp(h.at(xa), h.at(xb), t)
		mean, meanSquare = mean+f.found.coefficients[1+i]*off, meanSquare+f.found.squares[1+i]*off*off
	}
	return max(0, meanSquare-mean*mean)
}

// departures estimates the departure from the trend at sites, which include the series' own, and returns the smooth trend there.
// A size far above its neighbours is taken to be odd by itself, so that it does not lift the curve around it.
func (f *flexible) departures(sites []site) (estimates []estimate, trend []float64) {
	const oddDeviations, oddShare = 1.1, 0.3
	values, trend := make([]float64, len(sites)), make([]float64, len(sites))
	next := 0
	for i := range sites {
		if trend[i] = f.trend(&sites[i]); sites[i].measured {
			values[i], next = f.y[next]-trend[i]-f.aligned(sites[i].size), next+1
		}
	}
	filter := newFilter(sites)
	filter.prepare(f.found.texture)
	estimates, odd := filter.smooth(values), false
	for i, e := range estimates {
		if inner := sites[i].x > 0 && sites[i].size < f.sites[len(f.sites)-1].size; inner && !f.scattered && sites[i].measured && e.pull > oddDeviations*math.Sqrt(e.weight) {
			sites[i].odd, odd = oddShare*square(e.missed()), true
		}
	}
	if odd {
		filter.prepare(f.found.texture)
		estimates = filter.smooth(values)
	}
	return estimates, trend
}

func (f *flexible) detail() *detail {
	estimates, _ := f.departures(slices.Clone(f.sites))
	d := &detail{make([]int64, len(estimates)), make([]float64, len(estimates))}
	for i, e := range estimates {
		d.sizes[i], d.values[i] = f.sites[i].size, e.mean
	}
	return d
}
