package model

import (
	"cmp"
	"math"

	"github.com/perfkit/perfkit/internal/tuning"
)

// A trend is an overhead that gives way to a power law: in log-log space, an exponent
// times a hinge. The fit averages over a grid of hinges and a few likely exponents.

// hinge has slope base below its knee and 1 above. A higher sharpness makes a tighter bend.
type hinge struct {
	sharpness, base, knee float64
}

// hingesOver returns hinges for log sizes from 0 to span. The first is straight throughout.
func hingesOver(span float64) []hinge {
	const knees, before, after = 20, 2, 1
	hinges := append(make([]hinge, 0, 1+4*knees), hinge{sharpness: 1, base: 1})
	// An overhead plus n^p has the sharpness p. With a base, a lower power gives way to a higher one, as n² does to n³.
	// The base is no ratio of whole powers, or every line would pass for the start of a parabola.
	kinds := []hinge{{sharpness: 1}, {sharpness: 2}, {sharpness: tuning.Sharpness}, {sharpness: 2, base: 0.55}}
	for i, h := range kinds {
		for k := range knees {
			stagger := float64(i%3) / 3
			h.knee = lerp(-before/h.sharpness, span+after, (float64(k)+stagger)/(knees-1))
			hinges = append(hinges, h)
		}
	}
	return hinges
}

func (h *hinge) at(x float64) float64 {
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

// prior is a normal prior on a coefficient, and the weight of the hypothesis that it belongs to.
type prior struct{ mean, deviation, weight float64 }

// commonPowers is how many priors on the exponent every series has.
const commonPowers = 5

// exponents returns what the exponent of a trend may be: whole, that of the declared work, or anything.
func (s *series) exponents() []prior {
	nearly, free := tuning.NearlyWhole, tuning.FreePower
	priors := []prior{{0, 0, free}, {1, nearly, 1}, {2, nearly, 1}, {3, nearly, 1}, {1, 1, free}}
	if work := s.setup.Work; s.rate == 0 && (work.Power != 0 || work.Log) {
		priors = append(priors, prior{cmp.Or(work.Power, 1), nearly, tuning.DeclaredWork})
	}
	return priors
}

// axis returns the coordinate in which the declared work is a power law: the log size, stretched for a factor log n.
// For an exponential series it is the size itself.
func (s *series) axis(size int64, x float64) float64 {
	if s.rate > 0 {
		return s.rate * float64(size-s.points[0].Size)
	}
	if work := s.setup.Work; work.Log {
		log2 := func(size int64) float64 { return max(1, math.Log2(float64(size))) }
		return x + math.Log(log2(size)/log2(s.points[0].Size))/cmp.Or(work.Power, 1)
	}
	return x
}

// regress weighs a prior on the coefficient of a whitened column b for whitened values y, given
// their products. The likelihood, over that of a coefficient of 0, is √shrink × e^gain.
// This is Bayesian linear regression on one column: with the prior N(μ, σ²), shrink = 1 / (1 + σ² bᵀb),
// and the posterior mean is μ + σ² shrink (bᵀy - μ bᵀb).
func (b *prior) regress(bb, by float64) (gain, shrink, coefficient float64) {
	rest, shrink := by-b.mean*bb, 1/(1+b.deviation*b.deviation*bb)
	shift := b.deviation * b.deviation * shrink * rest
	return (b.mean*(by+rest) + shift*rest) / 2, shrink, b.mean + shift
}
