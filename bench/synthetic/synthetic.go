// Package synthetic makes curves whose true times are known, for tests and benchmarks.
package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// Sizes returns up to count distinct sizes from lowest to highest, evenly spaced on a log scale.
func Sizes(lowest, highest int64, count int) []int64 {
	sizes := make([]int64, count)
	for i := range sizes {
		share := float64(i) / float64(max(1, count-1))
		sizes[i] = int64(math.Round(float64(lowest) * math.Pow(float64(highest)/float64(lowest), share)))
	}
	return slices.Compact(sizes)
}

// Measure returns a curve of function f on target t, with the given number of runs at each size.
func Measure(sizes []int64, runs int, seconds func(n float64) float64) datasets.Curve {
	curve := datasets.Curve{Function: "f", Target: "t"}
	for _, size := range sizes {
		for range runs {
			curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Seconds: seconds(float64(size))})
		}
	}
	return curve
}

// Noisy returns seconds times log-normal noise with the given standard deviation and a mean of 1.
func Noisy(random *rand.Rand, noise float64, seconds func(n float64) float64) func(n float64) float64 {
	return func(n float64) float64 { return seconds(n) * math.Exp(noise*random.NormFloat64()-noise*noise/2) }
}

// shapes give the factor on overhead + work at size n, where edge is a size that marks the shape.
var shapes = []struct {
	name   string
	factor func(n, edge float64) float64
}{
	{"plain", func(_, _ float64) float64 { return 1 }},
	{"logarithm", func(n, _ float64) float64 { return math.Log2(n + 16) }},
	{"cache", func(n, edge float64) float64 { return 1 + 1/(1+edge*edge*edge/(n*n*n)) }},
	{"cliff", func(n, edge float64) float64 { return 2 + math.Copysign(1, n-edge) }},
	{"higher-power", func(n, edge float64) float64 { return 1 + n/edge/8 }},
	{"threads", func(n, edge float64) float64 { return 1 + 3/(1+n*n/edge/edge) }},
	{"tiles", func(n, edge float64) float64 {
		tile := math.Exp2(math.Floor(math.Log2(edge)) - 2)
		return math.Ceil(n/tile) * tile / max(n, tile)
	}},
	{"alignment", func(n, _ float64) float64 { return 1 + 0.6*min(1, math.Mod(n, 16)) }},
}

// Corpus returns densely measured curves of several shapes that real ones have, each of its own function.
func Corpus(count int, seed uint64) []datasets.Curve {
	const step, sizeCount = 8, 120
	random := rand.New(rand.NewPCG(seed, 0))
	curves := make([]datasets.Curve, count)
	for i := range curves {
		shape, power := shapes[i%len(shapes)], float64(1+random.IntN(2))
		span := math.Exp(7 + 5*random.Float64())
		knee, edge := step*math.Pow(span, 0.5*random.Float64()), step*math.Pow(span, 0.5+0.35*random.Float64())
		sizes := Sizes(1, int64(span), sizeCount)
		for i := range sizes {
			sizes[i] *= step
		}
		curves[i] = Measure(sizes, 1, Noisy(random, 0.02, func(n float64) float64 {
			return 1e-5 * (1 + math.Pow(n/knee, power)*shape.factor(n, edge))
		}))
		curves[i].Function = fmt.Sprintf("%s-%d", shape.name, i)
	}
	return curves
}
