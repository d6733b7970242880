package model

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// SlateSaturation is the change of throughput that ends the saturated region, in section 4.2 of the SLATE paper.
const SlateSaturation = 0.05

// plateau averages throughputs from the last backwards until one is off the average by more
// than tolerance. It returns the first index averaged, and the average.
func plateau(throughputs []float64, tolerance float64) (first int, level float64) {
	first, level = len(throughputs)-1, throughputs[len(throughputs)-1]
	for first > 0 && math.Abs(throughputs[first-1]/level-1) <= tolerance {
		first--
		level += (throughputs[first] - level) / float64(len(throughputs)-first)
	}
	return first, level
}

// ramp is the paper's view of a curve: throughput up to and including the first saturated
// size, as shares of that size and of the saturated throughput.
type ramp struct {
	work        datasets.Work
	sizes       []float64
	throughputs []float64
	weights     []float64 // of squared residuals
	size, level float64   // the units of the above
	largest     float64   // size measured
	saturated   int       // how many points
}

func newRamp(points []clean.Point, work datasets.Work, tolerance float64) *ramp {
	r := &ramp{work: work, sizes: make([]float64, len(points)), throughputs: make([]float64, len(points))}
	for i, p := range points {
		r.sizes[i], r.throughputs[i] = float64(p.Size), work.At(float64(p.Size))/p.Seconds
	}
	first, level := plateau(r.throughputs, tolerance)
	r.size, r.level, r.largest, r.saturated = r.sizes[first], level, r.sizes[len(points)-1], len(points)-first
	r.sizes, r.throughputs, r.weights = r.sizes[:first+1], r.throughputs[:first+1], slices.Repeat([]float64{1}, first+1)
	floats.Scale(1/r.size, r.sizes)
	floats.Scale(1/level, r.throughputs)
	return r
}

// rampFit is a pre-saturation function in the ramp's units: offset + scale × log(polynomial), or e^polynomial.
type rampFit struct {
	family        Family
	offset, scale float64
	polynomial    []float64 // from the constant term up
	loss          float64
}

func (f rampFit) at(size float64) float64 {
	var p float64
	for _, c := range slices.Backward(f.polynomial) {
		p = p*size + c
	}
	if f.family == DecayingExponential {
		return math.Exp(p)
	}
	return f.offset + f.scale*math.Log(max(p, math.SmallestNonzeroFloat64))
}

func (f rampFit) parameters() int {
	if f.family == SaturatingLog {
		return len(f.polynomial) + 1
	}
	return len(f.polynomial)
}

func (r *ramp) scored(f rampFit) rampFit {
	for i, size := range r.sizes {
		f.loss += r.weights[i] * square(f.at(size)-r.throughputs[i])
	}
	if math.IsNaN(f.loss) {
		f.loss = math.Inf(1)
	}
	return f
}

// logFit fits c1·log(c2 + c3·x + c4·x²). shape gives the log of c3/c2 and then c4/c3; the rest is linear.
func (r *ramp) logFit(shape []float64) rampFit {
	f := rampFit{family: SaturatingLog, scale: 1, polynomial: []float64{1, math.Exp(shape[0])}}
	for _, ratio := range shape[1:] {
		f.polynomial = append(f.polynomial, ratio*f.polynomial[1])
	}
	logs := make([]float64, len(r.sizes))
	for i, size := range r.sizes {
		logs[i] = f.at(size)
	}
	f.offset, f.scale = stat.LinearRegression(logs, r.throughputs, r.weights, false)
	return r.scored(f)
}

// logStart returns the best log of c3/c2 on a coarse grid, and its loss.
func (r *ramp) logStart() (start, loss float64) {
	const steps = 6
	loss = math.Inf(1)
	for i := range steps {
		shape := lerp(-1, 2-math.Log(r.sizes[0]), float64(i)/(steps-1))
		if f := r.logFit([]float64{shape}); f.loss < loss {
			start, loss = shape, f.loss
		}
	}
	return start, loss
}

func (r *ramp) bestLog(start float64, degree int) rampFit {
	shape := append([]float64{start}, make([]float64, degree-1)...)
	return r.logFit(minimize(func(x []float64) float64 { return r.logFit(x).loss }, shape, 0.3))
}

