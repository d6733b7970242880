package clean

import (
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// Failures counts the calls that failed over a range of sizes that do work.
type Failures struct {
	Min            int64   `json:"min"`
	Max            int64   `json:"max"`
	Calls          int     `json:"calls"`
	Failed         int     `json:"failed"`
	TimedOut       int     `json:"timed_out,omitempty"`       // those of Failed whose wait is known
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty"` // their mean wait
}

// Rate returns the share of calls that failed.
func (f Failures) Rate() float64 {
	if f.Failed == 0 {
		return 0
	}
	return float64(f.Failed) / float64(f.Calls)
}

// FailuresAt returns the counts that hold at a size, among rising ranges. Between two the higher rate holds.
func FailuresAt(ranges []Failures, size int64) Failures {
	if len(ranges) == 0 {
		return Failures{}
	}
	i := sort.Search(len(ranges)-1, func(i int) bool { return ranges[i].Max >= size })
	if i > 0 && size < ranges[i].Min && ranges[i-1].Rate() > ranges[i].Rate() {
		i--
	}
	return ranges[i]
}

// PerAnswer returns what one answer costs, given the cost of a call that finishes and of one that times out.
// It is the mean over the calls that finish and those that fail, where any other failure costs a whole call.
func (f Failures) PerAnswer(finished, timedOut float64) float64 {
	if f.Failed == 0 {
		return finished
	}
	return (float64(f.Calls-f.TimedOut)*finished + float64(f.TimedOut)*timedOut) / float64(max(1, f.Calls-f.Failed))
}

// SurelyAbove reports whether the failure rate is above the given one, and more calls would not change that.
// Either so many failures would be seen less than one time in 100 at that rate, or the rate is known closely.
func (f Failures) SurelyAbove(rate float64) bool {
	const closely = 50 // failures
	if f.Rate() < rate {
		return false
	}
	return f.Failed >= closely || distuv.Binomial{N: float64(f.Calls), P: rate}.Survival(float64(f.Failed-1)) < 0.01
}

// working returns the sizes that gave a time, and a result that accounts for every failed call:
// it is part of a limit, or counted in a failure rate.
func working(samples []datasets.Sample) ([]group, Result) {
	groups := slices.DeleteFunc(bySize(samples), func(g group) bool { return !g.works() && g.failed == 0 })
	var gaps []stretch // of neighbouring sizes that never worked
	var random count   // the failures that chance is known to cause, among all calls that could show them
	for i, g := range groups {
		if g.works() {
			random = count{random.hits + g.failed, random.total + g.calls}
			continue
		}
		if i == 0 || groups[i-1].works() {
			gaps = append(gaps, stretch{from: i})
		}
		gap := &gaps[len(gaps)-1]
		gap.to, gap.hits = i+1, gap.hits+g.failed
	}
	// Where no size is run twice, as in a log of requests, chance shows as many scattered single failures.
	const many = 8
	singles := len(slices.DeleteFunc(slices.Clone(gaps), func(gap stretch) bool { return gap.hits > 1 }))
	if singles >= many {
		random = count{random.hits + singles, random.total + singles}
	}
	result := Result{Disturbance: Watch(samples)}
	counted := make([]group, 0, len(groups))
	next := 0
	for _, gap := range gaps {
		limit := limitOver(groups, gap, random)
		if limit.Unconfirmed && random.hits > 0 && limit.Min > 1 && limit.Max < units.MaxSize {
			continue // it fails now and then at any size
		}
		result.Limits = append(result.Limits, limit)
		if limit.Unconfirmed && groups[gap.from].timedOut > 0 {
			continue // a hang that nothing foretold could happen at any size, so it also counts in the rate
		}
		counted, next = append(counted, groups[next:gap.from]...), gap.to
	}
	result.Failures = failureRates(append(counted, groups[next:]...))
	return slices.DeleteFunc(groups, func(g group) bool { return !g.works() }), result
}

// limitOver describes a gap of sizes that never worked, given how often the function fails at random.
func limitOver(groups []group, gap stretch, random count) Limit {
	const (
		unlikely    = 1e-3
		enoughAlone = 3 // failures, where no size worked to set them against
	)
	first, last := groups[gap.from], groups[gap.to-1]
	limit := Limit{Min: 1, Max: units.MaxSize, FirstFailed: first.smallest, LastFailed: last.largest}
	below, above := gap.from > 0, gap.to < len(groups)
	limit.Status = first.failure
	if below {
		limit.Min = groups[gap.from-1].largest + 1
	}
	if above {
		limit.Max = groups[gap.to].smallest - 1
	}
	switch {
	case below && above: // a streak of bad luck could have fallen on any size
		limit.Unconfirmed = streakChance(gap.hits, random)*float64(len(groups)) > unlikely
	case above:
		limit.Status, limit.Unconfirmed = last.failure, streakChance(gap.hits, random) > unlikely
	case below:
		limit.Unconfirmed = streakChance(gap.hits, random) > unlikely &&
			(random.hits > 0 || !exhausts(first, groups[gap.from-1]))
	default:
		limit.Unconfirmed = gap.hits < enoughAlone && limit.Status != datasets.OutOfMemory
	}
	return limit
}

// streakChance returns the probability of n failures in a row, after k in m calls. With Jeffreys' prior
// on the rate it is the product of (k + ½ + i) / (m + 1 + i) for i below n.
func streakChance(n int, seen count) float64 {
	chance := 1.0
	for i := range n {
		chance *= (float64(seen.hits+i) + 0.5) / float64(seen.total+i+1)
	}
	return chance
}

// exhausts reports whether a size plainly needs more time or memory than there is, which one failure can show.
func exhausts(failed, worked group) bool {
	if failed.timedOut > 0 { // the time was heading there, and did not just hang
		heading := slices.Min(worked.seconds) * float64(failed.size) / float64(worked.size)
		return 1.5*heading >= failed.waited/float64(failed.timedOut)
	}
	return failed.failure != datasets.Error
}

// failureRates pools the groups' failures. It returns nil if there are none.
func failureRates(groups []group) []Failures {
	if !slices.ContainsFunc(groups, func(g group) bool { return g.failed > 0 }) {
		return nil
	}
	counts := make([]count, len(groups))
	for i, g := range groups {
		counts[i] = count{g.failed, g.calls}
	}
	var rates []Failures
	for _, s := range pool(counts) {
		f := Failures{Min: groups[s.from].smallest, Max: groups[s.to-1].largest, Calls: s.total, Failed: s.hits}
		var waited float64
		for _, g := range groups[s.from:s.to] {
			f.TimedOut, waited = f.TimedOut+g.timedOut, waited+g.waited
		}
		f.TimeoutSeconds = waited / float64(max(1, f.TimedOut))
		rates = append(rates, f)
	}
	return rates
}
