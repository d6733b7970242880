package compare

import (
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/model"
)

// failures returns the ranges in which one side fails and the other works.
func failures(kind Kind, failing, working *model.Model) []Change {
	var changes []Change
	for _, limit := range failing.Limits {
		if limit.Unconfirmed && working.Failures != nil {
			continue // the other side fails by chance too
		}
		// Between a size that worked and one that failed nothing is known, so only measured failures
		// count, and all sizes past them where no size worked.
		from, to := limit.FirstFailed, limit.LastFailed
		if limit.Max >= failing.MaxSize {
			to = limit.Max
		}
		sizes := []int64{limit.FirstFailed, limit.LastFailed}
		for _, p := range working.Points {
			sizes = append(sizes, p.Size)
		}
		sizes = slices.DeleteFunc(sizes, func(size int64) bool { return size < from || size > to || !covers(working, size) })
		if len(sizes) > 0 {
			changes = append(changes, Change{Kind: kind, Range: Range{Min: slices.Min(sizes), Max: slices.Max(sizes)},
				Reason: limit.String()})
		}
	}
	return changes
}

// higherRates returns the ranges in which one side fails more often than the other. Given the failures of
// both, the count on one side is binomial if the rates are equal (Przyborowski and Wilenski, 1940).
// A function that never failed and now does needs no such test.
func higherRates(kind Kind, higher, lower *model.Model, curves int) []Change {
	var changes []Change
	for _, f := range higher.Failures {
		other := failuresOver(lower, f.Min, f.Max)
		if reason := higherRate(kind, f, other, curves*len(higher.Failures), lower.Failures == nil); reason != "" {
			changes = append(changes, Change{Kind: kind, Range: Range{Min: f.Min, Max: f.Max}, Reason: reason})
		}
	}
	return changes
}

// higherRate says how one count, among so many that are tested, has more failures than another, or is empty.
func higherRate(kind Kind, higher, lower clean.Failures, tests int, neverFailed bool) string {
	if lower.Calls == 0 || higher.Rate() <= lower.Rate() {
		return ""
	}
	split := distuv.Binomial{N: float64(higher.Failed + lower.Failed),
		P: float64(higher.Calls) / float64(higher.Calls+lower.Calls)}
	confidence := 1 - float64(tests)*split.Survival(float64(higher.Failed-1))
	switch {
	case confidence < leastConfidence && (kind != FailsMore || !neverFailed):
		return ""
	case kind == FailsLess:
		return ratesText(lower, higher)
	}
	return ratesText(higher, lower)
}

// failuresOver adds up a model's counts wherever they overlap a range of sizes.
func failuresOver(m *model.Model, from, to int64) (sum clean.Failures) {
	for _, f := range m.Failures {
		if f.Min <= to && from <= f.Max {
			sum.Calls, sum.Failed = sum.Calls+f.Calls, sum.Failed+f.Failed
		}
	}
	for i, p := range m.Points {
		// A size speaks for the gaps on both sides of it.
		near := m.Points[max(i-1, 0)].Size <= to && from <= m.Points[min(i+1, len(m.Points)-1)].Size
		if m.Failures == nil && near {
			sum.Calls += p.Runs
		}
	}
	return sum
}
