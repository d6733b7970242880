package clean

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
)

// The thresholds of section 4.2 of the SLATE paper.
const (
	SlateSpread = 0.10
	SlateTrend  = 2.00
)

// Slate cleans samples as the SLATE paper does, on throughputs. Within a size, the run farthest from
// the others goes until the standard deviation is at most spread times the mean; a size left with
// one run goes too. Then, from the smallest size up, a size goes if it is less than ten times the
// last one kept and the larger of their throughputs exceeds the smaller by more than trend times.
//
// A point's seconds are its work over its mean throughput. A size that was run only once is kept.
func Slate(samples []datasets.Sample, work datasets.Work, spread, trend float64) Result {
	const trendReach = 10
	groups, result := working(samples)
	var usual []moments
	for _, g := range groups {
		kept, rate := result.dropScattered(g, spread)
		if len(kept) == 0 {
			continue
		}
		point := Point{Size: g.size, Seconds: 1 / rate, Runs: len(kept)}
		if n := len(result.Points); n > 0 {
			last := result.Points[n-1]
			ratio := work.At(float64(point.Size)) / point.Seconds / (work.At(float64(last.Size)) / last.Seconds)
			if max(ratio, 1/ratio) > 1+trend && point.Size < trendReach*last.Size {
				result.drop(g.size, OffTrend, kept...)
				continue
			}
		}
		var m moments
		for _, seconds := range kept {
			m.add(seconds, math.Log(seconds*rate))
		}
		result.Points, usual = append(result.Points, point), append(usual, m)
	}
	result.poolNoise(func(i int) moments { return usual[i] })
	result.doubtColdSizes(groups)
	result.finish(groups)
	return result
}

// dropScattered applies the rule within a size, and returns the runs kept and their mean number a second.
func (r *Result) dropScattered(g group, spread float64) (kept []float64, rate float64) {
	slices.Sort(g.seconds)
	rates := make([]float64, len(g.seconds))
	for i, seconds := range g.seconds {
		rates[i] = 1 / seconds
	}
	mean, variance := stat.PopMeanVariance(rates, nil)
	scatter := variance * float64(len(rates))
	from, to := 0, len(rates)
	for to-from > 1 && scatter > spread*mean*spread*mean*float64(to-from-1) {
		// The run with the greatest mean distance to the others is the extreme one farther from the mean.
		out := to - 1
		if rates[from]-mean > mean-rates[out] {
			out, from = from, from+1
		} else {
			to--
		}
		r.drop(g.size, Scattered, g.seconds[out])
		without := mean + (mean-rates[out])/float64(to-from)
		mean, scatter = without, scatter-(rates[out]-mean)*(rates[out]-without)
	}
	if to-from == 1 && len(rates) > 1 {
		r.drop(g.size, Scattered, g.seconds[from])
		return nil, 0
	}
	return g.seconds[from:to], stat.Mean(rates[from:to], nil)
}
