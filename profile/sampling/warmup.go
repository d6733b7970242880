package sampling

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

const (
	openingRuns   = 8    // enough for five slow calls and three warm ones
	leastSlowdown = 1.25 // less than this is drift or noise, not warm-up
)

// warmupFit is what the runs say of the warm-up.
type warmupFit struct {
	calls int  // that are warm-up after each start
	cold  bool // fewer than that have been made since the last start
	// unproven is set for a warm-up longer than the opening that only one start has shown.
	// The machine may have sped up instead.
	unproven  bool
	neverWarm bool // most sessions fail before their warm-up ends, so nothing is marked
}

// marked returns a copy of the samples with the warm-up marked: the first calls of each session,
// which is the calls from one start to the next, and perhaps the first call of each size.
func (c *track[K]) marked() ([]datasets.Sample, warmupFit) {
	samples := slices.Clone(c.samples)
	var sessions [][]datasets.Sample
	for i, start := range c.starts {
		end := len(samples)
		if i+1 < len(c.starts) {
			end = c.starts[i+1]
		}
		sessions = append(sessions, samples[start:end])
	}
	w := c.findWarmup(sessions)
	var endedCold int
	for _, session := range sessions {
		var seconds float64
		for i := range session {
			if i >= w.calls && (c.Warmup == nil || seconds >= c.Warmup.Seconds) {
				break
			}
			seconds += wallOf(session[i])
			markWarmup(&session[i])
		}
		w.cold = len(session) < w.calls || c.Warmup != nil && seconds < c.Warmup.Seconds
		if w.cold && len(session) > 0 && session[len(session)-1].Status.Failed() {
			endedCold++
		}
	}
	const patience = 8 // sessions
	if endedCold >= patience && 4*endedCold >= 3*len(sessions) {
		return slices.Clone(c.samples), warmupFit{neverWarm: true} // cold is how its users will find it too
	}
	if c.Warmup == nil {
		markFirstVisits(sessions)
	}
	return samples, w
}

func markWarmup(sample *datasets.Sample) {
	if sample.Status == datasets.OK {
		sample.Status = datasets.Warmup
	}
}

func isTimed(sample datasets.Sample) bool { return !sample.Status.Failed() && sample.Seconds > 0 }

// findWarmup reads the first session that has the opening's runs, and the longest. Only a function
// that stays up can warm up for longer than the opening, and it must do so after every start.
func (c *track[K]) findWarmup(sessions [][]datasets.Sample) (w warmupFit) {
	if c.Warmup != nil {
		return warmupFit{calls: c.Warmup.Calls}
	}
	if len(c.samples) == 0 {
		return w
	}
	longest := slices.MaxFunc(sessions, func(a, b []datasets.Sample) int { return len(a) - len(b) })
	at := slices.IndexFunc(sessions, func(s []datasets.Sample) bool { return len(s) >= min(openingRuns, len(longest)) })
	first := sessions[at]
	anchor := first[0].Point()
	opening := runsOf(first[:min(len(first), 2*openingRuns)], anchor)
	w.calls = warmTimesOf(opening[len(opening)/2:]).slowCalls(opening)
	if !c.Resident {
		return w
	}
	var long int
	for _, session := range [][]datasets.Sample{first, longest} {
		long = max(long, warmTimesOf(session[len(session)*3/4:]).slowCalls(session))
	}
	for _, later := range sessions[at+1:] {
		if again := runsOf(later[:min(len(later), openingRuns)], anchor); len(again) == openingRuns {
			// It is the machine that sped up if this start is nearer to the speed reached than to the first start's.
			cold := lately(opening[:min(len(opening), openingRuns)])
			warm := min(lately(runsOf(first, anchor)), lately(runsOf(c.samples, anchor)))
			if cold < leastSlowdown*warm || square(lately(again)) > cold*warm {
				w.calls = max(w.calls, long)
			}
			return w
		}
	}
	return warmupFit{calls: max(w.calls, long), unproven: long > openingRuns}
}

