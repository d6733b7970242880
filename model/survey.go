package model

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// hypotheses are what a survey weighs: a trend is one hinge times one power, and one effect or none adds to it.
// Each is a column of values at the points; column 0 is the log times.
type hypotheses struct {
	hinges  []hinge
	powers  []belief
	effects []effect
}

func (h hypotheses) effectColumn(i int) int { return 1 + len(h.hinges) + i }

// surveyor holds the columns of a survey, and room to work.
type surveyor struct {
	hypotheses
	columns          int
	values, whitened []float64 // a row a point
	states           []pair
	bb, by           []float64 // products of each whitened column with itself and with column 0
	options          []option
	best             float64   // the highest gain among the options
	each             []float64 // the findings under each texture
	filter           *filter
}

// option is one hypothesis about one column's coefficient.
type option struct {
	column, belief                    int
	gain, shrink, weight, coefficient float64
}

// findings are the averages that a survey arrives at.
type findings struct {
	evidence     float64 // log likelihood of the points, up to a constant
	texture      texture
	coefficients []float64 // of each column
	squares      []float64 // their mean squares
	chances      []float64 // the probability of each column
	powers       []float64 // the probability of each belief about the exponent
}

// surveyors keeps their arrays for reuse: clearing new ones would take a fifth of a fit's time.
var surveyors = sync.Pool{New: func() any { return new(surveyor) }}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (v *surveyor) load(s *series, h hypotheses) {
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

// The standard deviations that a survey tries for each part of a texture, relative to the series' scale.
var (
	jitters = []float64{0.1, 0.42, 0.9}
	walks   = []float64{0.2, 0.7, 1.2}
	bends   = []float64{0.37, 1.25}
)

// texture returns one by its indexes in the lists above.
func (s *series) texture(jitter, walk, bend int) texture {
	const narrowestGap, bendGrowth = 0.1, 1.3
	gap := max(narrowestGap, s.sites[len(s.sites)-1].x/float64(max(1, len(s.sites)-1)))
	return texture{square(jitters[jitter] * s.scale), square(walks[walk]*s.scale) / gap, square(bends[bend]) * math.Pow(s.scale, bendGrowth)}
}

func (s *series) coarseTextures() []texture {
	return []texture{s.texture(1, 0, 0), s.texture(2, 1, 1), s.texture(0, 2, 1), s.texture(0, 1, 1)}
}

func (s *series) textures() []texture {
	all := make([]texture, 0, len(jitters)*len(walks)*len(bends))
	for jitter := range jitters {
		for walk := range walks {
			for bend := range bends {
				all = append(all, s.texture(jitter, walk, bend))
			}
		}
	}
	return all
}

func square(x float64) float64 { return x * x }

// findingsIn lays findings out in numbers, which has three entries a column and one a power.
func (v *surveyor) findingsIn(numbers []float64) findings {
	c := v.columns
	return findings{coefficients: numbers[:c], squares: numbers[c : 2*c], chances: numbers[2*c : 3*c], powers: numbers[3*c:]}
}

// survey weighs every combination of texture, trend and effect by how well it predicts each
// point from those before it (its marginal likelihood), and averages them.
func survey(s *series, h hypotheses, textures []texture) findings {
	const temper = 0.7 // no texture is quite true, so none should win outright
	v := surveyors.Get().(*surveyor)
	defer surveyors.Put(v)
	v.load(s, h)
	width := 3*v.columns + len(v.powers)
	v.each = resized(v.each, width*len(textures))
	clear(v.each)
	evidence := make([]float64, len(textures))
	for i, t := range textures {
		evidence[i] = temper * v.weigh(t, v.findingsIn(v.each[i*width:][:width]))
	}
	total, numbers := floats.LogSumExp(evidence), make([]float64, width)
	var deviations texture
	for i, t := range textures {
		w := math.Exp(evidence[i] - total)
		floats.AddScaled(numbers, w, v.each[i*width:][:width])
		deviations = texture{deviations.jitter + w*math.Sqrt(t.jitter), deviations.walk + w*math.Sqrt(t.walk), deviations.bend + w*math.Sqrt(t.bend)}
	}
	all := v.findingsIn(numbers)
	all.evidence, all.texture = total/temper, texture{square(deviations.jitter), square(deviations.walk), square(deviations.bend)}
	return all
}

// weigh fills in the findings under one texture, and returns their log likelihood.
func (v *surveyor) weigh(t texture, f findings) float64 {
	evidence := v.filter.prepare(t)
	v.filter.whiten(v.whitened, v.values, v.states)
	trends := 1 + len(v.hinges)
	v.multiply(0, trends)
	v.options, v.best = v.options[:0], math.Inf(-1)
	for c := 1; c < trends; c++ {
		for b := range v.powers {
			v.consider(c, b, &v.powers[b], v.hinges[c-1].prior)
		}
	}
	evidence += v.average(f) - v.bb[0]/2
	for i := range v.options {
		f.powers[v.options[i].belief] += v.options[i].weight
	}
	if len(v.effects) == 0 {
		return evidence
	}
	for row := range slices.Chunk(v.whitened, v.columns) {
		row[0] -= floats.Dot(row[1:trends], f.coefficients[1:trends])
	}
	v.multiply(trends, v.columns)
	v.options, v.best = append(v.options[:0], option{shrink: 1, weight: 1}), 0 // no effect at all
	for i := range v.effects {
		v.consider(trends+i, 0, &v.effects[i].belief, 1)
	}
	return evidence + v.average(f)
}

// multiply sets bb and by for a range of columns.
func (v *surveyor) multiply(from, to int) {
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

// consider lists an option, unless one already listed is far more likely.
func (v *surveyor) consider(column, index int, b *belief, prior float64) {
	if gain, shrink, coefficient := b.regress(v.bb[column], v.by[column]); gain > v.best+negligible {
		v.best = max(v.best, gain)
		v.options = append(v.options, option{column, index, gain, shrink, prior * b.weight, coefficient})
	}
}

// negligible is the log likelihood, against the best option's, of one that changes no average.
const negligible = -10

// average turns the options' weights into probabilities, adds them to f, and returns the log of their total.
func (v *surveyor) average(f findings) float64 {
	var total float64
	for i := range v.options {
		if o := &v.options[i]; o.gain > v.best+negligible {
			o.weight *= math.Sqrt(o.shrink) * math.Exp(o.gain-v.best)
			total += o.weight
		} else {
			o.weight = 0
		}
	}
	for i := range v.options {
		o := &v.options[i]
		o.weight /= total
		f.chances[o.column] += o.weight
		f.coefficients[o.column] += o.weight * o.coefficient
		f.squares[o.column] += o.weight * o.coefficient * o.coefficient
	}
	return v.best + math.Log(total)
}
