package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// mean is a weighted mean of ratios, as sums.
type mean struct {
	sum, weight float64
	variance    float64 // of sum, if the ratios err independently
	deviation   float64 // of sum, if they all err together
	squares     float64 // each ratio's part of variance, squared and over its freedom
	freedom     float64
	drift       float64
}

func (m *mean) add(r ratio) {
	part := r.weight * r.weight * r.variance
	m.sum, m.weight, m.variance = m.sum+r.weight*r.log, m.weight+r.weight, m.variance+part
	m.drift += r.weight * r.drift
	if r.freedom > 0 {
		m.deviation, m.squares = m.deviation+math.Sqrt(part), m.squares+part*part/r.freedom
		m.freedom += r.weight * r.freedom
	}
}

// join adds the ratios of another mean.
func (m *mean) join(other mean) {
	*m = mean{m.sum + other.sum, m.weight + other.weight, m.variance + other.variance, m.deviation + other.deviation,
		m.squares + other.squares, m.freedom + other.freedom, m.drift + other.drift}
}

func meanOf(ratios []ratio) (m mean) {
	for _, r := range ratios {
		m.add(r)
	}
	return m
}

func (m mean) log() float64 { return m.sum / m.weight }

// noise is the standard error of the mean, if the ratios err independently.
func (m mean) noise() float64 { return math.Sqrt(m.variance) / m.weight }

// test tells a mean from chance.
type test interface {
	// reach returns how far from the truth chance takes a mean with at most the probability p, in either direction.
	reach(m mean, p float64) float64
	// clarity ranks means by how surely they are further from no change than a margin. At 0 one is out.
	clarity(m mean, margin, searched float64) float64
	// chance returns at most the probability that any of so many searched means would be as far past the margin.
	chance(m mean, margin, searched float64) float64
}

// fixedTest is for runs whose number did not depend on the comparison. Noise follows Student's t, with
// Bonferroni's allowance for a search. Drift needs no such allowance, since it is the same for every range.
type fixedTest struct{ freedom float64 }

func (t fixedTest) student() distuv.StudentsT {
	const nearNormal = 200
	return distuv.StudentsT{Sigma: 1, Nu: min(max(t.freedom, 1), nearNormal)}
}

// driftLaw has heavy tails, because a machine's state is far less well known than its noise.
var driftLaw = distuv.StudentsT{Sigma: 1, Nu: 8}

func (t fixedTest) reach(m mean, p float64) float64 { return t.beyond(m, p/2, 1) }

// beyond returns the distance that any of the searched means passes in one direction with the probability p.
func (t fixedTest) beyond(m mean, p, searched float64) float64 {
	return math.Hypot(t.student().Quantile(p/searched)*m.noise(), driftLaw.Quantile(p)*m.drift/m.weight)
}

func (fixedTest) clarity(m mean, margin, _ float64) float64 {
	const driftWeight = 0.3 // about the square of its quantile over that of searched noise
	return (math.Abs(m.log()) - margin) * m.weight / math.Sqrt(m.variance+driftWeight*m.drift*m.drift)
}

func (t fixedTest) chance(m mean, margin, searched float64) float64 {
	distance := math.Abs(m.log()) - margin
	if alone := searched * t.student().Survival(distance/m.noise()); alone > 1-leastConfidence || m.drift == 0 {
		return min(alone, 1)
	}
	low, high := math.Log(1e-6), math.Log(0.5)
	for range 14 {
		if middle := (low + high) / 2; t.beyond(m, math.Exp(middle), searched) > distance {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(high)
}

// sequentialTest may be asked after every pair, and the answer used to stop. It is the t-test's likelihood ratio,
// mixed over a normal prior on the effect: by Ville's inequality that ever passes 1/p with a probability of at most
// p (Lai, "On confidence sequences", 1976; Wang and Ramdas, "Anytime-valid t-tests", 2023).
type sequentialTest struct {
	together bool // the ratios come from the same starts of a function, and share their luck
}

// effectPrecision is that of the prior, in which a change is typically twice the noise of a pair.
const effectPrecision = 0.25

// sample returns the standard error of a mean, and the size of a single sample that would know it as well.
func (t sequentialTest) sample(m mean) (standardError, n float64) {
	if t.together {
		return m.deviation / m.weight, m.freedom/m.weight + 1
	}
	return m.noise(), m.variance*m.variance/m.squares + 1 // Satterthwaite's
}

func (t sequentialTest) reach(m mean, p float64) float64 {
	standardError, n := t.sample(m)
	share := effectPrecision / (n + effectPrecision)
	level := math.Pow(p*p*share, 1/n)
	return standardError * math.Sqrt((n-1)*(1-level)/max(0, level-share))
}

// clarity counts standard errors. With few pairs the most of those need not be sure, so it leaves out what is not.
func (t sequentialTest) clarity(m mean, margin, searched float64) float64 {
	if t.chance(m, margin, searched) > 1-leastConfidence || t.reach(m, 1-leastConfidence) >= math.Abs(m.log()) {
		return 0
	}
	standardError, _ := t.sample(m)
	return (math.Abs(m.log()) - margin) / standardError
}

func (t sequentialTest) chance(m mean, margin, searched float64) float64 {
	standardError, n := t.sample(m)
	errors := max(0, math.Abs(m.log())-margin) / standardError
	share := effectPrecision / (n + effectPrecision)
	unexplained := 1 - (1-share)*errors*errors/(errors*errors+n-1)
	// A change has a direction, so the prior is folded onto that side.
	folded := 2 * distuv.StudentsT{Sigma: 1, Nu: n}.CDF(math.Sqrt(n*(1-unexplained)/unexplained))
	return min(1, searched/folded/math.Sqrt(share/math.Pow(unexplained, n)))
}
