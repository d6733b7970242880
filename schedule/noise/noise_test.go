package noise_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/schedule/noise"
)

func TestEachShapeHasItsMoments(t *testing.T) {
	t.Parallel()
	for d, skewness := range map[noise.Distribution]float64{
		{Shape: noise.LogNormal, Spread: 0.3}: 3*0.3 + 0.3*0.3*0.3,
		{Shape: noise.Gamma, Spread: 0.3}:     2 * 0.3,
		{Shape: noise.Exponential, Spread: 1}: 2,
	} {
		random, draws := rand.New(rand.NewPCG(1, 1)), make([]float64, 200_000)
		for i := range draws {
			draws[i] = d.Draw(random)
		}
		mean, deviation := stat.MeanStdDev(draws, nil)
		skew := stat.Skew(draws, nil)
		if math.Abs(mean-1) > 0.01 || math.Abs(deviation/d.Spread-1) > 0.01 || math.Abs(skew/skewness-1) > 0.05 {
			t.Errorf("%+v: mean %g, standard deviation %g, skewness %g", d, mean, deviation, skew)
		}
	}
}

func ExampleParse() {
	for _, text := range []string{"20%", "exponential", "0", "10100%", "loud"} {
		if d, err := noise.Parse(text); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(d.Spread)
		}
	}
	// Output:
	// 0.2
	// 1
	// 0
	// a standard deviation of 101 times the mean is outside 0 to 100
	// noise is model, exponential or a spread: "loud" is not a share such as 3% or 0.03
}
