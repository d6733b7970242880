package model

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/tuning"
)

// kernel is the covariance of a curve's departure from its trend, in log time against log size x. The departure
// is the sum of three Gaussian processes, and each field is the variance of one: white noise, a Wiener
// process with k(x, x') = walk × min(x, x'), and the integral of an Ornstein-Uhlenbeck process,
// whose slope has k(x, x') = bend × exp(-|x - x'| / tuning.BendLength).
type kernel struct {
	jitter float64 // particular to one size, as when it fills a cache line or not
	walk   float64 // a random walk, for each unit of log size: steps and ripples
	bend   float64 // of a slope that drifts and fades: humps
}

// site is a size at which the departure is wanted, and perhaps measured.
type site struct {
	size     int64
	x        float64 // log size
	measured bool
	noise    float64 // variance of the measurement, from the noise of its runs
	heard    float64 // how far that noise is known from repeats, from 0 to 1
	expected float64 // the root of rough, as far as the function's other targets foretell it
	rough    float64 // the local factor on the kernel
	odd      float64 // further jitter of this site alone

	// The gap to the next site.
	between         float64 // the factor on the kernel
	width, jump     float64 // scale the walk, and add to it at a step
	carry, fade     float64 // what a unit of slope adds to the level, and what is left of it
	level, together float64 // covariance that a unit of bend adds: level with level, level with slope
}

// link sets the gaps between sites.
func link(sites []site) {
	length := tuning.BendLength
	for i := range len(sites) - 1 {
		s, next := &sites[i], &sites[i+1]
		width := max(0, next.x-s.x)
		lost := -math.Expm1(-width / length)
		s.between, s.carry, s.fade = (s.rough+next.rough)/2, length*lost, 1-lost
		s.width, s.together = s.between*width, s.between*length*lost*lost
		s.level = s.between * length * max(0, 2*width-length*lost*(2+lost))
	}
}

// pair is a level and a slope; covariance is their symmetric 2×2 matrix.
type (
	pair       struct{ level, slope float64 }
	covariance struct{ ll, ls, ss float64 }
)

// filter is a Kalman filter over sites. The process has a state of two numbers,
// so all that a Gaussian process offers takes time linear in the number of sites.
// See Durbin and Koopman's "Time Series Analysis by State Space Methods".
type filter struct {
	sites     []site
	steps     []filterStep
	estimates []estimate
}

type filterStep struct {
	prior     covariance // of the state, given the earlier sites
	precision float64    // of the measurement, given the earlier sites; 0 if there is none
	root      float64    // its square root
	gain      pair
}

// unknownLevel is the prior variance of the level: wide beside any curve's, since values are taken from the first.
const unknownLevel = 1e3

func newFilter(sites []site) *filter {
	return &filter{sites: sites, steps: make([]filterStep, len(sites))}
}

// prepare sets the filter for a kernel, and returns the part of the log likelihood that no values affect.
func (f *filter) prepare(t kernel) (logLikelihood float64) {
	p, product := covariance{ll: unknownLevel, ss: t.bend * f.sites[0].between}, 1.0
	for i := range f.sites {
		s, step := &f.sites[i], filterStep{prior: p}
		if s.measured {
			step.precision = 1 / (p.ll + s.noise + s.odd + t.jitter*s.rough)
			step.root = math.Sqrt(step.precision)
			step.gain = pair{p.ll * step.precision, p.ls * step.precision}
			p = covariance{p.ll * (1 - step.gain.level), p.ls * (1 - step.gain.level), p.ss - p.ls*step.gain.slope}
			product *= step.root
			if i%32 == 31 {
				logLikelihood, product = logLikelihood+math.Log(product), 1
			}
		}
		f.steps[i] = step
		p = covariance{
			ll: p.ll + s.carry*(2*p.ls+s.carry*p.ss) + t.bend*s.level + t.walk*s.width + s.jump,
			ls: s.fade*(p.ls+s.carry*p.ss) + t.bend*s.together,
			ss: lerp(t.bend*s.between, p.ss, s.fade*s.fade),
		}
	}
	return logLikelihood + math.Log(product)
}

// whiten replaces each column by its standardised surprises, in which generalised least squares
// is ordinary. values holds a row for each site, all of which are measured.
func (f *filter) whiten(whitened, values []float64, states []pair) {
	columns := len(states)
	for c := range states {
		states[c] = pair{level: values[c]}
	}
	for i := range f.sites {
		step, carry, fade := f.steps[i], f.sites[i].carry, f.sites[i].fade
		out, row := whitened[i*columns:][:columns], values[i*columns:][:columns]
		for c, state := range states {
			surprise := row[c] - state.level
			slope := state.slope + step.gain.slope*surprise
			out[c], states[c] = surprise*step.root, pair{state.level + step.gain.level*surprise + carry*slope, fade * slope}
		}
	}
}

// estimate is what all measurements say of one site.
type estimate struct {
	mean, variance float64     // of the departure, without jitter
	own, step      disturbance // of this site alone, and of all the later ones
}

// disturbance is what the measurements y, with the covariance K, say of a shift along a vector u.
type disturbance struct {
	weight, precision float64 // uᵀK⁻¹y and uᵀK⁻¹u
}

// looResidual returns the shift that the measurements suggest, whose variance is 1 / precision. For one site that is
// by how much the others miss it (Rasmussen and Williams, "Gaussian Processes for Machine Learning", equation 5.12).
func (d disturbance) looResidual() float64 { return d.weight / d.precision }

// smooth estimates every site from values, which has an entry for each; those of unmeasured sites are not used.
// The next call overwrites the result.
func (f *filter) smooth(values []float64) []estimate {
	f.estimates = resized(f.estimates, len(f.sites))
	estimates := f.estimates
	state := pair{level: values[slices.IndexFunc(f.sites, func(s site) bool { return s.measured })]}
	for i := range f.sites {
		s, gain := &f.sites[i], f.steps[i].gain
		estimates[i].mean = state.level
		surprise := values[i] - state.level
		slope := state.slope + gain.slope*surprise
		state = pair{state.level + gain.level*surprise + s.carry*slope, s.fade * slope}
	}
	var r pair
	var n covariance
	for i, step := range slices.Backward(f.steps) {
		s, e, p, g := &f.sites[i], &estimates[i], step.prior, step.gain
		e.step = disturbance{r.level, n.ll}
		r = pair{r.level, s.carry*r.level + s.fade*r.slope}
		n = covariance{n.ll, s.carry*n.ll + s.fade*n.ls, n.form(pair{s.carry, s.fade})}
		e.own.weight = (values[i]-e.mean)*step.precision - g.level*r.level - g.slope*r.slope
		e.own.precision = step.precision + n.form(g)
		r.level += e.own.weight
		keep := pair{1 - g.level, -g.slope}
		n = covariance{step.precision + n.form(keep), keep.level*n.ls + keep.slope*n.ss, n.ss}
		e.mean += p.ll*r.level + p.ls*r.slope
		e.variance = max(0, p.ll-n.form(pair{p.ll, p.ls}))
	}
	return estimates
}

// form returns vᵀcv.
func (c covariance) form(v pair) float64 {
	return c.ll*v.level*v.level + 2*c.ls*v.level*v.slope + c.ss*v.slope*v.slope
}
