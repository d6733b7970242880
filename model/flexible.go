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

// firstLook surveys a series by itself, under a few textures.
func firstLook(s *series) *flexible {
	last := s.sites[len(s.sites)-1]
	h := hypotheses{hingesOver(s.axis(last.size, last.x)), s.exponents(), s.alignments()}
	return &flexible{s, h, survey(s, h, s.coarseTextures())}
}

// refine surveys the series in full, with the siblings' advice and without what the first look
// ruled out. An alignment that is beyond doubt is taken out of the series, to look for another beneath it.
func (f *flexible) refine(with *siblings) *flexible {
	const mostAlignments, beyondDoubt = 4, 0.9
	h := f.plausible(with.advise(f))
	f = &flexible{f.series, h, survey(f.series, h, f.textures())}
	for len(f.settled) < mostAlignments {
		at := slices.IndexFunc(f.found.chances[f.effectColumn(0):], func(chance float64) bool { return chance > beyondDoubt })
		if at < 0 || f.effects[at].sibling != nil {
			break
		}
		s := f.without(f.alignment(at))
		h.effects = append(s.alignments(), slices.DeleteFunc(slices.Clone(h.effects), func(e effect) bool { return e.sibling == nil })...)
		f = &flexible{s, h, survey(s, h, s.textures())}
	}
	f.dropUnlikelyEffects()
	return f
}

// plausible removes from h, which extends the first look's hypotheses, those that it gave next to no chance.
func (f *flexible) plausible(h hypotheses) hypotheses {
	const hingeChance, effectChance = 1e-3, 0.03
	kept := hypotheses{powers: h.powers}
	for i, hinge := range h.hinges {
		if f.found.chances[1+i] > hingeChance {
			kept.hinges = append(kept.hinges, hinge)
		}
	}
	for i, e := range h.effects {
		if i >= len(f.effects) || f.found.chances[f.effectColumn(i)]*e.belief.weight/f.effects[i].belief.weight > effectChance {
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
	for i, e := range f.effects {
		if a := f.alignment(i); e.sibling == nil && a.Strength != 0 {
			all = append(all, a)
		}
	}
	return all
}

// parameters returns about how many numbers the trend and the effects take from the points, beside the level.
func (f *flexible) parameters() float64 {
	return 1 + float64(len(f.settled)) + floats.Sum(f.found.chances[f.effectColumn(0):])/2
}

// trend returns the log time that the hinges and the siblings' details give, and what the alignments add to it.
func (f *flexible) trend(at site) (smooth, aligned float64) {
	x := f.axis(at.size, at.x)
	for i, h := range f.hinges {
		smooth += f.found.coefficients[1+i] * h.at(x)
	}
	for i, e := range f.effects {
		switch c := f.found.coefficients[f.effectColumn(i)]; {
		case c == 0:
		case e.sibling != nil:
			smooth += c * e.at(at.size)
		case at.measured:
			aligned += c * e.at(at.size)
		}
	}
	return smooth, aligned
}

// trendVariance returns how much the trends disagree at x once each is pinned at a and at b, or at a alone if they are equal.
func (f *flexible) trendVariance(at, a, b site) float64 {
	x, xa, xb := f.axis(at.size, at.x), f.axis(a.size, a.x), f.axis(b.size, b.x)
	var t, mean, meanSquare float64
	if xb > xa {
		t = (x - xa) / (xb - xa)
	}
	for i, h := range f.hinges {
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
	for i, at := range sites {
		var aligned float64
		if trend[i], aligned = f.trend(at); at.measured {
			values[i], next = f.y[next]-trend[i]-aligned, next+1
		}
	}
	filter := newFilter(sites)
	filter.prepare(f.found.texture)
	estimates, odd := filter.smooth(values), false
	for i, e := range estimates {
		if inner := sites[i].x > 0 && sites[i].size < f.sites[len(f.sites)-1].size; inner && sites[i].measured && e.pull > oddDeviations*math.Sqrt(e.weight) {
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
