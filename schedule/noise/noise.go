// Package noise says how single runs scatter about their expected time, which stays their mean.
package noise

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// MaxSpread bounds [Distribution.Spread].
const MaxSpread = 100

// Shape is a family of distributions.
type Shape int

// The shapes, each with a mean of 1 and a standard deviation of c, the spread.
const (
	LogNormal   Shape = iota // exp(σZ − σ²/2) for a standard normal Z, with σ² = ln(1 + c²)
	Gamma                    // with shape and rate 1/c²
	Exponential              // c is always 1
	Modelled                 // as a fitted model says, which its user draws from
)

// Distribution is that of a run's time over its expected time. The zero value is no noise.
type Distribution struct {
	Shape  Shape
	Spread float64 // the coefficient of variation: the standard deviation over the mean
}

// Parse reads "model", "exponential", or the spread of a log-normal distribution, such as "20%" or "0".
func Parse(text string) (Distribution, error) {
	switch text {
	case "model":
		return Distribution{Shape: Modelled}, nil
	case "exponential":
		return Distribution{Exponential, 1}, nil
	}
	spread, err := units.ParseFraction(text)
	if err != nil {
		return Distribution{}, input.Errorf("noise is model, exponential or a spread: %w", err)
	}
	return Distribution{LogNormal, spread}, CheckSpread(spread)
}

// CheckSpread reports a spread that is out of range.
func CheckSpread(spread float64) error {
	if !(spread >= 0 && spread <= MaxSpread) {
		return input.Errorf("a standard deviation of %g times the mean is outside 0 to %d", spread, MaxSpread)
	}
	return nil
}

// negligible is a spread that counts as none.
const negligible = 1e-9

// Draw returns the factor by which one run differs from its expected time.
func (d Distribution) Draw(random *rand.Rand) float64 {
	switch {
	case d.Shape == Exponential:
		return random.ExpFloat64()
	case d.Shape == Modelled || d.Spread < negligible:
		return 1
	case d.Shape == Gamma:
		shape := 1 / (d.Spread * d.Spread)
		return distuv.Gamma{Alpha: shape, Beta: shape, Src: random}.Rand()
	}
	variance := math.Log1p(d.Spread * d.Spread)
	return logNormal(random, math.Sqrt(variance), variance/2)
}

// Sampler returns a function that gives what [Distribution.Draw] would, and is quicker for many draws.
func (d Distribution) Sampler(random *rand.Rand) func() float64 {
	if d.Shape != LogNormal || d.Spread < negligible {
		return func() float64 { return d.Draw(random) }
	}
	variance := math.Log1p(d.Spread * d.Spread)
	sigma, shift := math.Sqrt(variance), variance/2
	return func() float64 { return logNormal(random, sigma, shift) }
}

func logNormal(random *rand.Rand, sigma, shift float64) float64 {
	return math.Exp(sigma*random.NormFloat64() - shift)
}
