package model

import (
	"cmp"
	"math"
)

// A trend is an overhead that gives way to a power law: in log-log space, an exponent
// times a hinge. The fit averages over a grid of hinges and a few likely exponents.

// hinge is flat below its knee and has slope 1 above. A higher sharpness makes a tighter bend.
type hinge struct {
	sharpness float64
	knee      float64
	prior     float64
	base      float64
}

var (
	kneeCount    = tune("kneeCount", 14)
	kneeBefore   = tune("kneeBefore", 2)
	kneeAfter    = tune("kneeAfter", 1)
	sharp1       = tune("sharp1", 1)
	sharp2       = tune("sharp2", 2.2)
	sharp3       = tune("sharp3", 6)
	baseW, baseS = tune("baseW", 0.7), tune("baseS", 0.55)
	noKnee       = tune("noKnee", 2)
)

// hingesOver returns hinges for log sizes from 0 to span. The first is straight throughout.
func hingesOver(span float64) []hinge {
	const farBelow = -40
	hinges := []hinge{{sharpness: 1, knee: farBelow, prior: *noKnee}}
	knees := int(*kneeCount)
	for i, sharpness := range []float64{*sharp1, *sharp2, *sharp3} {
		for k := range knees {
			t := (float64(k) + float64(i)/3) / float64(knees-1)
			hinges = append(hinges, hinge{sharpness, lerp(-*kneeBefore/sharpness, span+*kneeAfter, t), 1, 0})
			if *baseW > 0 && i == 1 {
				h := hinges[len(hinges)-1]
				h.prior, h.base = *baseW, *baseS
				hinges = append(hinges, h)
			}
		}
	}
	return hinges
}

func (h hinge) at(x float64) float64 {
	return lerp(softplus(h.sharpness*(x-h.knee))/h.sharpness, x, h.base)
}

// softplus returns log(1 + e^z) to within 2e-4, from a table: fitting spends much of its time here.
func softplus(z float64) float64 {
	at := math.Abs(z) * softplusSteps
	if !(at < float64(len(softplusTable)-1)) {
		return max(z, 0)
	}
	i := int(at)
	return max(z, 0) + lerp(softplusTable[i], softplusTable[i+1], at-float64(i))
}

const softplusSteps = 16

var softplusTable = func() (table [10 * softplusSteps]float64) {
	for i := range table {
		table[i] = math.Log1p(math.Exp(-float64(i) / softplusSteps))
	}
	return table
}()

// belief is a normal prior on a coefficient, and the weight of the hypothesis that it belongs to.
type belief struct{ mean, deviation, weight float64 }

var (
	powerSD = tune("powerSD", 0.03)
	wFlat   = tune("wFlat", 0.3)
	w2      = tune("w2", 0.8)
	w3      = tune("w3", 0.6)
	wAny    = tune("wAny", 0.3)
)

// commonPowers is how many beliefs about the exponent every series has.
const commonPowers = 5

// exponents returns what the exponent of a trend may be: whole, that of the declared work, or anything.
func (s *series) exponents() []belief {
	const declaredWeight = 20
	beliefs := []belief{{0, 0, *wFlat}, {1, *powerSD, 1}, {2, *powerSD, *w2}, {3, *powerSD, *w3}, {1.3, 1, *wAny}}
	if work := s.setup.Work; work.Power != 0 || work.Log {
		beliefs = append(beliefs, belief{cmp.Or(work.Power, 1), *powerSD, declaredWeight})
	}
	return beliefs
}

// axis returns the coordinate in which the declared work is a power law: the log size, stretched for a factor log n.
func (s *series) axis(size int64, x float64) float64 {
	if work := s.setup.Work; work.Log {
		return x + math.Log(max(1, math.Log2(float64(size)))/max(1, math.Log2(float64(s.points[0].Size))))/cmp.Or(work.Power, 1)
	}
	return x
}

// regress weighs a belief about the coefficient of a whitened column b for whitened values y, given
// their products. The likelihood, over that of a coefficient of 0, is factor × e^gain.
func (b belief) regress(bb, by float64) (gain, factor, coefficient float64) {
	rest, shrink := by-b.mean*bb, 1/(1+b.deviation*b.deviation*bb)
	shift := b.deviation * b.deviation * shrink * rest
	return (b.mean*(by+rest) + shift*rest) / 2, math.Sqrt(shrink), b.mean + shift
}
