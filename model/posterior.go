package model

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/tuning"
)

// hypotheses are what inference weighs: a trend is one hinge times one power, and one effect or none adds to it.
// Each is a column of values at the points; column 0 is the log times.
type hypotheses struct {
	hinges  []hinge
	powers  []prior
	effects []effect
}

func (h hypotheses) effectColumn(i int) int { return 1 + len(h.hinges) + i }

// workspace holds the design matrix, and room to work.
type workspace struct {
	hypotheses
	columns          int
	values, whitened []float64 // a row a point
	states           []pair
	bb, by           []float64 // products of each whitened column with itself and with column 0
	alternatives     []hypothesis
	best             float64   // the highest gain among the alternatives
	each             []float64 // the posterior under each kernel
	filter           *filter
}

// hypothesis is one column under one prior on its coefficient.
type hypothesis struct {
	column, prior                     int
	gain, shrink, weight, coefficient float64
}

// posterior is the average over hypotheses, each weighted by its probability (Bayesian model averaging).
type posterior struct {
	evidence      float64 // log likelihood of the points, up to a constant
	kernel        kernel
	coefficients  []float64 // of each column
	squares       []float64 // their mean squares
	probabilities []float64 // the probability of each column
	powers        []float64 // the probability of each prior on the exponent
}

// workspaces keeps their arrays for reuse: clearing new ones would take a fifth of a fit's time.
var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (v *workspace) load(s *series, h hypotheses) {
	v.hypotheses, v.columns, v.filter = h, h.effectColumn(len(h.effects)), newFilter(s.sites)
	v.values, v.whitened = v.values[:0], resized(v.whitened, len(s.y)*v.columns)
	v.states, v.bb, v.by = resized(v.states, v.columns), resized(v.bb, v.columns), resized(v.by, v.columns)
	for i, site := range s.sites {
		v.values = append(v.values, s.y[i])
		x := s.axis(site.size, site.x)
		for k := range h.hinges {
			v.values = append(v.values, h.hinges[k].at(x))
		}
		for k := range h.effects {
			v.values = append(v.values, h.effects[k].shape(site.size))
		}
	}
}

// kernel returns the usual kernel for the series' scale, with each part moved by so many steps of tuning.KernelRatio.
func (s *series) kernel(jitter, walk, bend float64) kernel {
	const narrowestGap = 0.1
	gap := max(narrowestGap, s.sites[len(s.sites)-1].x/float64(max(1, len(s.sites)-1)))
	variance := func(usual, steps float64) float64 { return square(usual * math.Pow(tuning.KernelRatio, steps)) }
	return kernel{variance(tuning.Jitter*s.scale, jitter), variance(tuning.Walk*s.scale, walk) / gap,
		variance(tuning.Bend, bend) * s.scale}
}

// coarseKernels are a calm one, and one for each part to lead in.
func (s *series) coarseKernels() []kernel {
	return []kernel{s.kernel(0, -1, -1), s.kernel(1, 0, 0), s.kernel(-1, 1, 0), s.kernel(-1, -1, 1)}
}

// kernels are a grid to average over. That takes 18 passes, fewer than a search in three dimensions would.
func (s *series) kernels() []kernel {
	var all []kernel
	for jitter := -1.0; jitter <= 1; jitter++ {
		for walk := -1.0; walk <= 1; walk++ {
			all = append(all, s.kernel(jitter, walk, -1), s.kernel(jitter, walk, 0.5))
		}
	}
	return all
}

func square(x float64) float64 { return x * x }

// posteriorIn lays a posterior out in numbers, which has three entries a column and one a power.
func (v *workspace) posteriorIn(numbers []float64) posterior {
	c := v.columns
	return posterior{coefficients: numbers[:c], squares: numbers[c : 2*c],
		probabilities: numbers[2*c : 3*c], powers: numbers[3*c:]}
}

