package clean

import (
	"math"

	"github.com/perfkit/perfkit/internal/tuning"
)

// count is how many runs of a kind were seen among all the runs of a size, or of several.
type count struct{ hits, total int }

func (c count) share() float64 { return float64(c.hits) / float64(c.total) }

// logLikelihood is that of the count under its own share p: k ln p + (n - k) ln(1 - p).
func (c count) logLikelihood() float64 {
	if c.hits == 0 || c.hits == c.total {
		return 0
	}
	return float64(c.hits)*math.Log(c.share()) + float64(c.total-c.hits)*math.Log1p(-c.share())
}

// stretch is the sizes from one index up to, and without, another, and their counts added up.
type stretch struct {
	from, to int
	count
}

// pool cuts the sizes into stretches that each have one share. Three runs of a size say little about
// what happens one time in four, so sizes stay together unless their counts plainly disagree.
//
// It maximises the binomial likelihood, less a penalty for each cut, by optimal partitioning
// (Jackson et al., "An algorithm for optimal partitioning of data on an interval", 2005).
func pool(counts []count) []stretch {
	type cut struct {
		at       int
		before   count   // of all the sizes below
		score    float64 // of the best partition of those sizes
		previous int
	}
	cuts := []cut{{}}
	var sum count
	for i, c := range counts {
		sum = count{sum.hits + c.hits, sum.total + c.total}
		// The best partition never cuts between two sizes without a hit.
		if i+1 == len(counts) || c.hits+counts[i+1].hits > 0 {
			cuts = append(cuts, cut{at: i + 1, before: sum, score: math.Inf(-1)})
		}
	}
	between := func(a, b cut) stretch {
		return stretch{a.at, b.at, count{b.before.hits - a.before.hits, b.before.total - a.before.total}}
	}
	for end := range cuts {
		for start := range end {
			score := cuts[start].score + between(cuts[start], cuts[end]).logLikelihood() - tuning.CutPenalty
			if score > cuts[end].score {
				cuts[end].score, cuts[end].previous = score, start
			}
		}
	}
	var stretches []stretch
	for end := len(cuts) - 1; end > 0; end = cuts[end].previous {
		stretches = append([]stretch{between(cuts[cuts[end].previous], cuts[end])}, stretches...)
	}
	return stretches
}
