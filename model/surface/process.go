package surface

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/perfkit/perfkit/datasets"
)

// features is where a process sees a point: the log of each parameter and then that of a trend, less their centres.
type features [datasets.MaxParams + 1]float64

// Kernel is a Matérn 3/2 covariance with a length for each feature, plus that of a plane, plus what is particular to
// one point (Rasmussen and Williams, "Gaussian Processes for Machine Learning", 2006, chapters 2, 4 and 5).
type Kernel struct {
	Lengths []float64 `json:"lengths"`
	Signal  float64   `json:"signal"` // the standard deviations of the smooth part,
	Jitter  float64   `json:"jitter"` // of the particular part,
	Level   float64   `json:"level"`  // of the plane at the centre,
	Slope   float64   `json:"slope"`  // and of its slope along each feature
}

// Row is what a process has seen at one site, or on average over Count sites near each other.
type Row struct {
	Value float64
	Noise float64 // the variance of its measurement
	Count float64
	// Surprise is its miss when left out, over the mean miss that the process expects. Only a first part has it.
	Surprise float64
	At       features
}

// Process is a Gaussian process, with a mean of 0, that has seen some rows.
type Process struct {
	Kernel
	Rows []Row `json:"rows"`

	scaled  []features // the rows' places in lengths
	factor  []float64  // the lower Cholesky factor of their covariance K
	weights []float64  // K⁻¹y
}

func (k *Kernel) scale(f *features) (s features) {
	for i, length := range k.Lengths {
		s[i] = f[i] * math.Sqrt(3) / length
	}
	return s
}

// covariance takes two places, as they are and in lengths. It also returns the two parts of the smooth covariance
// that gradients need.
func (k *Kernel) covariance(a, b, scaledA, scaledB *features) (total, smooth, decay float64) {
	var squares, product float64
	for i := range min(len(k.Lengths), len(a)) {
		squares, product = squares+square(scaledA[i]-scaledB[i]), product+a[i]*b[i]
	}
	r := math.Sqrt(squares)
	decay = square(k.Signal) * math.Exp(-r)
	smooth = decay * (1 + r)
	return smooth + square(k.Level) + square(k.Slope)*product, smooth, decay
}

// condition works out the weights. If parts is not nil, it gets the smooth covariances below its diagonal and their
// decays above.
func (p *Process) condition(parts []float64) error {
	const ridge = 1e-11 // keeps rounding from making K indefinite
	n := len(p.Rows)
	if len(p.weights) != n {
		p.scaled, p.factor, p.weights = make([]features, n), make([]float64, n*n), make([]float64, n)
	}
	for i := range p.Rows {
		row := &p.Rows[i]
		p.scaled[i], p.weights[i] = p.scale(&row.At), row.Value
		for j := range i + 1 {
			total, smooth, decay := p.covariance(&row.At, &p.Rows[j].At, &p.scaled[i], &p.scaled[j])
			p.factor[i*n+j] = total
			if parts != nil {
				parts[j*n+i], parts[i*n+j] = decay, smooth
			}
		}
		p.factor[i*n+i] += square(p.Jitter)/row.Count + row.Noise + ridge*p.factor[i*n+i]
	}
	lower, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: n, Data: p.factor})
	if !ok {
		return errors.New("its covariance is not positive definite")
	}
	p.forward(p.weights)
	blas64.Trsv(blas.Trans, lower, blas64.Vector{N: n, Inc: 1, Data: p.weights})
	return nil
}

// forward divides a vector by the factor. It is twice as fast as Trsv, which uses no vector instructions.
func (p *Process) forward(v []float64) {
	for i, n := 0, len(v); i < n; i++ {
		v[i] = (v[i] - floats.Dot(p.factor[i*n:i*n+i], v[:i])) / p.factor[i*n+i]
	}
}

// precision returns K⁻¹, of which only the lower half is set. It uses room if that is large enough.
func (p *Process) precision(room []float64) []float64 {
	n := len(p.Rows)
	inverse := slices.Grow(room[:0], n*n)[:n*n]
	copy(inverse, p.factor)
	lapack64.Potri(blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: n, Stride: n, Data: inverse})
	return inverse
}

// room is two numbers for each row, for a prediction to work in.
type room [2][mostRows]float64

// covariances is [Kernel.covariance] between a place and each row, in loops that call nothing.
func (p *Process) covariances(f, scaled *features, room *room) []float64 {
	distances, k, used := room[0][:len(p.Rows)], room[1][:len(p.Rows)], min(len(p.Lengths), len(f))
	for row := range distances {
		var squares float64
		for i, other := range p.scaled[row][:used] {
			squares += square(scaled[i] - other)
		}
		distances[row] = math.Sqrt(squares)
	}
	copy(k, distances)
	decayAll(k)
	signal, level, slope := square(p.Signal), square(p.Level), square(p.Slope)
	for row, r := range distances {
		var product float64
		for i, other := range p.Rows[row].At[:used] {
			product += f[i] * other
		}
		k[row] = signal*k[row]*(1+r) + level + slope*product
	}
	return k
}

// at returns the mean at a place and, if asked, the variance of a new point there.
func (p *Process) at(f *features, room *room, withVariance bool) (mean, variance float64) {
	s := p.scale(f)
	k := p.covariances(f, &s, room)
	mean = floats.Dot(k, p.weights)
	if !withVariance {
		return mean, 0
	}
	p.forward(k)
	prior, _, _ := p.covariance(f, f, &s, &s)
	return mean, max(0, prior-floats.Dot(k, k)) + square(p.Jitter)
}

// settle makes each row that the others miss by far count for less, as a heavy-tailed likelihood would. It returns the
// miss of each row when it is left out, and the standard deviation of that.
func (p *Process) settle(odd float64) (misses, deviations []float64, err error) {
	if err := p.condition(nil); err != nil {
		return nil, nil, err
	}
	n, inverse := len(p.Rows), p.precision(nil)
	p.Rows = slices.Clone(p.Rows)
	for i, w := range p.weights {
		precision := inverse[i*n+i]
		p.Rows[i].Noise = stored(p.Rows[i].Noise + max(0, w*w/precision-odd)/precision)
		misses, deviations = append(misses, w/precision), append(deviations, 1/math.Sqrt(precision))
	}
	return misses, deviations, p.condition(nil)
}