func runsOf(calls []datasets.Sample, at datasets.Point) []datasets.Sample {
	return list.Where(calls, func(s datasets.Sample) bool { return s.Point() == at })
}

// lately returns the median time of the last three calls.
func lately(calls []datasets.Sample) float64 {
	var times []float64
	for _, call := range calls[max(0, len(calls)-3):] {
		times = append(times, clean.LessWait(call))
	}
	return list.LowMedian(times)
}

// warmTimes is what a warm call takes at some sizes.
type warmTimes struct {
	seconds   map[datasets.Point]float64
	tolerance float64 // the log ratio that noise and drift can explain
}

// warmTimesOf takes the median of each size among calls that are thought to be warm.
func warmTimesOf(calls []datasets.Sample) warmTimes {
	bySize := map[datasets.Point][]float64{}
	for _, sample := range calls {
		if isTimed(sample) {
			bySize[sample.Point()] = append(bySize[sample.Point()], clean.LessWait(sample))
		}
	}
	warm, deviations := warmTimes{seconds: map[datasets.Point]float64{}}, []float64{0}
	for size, times := range bySize {
		warm.seconds[size] = list.LowMedian(times)
		for _, seconds := range times {
			if seconds != warm.seconds[size] {
				deviations = append(deviations, math.Abs(math.Log(seconds/warm.seconds[size])))
			}
		}
	}
	const twoSigmas = 3 // median absolute deviations
	warm.tolerance = max(math.Log(leastSlowdown), twoSigmas*list.LowMedian(deviations))
	return warm
}

// slowCalls returns the length of the session's start in which slow runs most outweigh usual ones, so that
// one quick call does not end a warm-up, nor a later spike extend it. Sizes with no warm time have no say.
func (w warmTimes) slowCalls(session []datasets.Sample) int {
	return bestPrefix(len(session), 0, func(i int) float64 {
		warm := w.seconds[session[i].Point()]
		if warm == 0 || !isTimed(session[i]) {
			return 0
		}
		return min(max(math.Log(clean.LessWait(session[i])/warm), 0)-w.tolerance, w.tolerance/2)
	})
}

// bestPrefix returns how many of n scores, from the first, have the highest sum, or 0 if no sum is above least.
func bestPrefix(n int, least float64, score func(i int) float64) (length int) {
	var sum float64
	for i := range n {
		sum += score(i)
		if sum > least {
			least, length = sum, i+1
		}
	}
	return length
}

// fewestVisits is how many first calls of sizes must be slow to make that a rule.
const fewestVisits = 4

// markFirstVisits marks the first call of each size in each session, up to the size to which such calls
// are slow as a rule. That is so where code is compiled or tuned, or memory touched, for every new size.
func markFirstVisits(sessions [][]datasets.Sample) {
	type visit struct {
		first  *datasets.Sample
		second float64 // seconds; 0 if there was none
	}
	var visits []*visit
	for _, session := range sessions {
		seen := map[datasets.Point]*visit{}
		for i, sample := range session {
			switch v := seen[sample.Point()]; {
			case !isTimed(sample):
			case v == nil:
				seen[sample.Point()] = &visit{first: &session[i]}
				visits = append(visits, seen[sample.Point()])
			case v.second == 0:
				v.second = clean.LessWait(sample)
			}
		}
	}
	slices.SortStableFunc(visits, func(a, b *visit) int {
		return cmp.Compare(a.first.Point().Product(), b.first.Point().Product())
	})
	tells := func(v *visit) bool { return v.second > 0 && v.first.Status == datasets.OK }
	const against = -2 // the weight of a first call that is not slow
	slow := bestPrefix(len(visits), fewestVisits-1, func(i int) float64 {
		switch v := visits[i]; {
		case !tells(v):
			return 0
		case clean.LessWait(*v.first) > leastSlowdown*v.second:
			return 1
		}
		return against
	})
	if slow > 0 && !slices.ContainsFunc(visits[slow:], tells) {
		slow = len(visits)
	}
	for _, v := range visits[:slow] {
		markWarmup(v.first)
	}
}
