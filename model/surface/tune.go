package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/perfkit/perfkit/internal/tuning"
)

// logs returns the logs of what is tuned in a kernel: its lengths, its signal and its jitter.
func (k Kernel) logs() []float64 {
	logs := append(slices.Clone(k.Lengths), k.Signal, k.Jitter)
	for i, value := range logs {
		logs[i] = math.Log(value)
	}
	return logs
}

func (k Kernel) withLogs(logs []float64) Kernel {
	values, d := make([]float64, len(logs)), len(k.Lengths)
	for i, log := range logs {
		values[i] = stored(math.Exp(log))
	}
	k.Lengths, k.Signal, k.Jitter = values[:d:d], values[d], values[d+1]
	return k
}

// tune returns the most probable kernel for some rows, under log-normal priors about the given one.
func (k Kernel) tune(rows []Row) Kernel {
	const evaluations, flat, farthest = 10, 0.3, 6 // more evaluations gain nothing
	n, prior := len(rows), k.logs()
	p, parts, inverse := Process{Rows: rows}, make([]float64, n*n), make([]float64, n*n)
	best, lowest := k, math.Inf(1)
	problem := optimize.Problem{
		Func: func(x []float64) float64 { // the negative log posterior
			p.Kernel = k.withLogs(floats.AddTo(make([]float64, len(x)), prior, x))
			if floats.Norm(x, math.Inf(1)) > farthest || p.condition(parts) != nil {
				return math.MaxFloat64
			}
			loss := floats.Dot(x, x) / 2
			for i, row := range rows {
				loss += p.weights[i]*row.Value/2 + math.Log(p.factor[i*n+i])
			}
			if loss < lowest {
				best, lowest = p.Kernel, loss
			}
			return loss
		},
		// A backtracking search asks for a gradient only where it has just asked for the loss.
		Grad: func(gradient, x []float64) {
			copy(gradient, x)
			p.addGradient(gradient, parts, p.precision(inverse))
		},
	}
	settings := &optimize.Settings{FuncEvaluations: evaluations, GradientThreshold: flat}
	// However the search ends, the best kernel so far serves.
	_, _ = optimize.Minimize(problem, make([]float64, len(prior)), settings,
		&optimize.LBFGS{Linesearcher: &optimize.Backtracking{}})
	return best
}

// addGradient adds that of the negative log likelihood, ½ tr((K⁻¹ − wwᵀ) ∂K), by a kernel's logs.
func (p *Process) addGradient(gradient, parts, inverse []float64) {
	n, d := len(p.Rows), len(p.Lengths)
	var signal, jitter float64
	var lengths features
	for i, wi := range p.weights {
		own := inverse[i*n+i] - wi*wi
		signal, jitter = signal+own*square(p.Signal), jitter+own*square(p.Jitter)/p.Rows[i].Count
		a := &p.scaled[i]
		for j, wj := range p.weights[:i] {
			w, b := inverse[i*n+j]-wi*wj, &p.scaled[j]
			signal += 2 * w * parts[i*n+j]
			w *= parts[j*n+i]
			for f := range min(d, len(a)) {
				lengths[f] += w * square(a[f]-b[f])
			}
		}
	}
	floats.Add(gradient, append(lengths[:d:d], signal, jitter))
}

// poolKernels draws the shape of each target's kernel towards the mean shape. Each keeps its own signal.
func poolKernels(kernels []*Kernel) {
	shapes, mean := make([][]float64, len(kernels)), make([]float64, len(kernels[0].Lengths)+2)
	signal, jitter := len(mean)-2, len(mean)-1
	for i, k := range kernels {
		shapes[i] = k.logs()
		shapes[i][jitter] -= shapes[i][signal]
		floats.AddScaled(mean, 1/float64(len(kernels)), shapes[i])
	}
	for i, shape := range shapes {
		mean[signal] = shape[signal]
		floats.Scale(1-tuning.KernelPooling, shape)
		floats.AddScaled(shape, tuning.KernelPooling, mean)
		shape[jitter] += shape[signal]
		*kernels[i] = kernels[i].withLogs(shape)
	}
}