// infer weighs every combination of kernel, trend and effect by how well it predicts each
// point from those before it (its marginal likelihood), and averages them.
func infer(s *series, h hypotheses, kernels []kernel) posterior {
	v := workspaces.Get().(*workspace)
	defer workspaces.Put(v)
	v.load(s, h)
	width := 3*v.columns + len(v.powers)
	v.each = resized(v.each, width*len(kernels))
	clear(v.each)
	evidence := make([]float64, len(kernels))
	for i, t := range kernels {
		evidence[i] = v.weigh(t, v.posteriorIn(v.each[i*width:][:width]))
	}
	total, numbers := floats.LogSumExp(evidence), make([]float64, width)
	var deviations kernel
	for i, t := range kernels {
		w := math.Exp(evidence[i] - total)
		floats.AddScaled(numbers, w, v.each[i*width:][:width])
		deviations = kernel{deviations.jitter + w*math.Sqrt(t.jitter), deviations.walk + w*math.Sqrt(t.walk),
			deviations.bend + w*math.Sqrt(t.bend)}
	}
	all := v.posteriorIn(numbers)
	all.evidence = total
	all.kernel = kernel{square(deviations.jitter), square(deviations.walk), square(deviations.bend)}
	return all
}

// weigh fills in the posterior under one kernel, and returns its log marginal likelihood.
func (v *workspace) weigh(t kernel, f posterior) float64 {
	evidence := v.filter.prepare(t)
	v.filter.whiten(v.whitened, v.values, v.states)
	trends := 1 + len(v.hinges)
	v.multiply(0, trends)
	v.alternatives, v.best = v.alternatives[:0], math.Inf(-1)
	for c := 1; c < trends; c++ {
		for b := range v.powers {
			v.consider(c, b, &v.powers[b])
		}
	}
	evidence += v.average(f) - v.bb[0]/2
	for i := range v.alternatives {
		f.powers[v.alternatives[i].prior] += v.alternatives[i].weight
	}
	if len(v.effects) == 0 {
		return evidence
	}
	for row := range slices.Chunk(v.whitened, v.columns) {
		row[0] -= floats.Dot(row[1:trends], f.coefficients[1:trends])
	}
	v.multiply(trends, v.columns)
	v.alternatives, v.best = append(v.alternatives[:0], hypothesis{shrink: 1, weight: 1}), 0 // no effect at all
	for i := range v.effects {
		v.consider(trends+i, 0, &v.effects[i].prior)
	}
	return evidence + v.average(f)
}

// multiply sets bb and by for a range of columns.
func (v *workspace) multiply(from, to int) {
	bb, by := v.bb[from:to], v.by[from:to]
	clear(bb)
	clear(by)
	for row := range slices.Chunk(v.whitened, v.columns) {
		y := row[0]
		for c, b := range row[from:to] {
			bb[c] += b * b
			by[c] += b * y
		}
	}
}

// consider lists a hypothesis, unless one already listed is far more likely.
func (v *workspace) consider(column, index int, b *prior) {
	if gain, shrink, coefficient := b.regress(v.bb[column], v.by[column]); gain > v.best+negligible {
		v.best = max(v.best, gain)
		v.alternatives = append(v.alternatives, hypothesis{column, index, gain, shrink, b.weight, coefficient})
	}
}

// negligible is the log likelihood, against the best hypothesis's, of one that changes no average.
const negligible = -10

// average turns the alternatives' weights into probabilities, adds them to f, and returns the log of their total.
func (v *workspace) average(f posterior) float64 {
	var total float64
	for i := range v.alternatives {
		if o := &v.alternatives[i]; o.gain > v.best+negligible {
			o.weight *= math.Sqrt(o.shrink) * math.Exp(o.gain-v.best)
			total += o.weight
		} else {
			o.weight = 0
		}
	}
	for i := range v.alternatives {
		o := &v.alternatives[i]
		o.weight /= total
		f.probabilities[o.column] += o.weight
		f.coefficients[o.column] += o.weight * o.coefficient
		f.squares[o.column] += o.weight * o.coefficient * o.coefficient
	}
	return v.best + math.Log(total)
}
