package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/tuning"
)

// nnls finds the c ≥ 0 that minimises Σ weight_i (Σ_j c_j column_ji − target_i)², by the active-set method of Lawson
// and Hanson ("Solving Least Squares Problems", 1974). Each solve starts from the last one's answer, which is near.
type nnls struct {
	columns [][]float64
	members []int // the columns that may be used
	most    int   // how many of them at once; at most mostTerms

	active       []int
	coefficients []float64 // of the active columns
	fitted       []float64

	// The normal equations of the active columns, which are few.
	gram    [mostTerms][mostTerms]float64
	moments [mostTerms]float64
	scratch []float64
}

const mostTerms = 12

func (s *nnls) solve(target, weights []float64) {
	for k := range s.active {
		s.enter(k, target, weights)
	}
	for round := 0; ; round++ {
		s.descend()
		clear(s.fitted)
		for k, j := range s.active {
			floats.AddScaled(s.fitted, s.coefficients[k], s.columns[j])
		}
		residuals := floats.SubTo(s.scratch, target, s.fitted)
		var loss float64
		for i, r := range residuals {
			residuals[i], loss = r*weights[i], loss+r*r*weights[i]
		}
		// Columns have about unit length, so one with a smaller gradient would hardly lower the loss.
		best, steepest := -1, max(tuning.SurfaceGradient*math.Sqrt(loss), 1e-9)
		for _, j := range s.members {
			if gradient := floats.Dot(s.columns[j], residuals); gradient > steepest {
				best, steepest = j, gradient
			}
		}
		if best < 0 || round == 3*mostTerms || len(s.active) == s.most || slices.Contains(s.active, best) {
			return
		}
		s.active, s.coefficients = append(s.active, best), append(s.coefficients, 0)
		s.enter(len(s.active)-1, target, weights)
	}
}

// enter fills in the equation of the kth active column.
func (s *nnls) enter(k int, target, weights []float64) {
	weighted := floats.MulTo(s.scratch, s.columns[s.active[k]], weights)
	s.moments[k] = floats.Dot(weighted, target)
	for other, j := range s.active[:k+1] {
		s.gram[k][other] = floats.Dot(weighted, s.columns[j])
		s.gram[other][k] = s.gram[k][other]
	}
}

// descend moves towards the unconstrained answer, and drops each column whose coefficient reaches 0 on the way.
func (s *nnls) descend() {
	for len(s.active) > 0 {
		free := s.unconstrained()
		step, blocking := 1.0, -1
		for k, c := range s.coefficients {
			if free[k] <= 0 && c <= step*(c-free[k]) {
				step, blocking = c/max(c-free[k], math.SmallestNonzeroFloat64), k
			}
		}
		for k := range s.coefficients {
			s.coefficients[k] += step * (free[k] - s.coefficients[k])
		}
		if blocking < 0 {
			return
		}
		last := len(s.active) - 1
		s.active[blocking], s.coefficients[blocking] = s.active[last], s.coefficients[last]
		s.gram[blocking], s.moments[blocking] = s.gram[last], s.moments[last]
		for k := range last {
			s.gram[k][blocking] = s.gram[k][last]
		}
		s.active, s.coefficients = s.active[:last], s.coefficients[:last]
	}
}

// unconstrained solves the normal equations by elimination. A slight ridge keeps columns that coincide apart.
func (s *nnls) unconstrained() [mostTerms]float64 {
	const ridge = 1e-12
	n, a, x := len(s.active), s.gram, s.moments
	for k := range n {
		a[k][k] = max(a[k][k], 0) + ridge*s.gram[k][k]
		for i := k + 1; i < n; i++ {
			share := a[k][i] / a[k][k]
			for j := i; j < n; j++ {
				a[i][j] -= share * a[k][j]
			}
			x[i] -= share * x[k]
		}
	}
	for k := n - 1; k >= 0; k-- {
		for j := k + 1; j < n; j++ {
			x[k] -= a[k][j] * x[j]
		}
		x[k] /= a[k][k]
	}
	return x
}