func (r *ramp) exponential(polynomial []float64) rampFit {
	return r.scored(rampFit{family: DecayingExponential, polynomial: polynomial})
}

// exponentialStart fits e^(c1 + c2·x + …) by linear least squares on the log of the throughput.
func (r *ramp) exponentialStart(degree int) rampFit {
	a, b := mat.NewDense(len(r.sizes), degree+1, nil), mat.NewVecDense(len(r.sizes), nil)
	for i, size := range r.sizes {
		term := math.Sqrt(r.weights[i]) * r.throughputs[i]
		b.SetVec(i, term*math.Log(r.throughputs[i]))
		for power := range degree + 1 {
			a.Set(i, power, term)
			term *= size
		}
	}
	polynomial := make([]float64, degree+1)
	_ = mat.NewVecDense(degree+1, polynomial).SolveVec(a, b) // a poorly conditioned answer just loses
	return r.exponential(polynomial)
}

// crossing returns the size nearest the first saturated one at which f meets the saturated throughput, or that
// size if there is none.
func (r *ramp) crossing(f rampFit) float64 {
	const steps = 100
	isAbove := func(x float64) bool { return f.at(math.Exp(x)) > 1 }
	start, from, to := isAbove(0), math.Log(r.sizes[0]), math.Log(r.largest/r.size)
	step := max(-from, to) / steps
	for i := 1.0; i <= steps; i++ {
		for _, x := range []float64{max(from, -i*step), min(to, i*step)} {
			if isAbove(x) != start {
				return r.size * math.Exp(x*bisect(0, 1, func(share float64) bool { return isAbove(share*x) == start }))
			}
		}
	}
	return r.size
}

// formula joins f to the saturated throughput. Throughput is held within the range
// measured, since the log family goes negative below it. It also returns where they join.
func (r *ramp) formula(f rampFit) (formula, float64) {
	saturation := r.crossing(f)
	lowest, highest := min(1, slices.Min(r.throughputs)), max(1, slices.Max(r.throughputs))
	seconds := func(size int64) float64 {
		n, share := float64(size), 1.0
		if n <= saturation {
			share = min(max(f.at(n/r.size), lowest), highest)
		}
		return r.work.At(n) / (share * r.level)
	}
	text := func() string {
		return fmt.Sprintf("throughput = %s up to %s, then %s/s", r.text(f), units.Amount(saturation), units.Amount(r.level))
	}
	return formula{family: f.family, parameters: f.parameters() + 1, seconds: seconds, text: text}, saturation
}

// text writes f in the function's own units.
func (r *ramp) text(f rampFit) string {
	var polynomial strings.Builder
	for power, c := range f.polynomial {
		c /= math.Pow(r.size, float64(power))
		if power == 0 && f.family == DecayingExponential {
			c += math.Log(r.level)
		}
		polynomial.WriteString([]string{"", " + ", " + "}[power] + number(c) + []string{"", " n", " n^2"}[power])
	}
	text := "exp(" + polynomial.String() + ")"
	if f.family == SaturatingLog {
		text = fmt.Sprintf("%s + %s log(%s)", number(f.offset*r.level), number(f.scale*r.level), &polynomial)
	}
	return strings.ReplaceAll(text, "+ -", "- ")
}

// paperFormulas fits the paper's families to relative residuals, for a curve that plainly saturates.
func paperFormulas(s *series, bar float64) []formula {
	const fewestRising, fewestSaturated, promisingLog = 5, 3, 2.5
	r := newRamp(s.points, s.setup.Work, max(SlateSaturation, 2*s.pointNoise()))
	if len(r.sizes) < fewestRising || r.saturated < fewestSaturated {
		return nil
	}
	for i, throughput := range r.throughputs {
		r.weights[i] = 1 / square(throughput)
	}
	allowed := square(bar) * float64(len(s.points))
	fits := []rampFit{r.exponentialStart(2)}
	if start, loss := r.logStart(); loss < square(promisingLog)*max(allowed, square(s.scale)) {
		fits = append(fits, r.bestLog(start, 1))
	}
	var formulas []formula
	for _, fit := range fits {
		if fit.loss < allowed {
			f, _ := r.formula(fit)
			formulas = append(formulas, f)
		}
	}
	return formulas
}
