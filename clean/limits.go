package clean

import (
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// Limit is a range of sizes at which a function is taken not to run. It reaches
// up to the nearest sizes that worked, since nothing is known of those between.
type Limit struct {
	Min         int64           `json:"min"` // 1 when no smaller size worked
	Max         int64           `json:"max"` // units.MaxSize when no larger size worked
	FirstFailed int64           `json:"first_failed"`
	LastFailed  int64           `json:"last_failed"`
	Status      datasets.Status `json:"status"`          // of the failure nearest to a size that worked
	Cause       string          `json:"cause,omitempty"` // of the same failure
}

// String says what happened and where: "timed out at size 8k; the largest size that worked is 4k".
func (l Limit) String() string {
	what := "failed"
	switch l.Status {
	case datasets.Timeout:
		what = "timed out"
	case datasets.OutOfMemory:
		what = "ran out of memory"
	}
	what += " at size " + units.Size(l.FirstFailed)
	if l.LastFailed > l.FirstFailed {
		what += ".." + units.Size(l.LastFailed)
	}
	switch below, above := l.Min > 1, l.Max < units.MaxSize; {
	case below && above:
		return fmt.Sprintf("%s; the nearest sizes that worked are %s and %s", what, units.Size(l.Min-1), units.Size(l.Max+1))
	case below:
		return fmt.Sprintf("%s; the largest size that worked is %s", what, units.Size(l.Min-1))
	case above:
		return fmt.Sprintf("%s; the smallest size that worked is %s", what, units.Size(l.Max+1))
	}
	return what + "; no size worked"
}

// Works reports whether a size can be relied on: a call finished, and it did not fail repeatedly in half its calls or more.
func Works(finished, failed int) bool { return finished > 0 && (failed < 2 || failed < finished) }

func (g group) works() bool { return g.timed > 0 && Works(g.finished, g.failed) }

// working returns the sizes that work, and a result that accounts for the others.
func working(samples []datasets.Sample) ([]group, Result) {
	var result Result
	groups := slices.DeleteFunc(bySize(samples), func(g group) bool { return g.timed+g.failed == 0 })
	for from := 0; from < len(groups); {
		if groups[from].works() {
			result.Flaky += groups[from].failed
			from++
			continue
		}
		to := from + 1
		for to < len(groups) && !groups[to].works() {
			to++
		}
		result.addLimit(groups, from, to)
		from = to
	}
	return slices.DeleteFunc(groups, func(g group) bool { return !g.works() }), result
}

// addLimit accounts for groups[from:to], none of which works.
func (r *Result) addLimit(groups []group, from, to int) {
	limit := Limit{Min: 1, Max: units.MaxSize, FirstFailed: groups[from].smallest, LastFailed: groups[to-1].largest}
	nearest := groups[from].failure
	if to < len(groups) {
		limit.Max, nearest = groups[to].smallest-1, groups[to-1].failure
	}
	if from > 0 {
		limit.Min, nearest = groups[from-1].largest+1, groups[from].failure
	}
	// One failure between sizes that work proves nothing. Beyond them it is all there is to go on.
	if from > 0 && to < len(groups) && to-from == 1 && groups[from].failed == 1 {
		r.Flaky++
		return
	}
	limit.Status = nearest.Status
	if nearest.Detail != nil {
		limit.Cause = nearest.Detail.Cause
	}
	r.Limits = append(r.Limits, limit)
	for _, g := range groups[from:to] {
		r.drop(g.size, Unreliable, g.seconds...)
	}
}
