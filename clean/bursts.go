package clean

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
)

// allowForBursts sets each point's Burst. A machine is slow or fast for a while, so runs that follow each other are
// alike, and a hundred of them say less than a hundred independent ones would. With a correlation ρ between runs, a
// share ρ of their variance stays in their mean (the design effect; Kish, "Survey Sampling", 1965).
func (r *Result) allowForBursts(samples []datasets.Sample) {
	const mostPairs, farthest, significant = 4096, 2, 2 // the last two in standard deviations
	if len(samples) < 4*len(r.Points) {
		return // a size's own mean takes up most of what so few runs share
	}
	// offset is a run's distance from its point. Each size weighs the same, however many runs it has.
	offset := func(s *datasets.Sample) (deviations, weight float64) {
		at, found := r.find(s.Size)
		if !found || !isTimed(s) || Wait(*s) > 0 || r.Points[at].Runs < 3 || r.Points[at].Noise == 0 {
			return 0, 0
		}
		p := &r.Points[at]
		return min(max((s.Seconds/p.Seconds-1)/math.Sqrt(p.Variance()), -farthest), farthest), 1 / float64(p.Runs)
	}
	var earlier, later, weights []float64
	var sum, squares float64
	for i := 1; i < len(samples); i += 1 + len(samples)/mostPairs {
		a, u := offset(&samples[i-1])
		b, v := offset(&samples[i])
		if w := math.Sqrt(u * v); w > 0 {
			earlier, later, weights = append(earlier, a), append(later, b), append(weights, w)
			sum, squares = sum+w, squares+w*w
		}
	}
	floats.Scale(float64(len(weights))/sum, weights) // gonum takes weights for counts
	if correlation := stat.Correlation(earlier, later, weights); correlation > significant*math.Sqrt(squares)/sum {
		for i, p := range r.Points {
			r.Points[i].Burst = math.Sqrt(correlation * p.Variance() * (1 - 1/float64(p.Runs)))
		}
	}
}
