package surface

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/tuning"
)

// Sum is (Σ term^Sharpness)^(1/Sharpness). With a sharpness of 1 costs add up; with 4 the largest nearly hides
// the others, as in a roofline.
type Sum struct {
	Weight    float64 `json:"weight"` // in its trend
	Sharpness float64 `json:"sharpness"`
	Terms     []Term  `json:"terms"`
}

func (s *Sum) logAt(at *place) float64 {
	var logs [mostTerms]float64
	largest := math.Inf(-1)
	for i := range s.Terms {
		logs[i] = s.Terms[i].logAt(at)
		if logs[i] > largest {
			largest = logs[i]
		}
	}
	var sum float64
	for _, log := range logs[:len(s.Terms)] {
		if below := s.Sharpness * (log - largest); below == 0 {
			sum++
		} else if below > -20 {
			sum += math.Exp(below)
		}
	}
	return largest + math.Log(sum)/s.Sharpness
}

// Trend is a weighted geometric mean of sums.
type Trend []Sum

// at returns the mean of the sums' logs, and their variance.
func (t Trend) at(at *place) (mean, variance float64) {
	for i := range t {
		log := t[i].logAt(at)
		mean, variance = mean+t[i].Weight*log, variance+t[i].Weight*log*log
	}
	return mean, max(0, variance-mean*mean)
}

// candidate is a fitted sum, and how well it did.
type candidate struct {
	Sum
	score   float64   // the Bayesian information criterion
	miss    float64   // the mean absolute log error
	columns []int     // of its terms, in the catalogue
	shares  []float64 // the most that each term supplies of any site
}

// newTrend averages the best candidates. Their likelihoods are tempered, since residuals are not independent.
func newTrend(candidates []candidate) (t Trend) {
	const most, lightest = 8, 0.1
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
	var total float64
	for _, c := range candidates[:min(len(candidates), most)] {
		c.Weight = math.Exp((candidates[0].score - c.score) / tuning.SurfaceTemper)
		if c.Weight >= lightest {
			t, total = append(t, c.Sum), total+c.Weight
		}
	}
	for i := range t {
		t[i].Weight /= total
	}
	return t
}

// terms returns the mean number of terms in a sum.
func (t Trend) terms() (count float64) {
	for _, s := range t {
		count += s.Weight * float64(len(s.Terms))
	}
	return count
}
