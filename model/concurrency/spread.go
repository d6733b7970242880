package concurrency

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/datasets"
)

// spread is a distribution of times: their logs at each of scores, with straight lines between and beyond.
// A log-normal distribution is one straight line.
type spread [len(datasets.Shares)]float64

const (
	median    = 4 // its place in a spread
	tailScore = 1.6448536269514722
)

// scores are the normal scores of [datasets.Shares]. The extremes stand for one call in 10,000.
var scores = func() (s spread) {
	for i, share := range datasets.Shares {
		s[i] = scoreOf(min(max(share, 1e-4), 1-1e-4))
	}
	return s
}()

func scoreOf(share float64) float64 { return distuv.UnitNormal.Quantile(min(max(share, 1e-9), 1-1e-9)) }

// spreadOf gives times in units of some seconds.
func spreadOf(t datasets.Times, seconds float64) (s spread) {
	for i, q := range t.Quantiles() {
		s[i] = logRatio(q, seconds)
	}
	return s
}

// seenIn allows for the tails that so few calls cannot have shown, by continuing the line to the extremes.
func (s spread) seenIn(calls int) spread {
	const last = len(s) - 1
	reach := scoreOf(max(0.75, float64(calls)/float64(calls+1)))
	below, above := s[median]-s[0], s[last]-s[median]
	for i, score := range scores {
		if score > reach {
			s[i] = s[median] + above*score/reach
		} else if score < -reach {
			s[i] = s[median] + below*score/reach
		}
	}
	return s
}

// widened adds an independent error with the given standard deviation.
func (s spread) widened(doubt float64) spread {
	for i, score := range scores {
		s[i] = s[median] + math.Copysign(math.Hypot(s[i]-s[median], score*doubt), score)
	}
	return s
}

func (s spread) towards(other spread, t float64) spread {
	for i := range s {
		s[i] = lerp(s[i], other[i], t)
	}
	return s
}

func (s *spread) at(score float64) float64 { return along(&scores, s, score) }

// below returns the share of times whose log is at most the given one.
func (s *spread) below(log float64) float64 { return distuv.UnitNormal.CDF(along(s, &scores, log)) }

// along follows the line through the points (from, to).
func along(from, to *spread, x float64) float64 {
	i := 1
	for i < len(from)-1 && from[i] <= x {
		i++
	}
	if from[i] == from[i-1] {
		return math.Copysign(math.Inf(1), x-from[i])
	}
	return lerp(to[i-1], to[i], (x-from[i-1])/(from[i]-from[i-1]))
}

// pooled sums up the calls of several windows together.
func pooled(windows []datasets.Load) datasets.Times {
	if len(windows) == 1 {
		return windows[0].Latency
	}
	spreads, weights := make([]spread, len(windows)), make([]float64, len(windows))
	var total, mean float64
	lowest, highest := math.Inf(1), 0.0
	for i, w := range windows {
		spreads[i], weights[i] = spreadOf(w.Latency, 1), float64(w.Calls-w.Failed)
		total, mean = total+weights[i], mean+weights[i]*w.Latency.Mean
		lowest, highest = min(lowest, w.Latency.Min), max(highest, w.Latency.Max)
	}
	return datasets.NewTimes(mean/total, func(share float64) float64 {
		if share == 0 || share == 1 {
			return [...]float64{lowest, highest}[int(share)]
		}
		low, high := math.Log(lowest), math.Log(highest)
		for range 30 {
			middle, below := (low+high)/2, 0.0
			for i := range spreads {
				below += weights[i] * spreads[i].below(middle)
			}
			if below < share*total {
				low = middle
			} else {
				high = middle
			}
		}
		return min(max(math.Exp(high), lowest), highest)
	})
}
