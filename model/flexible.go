package model

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
)

// flexible is the log-log model of a series: a trend, plus effects, plus a Gaussian process for what they leave.
type flexible struct {
	*series
	hypotheses
	posterior posterior
}

// firstFit fits a series by itself: as a power law, and as an exponential if it may be one.
func firstFit(s *series) *flexible {
	fit := coarseFit(s)
	if rate := s.exponentialRate(); rate > 0 {
		other := coarseFit(newSeries(s.points, s.setup, known{rate: rate}))
		power := rate * float64(s.points[len(s.points)-1].Size)
		if power > tuning.SteepestPower || other.posterior.evidence > fit.posterior.evidence+tuning.ExponentialMargin {
			return other
		}
	}
	return fit
}

func coarseFit(s *series) *flexible {
	last := s.sites[len(s.sites)-1]
	h := hypotheses{hingesOver(s.axis(last.size, last.x)), s.exponents(), s.possibleEffects()}
	return &flexible{s, h, infer(s, h, s.coarseKernels())}
}

// reinfer weighs the same hypotheses for another series or other kernels.
func (f *flexible) reinfer(s *series, kernels []kernel) *flexible {
	return &flexible{s, f.hypotheses, infer(s, f.hypotheses, kernels)}
}

// refine fits the series in full, under the same hypotheses with pooled weights. An alignment
// that is beyond doubt is taken out of the series, to look for another beneath it.
func (f *flexible) refine(pooled hypotheses) *flexible {
	f = &flexible{series: f.series, hypotheses: f.plausible(pooled)}
	f = f.reinfer(f.withSteps(), f.kernels())
	for len(f.settled) < tuning.MostAlignments {
		at := slices.IndexFunc(f.posterior.probabilities[f.effectColumn(0):], func(chance float64) bool {
			return chance > tuning.BeyondDoubt
		})
		if at < 0 {
			break
		}
		s := f.without(f.alignment(at))
		f.effects = s.possibleEffects()
		f = f.reinfer(s, s.kernels())
	}
	f = f.adapted()
	f = f.reinfer(f.series, f.kernels()).adapted()
	if f.isScattered() {
		f = f.asScatter()
	}
	f.dropUnlikelyEffects()
	return f
}

// withSteps returns the series with the steps that it shows if there is no alignment, so that an
// alignment has to beat them: otherwise a cliff could pass for the edge of a tile.
func (f *flexible) withSteps() *series {
	if len(f.effects) == 0 {
		return f.series
	}
	plain := &flexible{series: f.series, hypotheses: hypotheses{hinges: f.hinges, powers: f.powers}}
	s := f.clone()
	for i, at := range plain.reinfer(s, s.coarseKernels()).adapted().sites {
		s.sites[i].jump = at.jump
	}
	return s
}

// plausible returns the pooled hypotheses, less those that the first fit gave next to no chance.
func (f *flexible) plausible(pooled hypotheses) hypotheses {
	const hingeChance, effectChance = 2e-3, 0.03
	kept := hypotheses{powers: pooled.powers}
	for i, hinge := range pooled.hinges {
		if f.posterior.probabilities[1+i] > hingeChance {
			kept.hinges = append(kept.hinges, hinge)
		}
	}
	for i, e := range pooled.effects {
		if f.posterior.probabilities[f.effectColumn(i)]*e.prior.weight/f.effects[i].prior.weight > effectChance {
			kept.effects = append(kept.effects, e)
		}
	}
	return kept
}

// dropUnlikelyEffects keeps a curve that shows no alignment from getting a faint trace of every one.
func (f *flexible) dropUnlikelyEffects() {
	const likely = 0.5
	anyChance := floats.Sum(f.posterior.probabilities[f.effectColumn(0):])
	for i := range f.effects {
		if c := f.effectColumn(i); f.posterior.probabilities[c] < tuning.Faint || anyChance < likely {
			f.posterior.coefficients[c] = 0
		}
	}
}

func (f *flexible) alignment(effect int) Alignment {
	a := f.effects[effect].Alignment
	a.Strength = rounded(f.posterior.coefficients[f.effectColumn(effect)], 3)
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
	return 1 + float64(len(f.settled)) + floats.Sum(f.posterior.probabilities[f.effectColumn(0):])/2
}

// trend returns the log time that the hinges give at a site.
func (f *flexible) trend(at *site) (y float64) {
	x := f.axis(at.size, at.x)
	for i := range f.hinges {
		if power := f.posterior.coefficients[1+i]; power != 0 {
			y += power * f.hinges[i].at(x)
		}
	}
	return y
}

// aligned returns what the effects add to the log time at a size.
func (f *flexible) aligned(size int64) (y float64) {
	for i := range f.effects {
		if strength := f.posterior.coefficients[f.effectColumn(i)]; strength != 0 {
			y += strength * f.effects[i].shape(size)
		}
	}
	return y
}

// trendVariance returns how much the trends disagree at a site once each is pinned at a and at b, or at a alone if
// they are equal.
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
		mean, meanSquare = mean+f.posterior.coefficients[1+i]*off, meanSquare+f.posterior.squares[1+i]*off*off
	}
	return max(0, meanSquare-mean*mean)
}

// departures estimates the departure from the trend at sites, which include the series' own.
func (f *flexible) departures(sites []site) []estimate {
	values, residuals := make([]float64, len(sites)), f.residuals()
	for i := range sites {
		if sites[i].measured {
			values[i], residuals = residuals[0], residuals[1:]
		}
	}
	filter := newFilter(sites)
	filter.prepare(f.posterior.kernel)
	return filter.smooth(values)
}

func (f *flexible) estimates() []estimate { return f.departures(f.sites) }

func (f *flexible) detail() *detail {
	return f.alongSizes(list.Map(f.estimates(), func(e estimate) float64 { return e.mean }))
}

func (s *series) alongSizes(values []float64) *detail {
	return &detail{list.Map(s.sites, func(at site) int64 { return at.size }), values}
}
