package simulation

import (
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// Noise says how single runs scatter about their expected time, which stays their mean.
// In the zero value they do not.
type Noise struct {
	Shape  Shape
	Spread float64 // of LogNormal: the standard deviation over the mean
}

// Shape is a family of distributions.
type Shape int

// The shapes.
const (
	Exact Shape = iota
	LogNormal
	Exponential
	Modelled // as each target's model says; for plans only
)

// MaxSpread bounds [Noise.Spread].
const MaxSpread = 100

// ParseNoise reads "model", "exponential", "0", or a log-normal spread such as "20%".
func ParseNoise(text string) (Noise, error) {
	switch text {
	case "model":
		return Noise{Shape: Modelled}, nil
	case "exponential":
		return Noise{Shape: Exponential}, nil
	}
	spread, err := units.ParseFraction(text)
	if err != nil || spread > MaxSpread {
		return Noise{}, input.Errorf("%q is not model, exponential, or a spread from 0 to %d%% such as 20%%", text, 100*MaxSpread)
	}
	if spread == 0 {
		return Noise{}, nil
	}
	return Noise{LogNormal, spread}, nil
}

// luck is all that is random about one run.
type luck struct {
	factor          float64 // times the expected time
	normal, uniform float32 // for a model to draw from instead
}

func (n Noise) draw(r *rand.Rand) luck {
	switch n.Shape {
	case LogNormal:
		variance := math.Log1p(n.Spread * n.Spread)
		return luck{factor: math.Exp(math.Sqrt(variance)*r.NormFloat64() - variance/2)}
	case Exponential:
		return luck{factor: r.ExpFloat64()}
	case Modelled:
		return luck{1, float32(r.NormFloat64()), r.Float32()}
	}
	return luck{factor: 1}
}

// Each use of randomness has a stream of its own, so that adding noise leaves the arrivals as they were.
const (
	arrivalStream = iota
	choiceStream
	luckStream
	backupStream
)

func newRandom(seed, stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }
