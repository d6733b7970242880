package model

import (
	"math"
	"slices"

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
	filter           *filter
}

// option is one hypothesis about one column's coefficient.
type option struct {
	column, belief            int
	gain, weight, coefficient float64
}

// findings are the averages that a survey arrives at.
type findings struct {
	texture      texture
	coefficients []float64 // of each column
	squares      []float64 // their mean squares
	chances      []float64 // the probability of each column
	powers       []float64 // the probability of each belief about the exponent
}

func newSurveyor(s *series, h hypotheses) *surveyor {
	v := &surveyor{hypotheses: h, columns: h.effectColumn(len(h.effects)), filter: newFilter(s.sites)}
	v.values, v.whitened = make([]float64, 0, len(s.y)*v.columns), make([]float64, len(s.y)*v.columns)
	v.states, v.bb, v.by = make([]pair, v.columns), make([]float64, v.columns), make([]float64, v.columns)
	v.options = make([]option, 0, max(len(h.hinges)*len(h.powers), len(h.effects)+1))
	for i, site := range s.sites {
		v.values = append(v.values, s.y[i])
		x := s.axis(site.size, site.x)
		for _, hinge := range h.hinges {
			v.values = append(v.values, hinge.at(x))
		}
		for i := range h.effects {
			v.values = append(v.values, h.effects[i].at(site.size))
		}
	}
	return v
}

// The standard deviations that a survey tries for each part of a texture, relative to the series' scale.
var (
	jitters = []float64{0.1, 0.4, 0.7}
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

func (v *surveyor) blank() findings {
	numbers := make([]float64, 3*v.columns+len(v.powers))
	return findings{coefficients: numbers[:v.columns], squares: numbers[v.columns : 2*v.columns], chances: numbers[2*v.columns : 3*v.columns], powers: numbers[3*v.columns:]}
}

// survey weighs every combination of texture, trend and effect by how well it predicts each
// point from those before it (its marginal likelihood), and averages them.
func survey(s *series, h hypotheses, textures []texture) findings {
	const temper = 0.7 // no texture is quite true, so none should win outright
	v := newSurveyor(s, h)
	each, evidence := make([]findings, len(textures)), make([]float64, len(textures))
	for i, t := range textures {
		each[i] = v.blank()
		evidence[i] = v.weigh(t, &each[i])
	}
	all, best, total := v.blank(), slices.Max(evidence), 0.0
	for i := range evidence {
		evidence[i] = math.Exp(temper * (evidence[i] - best))
		total += evidence[i]
	}
	var deviations texture
	for i, f := range each {
		w, t := evidence[i]/total, textures[i]
		floats.AddScaled(all.coefficients, w, f.coefficients)
		floats.AddScaled(all.squares, w, f.squares)
		floats.AddScaled(all.chances, w, f.chances)
		floats.AddScaled(all.powers, w, f.powers)
		deviations = texture{deviations.jitter + w*math.Sqrt(t.jitter), deviations.walk + w*math.Sqrt(t.walk), deviations.bend + w*math.Sqrt(t.bend)}
	}
	all.texture = texture{square(deviations.jitter), square(deviations.walk), square(deviations.bend)}
	return all
}

// weigh fills in the findings under one texture, and returns their log likelihood.
func (v *surveyor) weigh(t texture, f *findings) float64 {
	evidence := v.filter.prepare(t)
	v.filter.whiten(v.whitened, v.values, v.states)
	trends := 1 + len(v.hinges)
	v.multiply(0, trends)
	v.options = v.options[:0]
	for c := 1; c < trends; c++ {
		for b, power := range v.powers {
			v.consider(c, b, power, v.hinges[c-1].prior)
		}
	}
	evidence += v.average(f) - v.bb[0]/2
	for _, o := range v.options {
		f.powers[o.belief] += o.weight
	}
	if len(v.effects) == 0 {
		return evidence
	}
	for row := range slices.Chunk(v.whitened, v.columns) {
		row[0] -= floats.Dot(row[1:trends], f.coefficients[1:trends])
	}
	v.multiply(trends, v.columns)
	v.options = append(v.options[:0], option{weight: 1}) // no effect at all
	for i, e := range v.effects {
		v.consider(trends+i, 0, e.belief, 1)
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

func (v *surveyor) consider(column, index int, b belief, prior float64) {
	gain, factor, coefficient := b.regress(v.bb[column], v.by[column])
	v.options = append(v.options, option{column, index, gain, factor * prior * b.weight, coefficient})
}

// average turns the options' weights into probabilities, adds them to f, and returns the log of their total.
func (v *surveyor) average(f *findings) float64 {
	const negligible = -12
	best, total := math.Inf(-1), 0.0
	for i := range v.options {
		best = max(best, v.options[i].gain)
	}
	kept := v.options[:0]
	for _, o := range v.options {
		if o.gain-best > negligible {
			o.weight *= math.Exp(o.gain - best)
			kept, total = append(kept, o), total+o.weight
		}
	}
	v.options = kept
	for i := range kept {
		o := &kept[i]
		o.weight /= total
		f.chances[o.column] += o.weight
		f.coefficients[o.column] += o.weight * o.coefficient
		f.squares[o.column] += o.weight * o.coefficient * o.coefficient
	}
	return best + math.Log(total)
}
