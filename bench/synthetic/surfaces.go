package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/datasets"
)

// Surface is a function of several parameters whose true times are known.
type Surface struct {
	Name           string
	Params         datasets.Params
	Seconds        func(p datasets.Point) float64
	Fails          func(p datasets.Point) bool // runs out of memory; nil for never
	TimeoutSeconds float64                     // 0 for none
}

// Status returns how a call without noise ends.
func (s Surface) Status(p datasets.Point) datasets.Status {
	switch {
	case s.Fails != nil && s.Fails(p):
		return datasets.OutOfMemory
	case s.TimeoutSeconds > 0 && s.Seconds(p) > s.TimeoutSeconds:
		return datasets.Timeout
	}
	return datasets.OK
}

// Call makes one run with log-normal noise, and returns it with the wall time that it took.
func (s Surface) Call(p datasets.Point, noise float64, random *rand.Rand) (sample datasets.Sample, wall float64) {
	const overhead, untilOutOfMemory = 1e-3, 0.1 // seconds
	seconds := s.Seconds(p) * math.Exp(noise*random.NormFloat64()-noise*noise/2)
	sample = datasets.Sample{At: &p, Seconds: seconds}
	switch {
	case s.Status(p) == datasets.OutOfMemory:
		sample.Status, sample.Seconds, seconds = datasets.OutOfMemory, 0, untilOutOfMemory
	case s.TimeoutSeconds > 0 && seconds > s.TimeoutSeconds:
		sample.Status, sample.Seconds, seconds = datasets.Timeout, 0, s.TimeoutSeconds
	}
	sample.Detail = &datasets.Detail{WallSeconds: seconds}
	return sample, seconds + overhead
}

// Curve calls the function some times at each of some points: its box's corners, and others that fill it.
func (s Surface) Curve(target string, points, runs int, noise float64, seed uint64) datasets.Curve {
	curve := datasets.Curve{Function: s.Name, Target: target, Setup: datasets.Setup{Params: s.Params}}
	random, box := rand.New(rand.NewPCG(seed, 5)), s.Params.Box()
	for _, p := range append(box.Corners(), box.Fill(points)...)[:points] {
		for range runs {
			sample, _ := s.Call(p, noise, random)
			curve.Samples = append(curve.Samples, sample)
		}
	}
	return curve
}

// surfaceShapes give the work at a point, from its values over their largest. It is 1 or so at the costliest corner.
var surfaceShapes = []struct {
	name string
	work func(x []float64, p datasets.Point) float64
}{
	{"product", func(x []float64, _ datasets.Point) float64 { return product(x) }},
	{"attention", func(x []float64, _ datasets.Point) float64 { return product(x)*x[1] + 0.2*x[0]*x[1] }},
	{"roofline", func(x []float64, _ datasets.Point) float64 {
		return max(product(x), 0.05*(x[0]*x[1]+x[0]*x[len(x)-1]))
	}},
	{"threads", func(x []float64, p datasets.Point) float64 {
		return product(x[1:]) * (0.05 + 1/math.Pow(float64(p[0]), 0.8))
	}},
	{"cache", func(x []float64, _ datasets.Point) float64 {
		fits := 0.01 / (x[0] * x[1])
		return product(x) * (0.4 + 0.6/(1+fits*fits*fits))
	}},
	{"tiles", func(x []float64, p datasets.Point) float64 {
		return product(x) * math.Ceil(float64(p[0])/32) * 32 / float64(p[0])
	}},
	{"kernels", func(x []float64, p datasets.Point) float64 {
		kernel := math.Floor(math.Log2(float64(p[0]))/2)*7 + math.Floor(math.Log2(float64(p[1]))/2)*3
		return product(x) * (1 + 0.15*math.Sin(kernel*kernel))
	}},
}

func product(x []float64) float64 {
	all := 1.0
	for _, value := range x {
		all *= value
	}
	return all
}

// Surfaces returns functions of two, three and four parameters in turn, of several shapes that real ones have.
// Their slowest calls take about 10 s, and their quickest 1 ms.
func Surfaces(count int, seed uint64) (surfaces []Surface) {
	random := rand.New(rand.NewPCG(seed, 4))
	for i := range count {
		shape, params := surfaceShapes[i%len(surfaceShapes)], make(datasets.Params, 2+i%3)
		for j := range params {
			span := math.Exp((9 + 5*random.Float64()) / float64(len(params)))
			low := int64(1) << random.IntN(4)
			params[j] = datasets.Param{Name: string(rune('a' + j)), Min: low, Max: int64(float64(low) * span)}
		}
		surfaces = append(surfaces, Surface{Name: fmt.Sprintf("%s-%d", shape.name, i), Params: params,
			Seconds: func(p datasets.Point) float64 {
				x := make([]float64, len(params))
				for j := range x {
					x[j] = float64(p[j]) / float64(params[j].Max)
				}
				return 1e-3 + 10*shape.work(x, p)
			}})
	}
	return surfaces
}

// OutOfMemory returns the surface with a wall: it fails where a sum of two products is above a share of its highest.
func (s Surface) OutOfMemory(share float64) Surface {
	top, last := s.Params.Box().Max, len(s.Params)-1
	x := func(p datasets.Point, i int) float64 { return float64(p[i]) / float64(top[i]) }
	s.Fails = func(p datasets.Point) bool { return 0.8*x(p, 0)*x(p, 1)+0.2*x(p, 1)*x(p, last) > share }
	return s
}
