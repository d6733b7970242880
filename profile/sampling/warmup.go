package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

const (
	openingRuns   = 8    // enough for five slow calls and three warm ones
	openingShare  = 0.1  // of the budget, at most
	longestWarmup = 100  // calls after a start
	leastSlowdown = 1.25 // less than this is drift or noise, not warm-up
)

// warmth is what the warm-up means for the next run.
type warmth struct {
	cold       bool // the function needs warming, and has not been seen warm since it last started
	anchorRuns int  // in the session that says what a warm call takes
	unsettled  bool // the last run of the anchor was unlike the others: it may still be speeding up
}

// open repeats the anchor, the smallest size that works, until its time has settled.
func (c *curve) open() []int64 {
	if len(c.working) == 0 {
		return nil
	}
	anchor := c.working[0]
	cheap := anchor.repeatWall()*float64(anchor.tries+1) <= openingShare*c.BudgetSeconds
	short := c.anchorRuns < openingRuns && anchor.tries < 2*openingRuns // a restart in the opening begins it again, once
	if cheap && (short || c.unsettled && anchor.tries < longestWarmup) {
		return []int64{anchor.size}
	}
	return nil
}

// marked returns a copy of the samples with the warm-up marked.
//
// The anchor's later runs say what a warm call takes. After each start, warm-up ends at the
// first run of the anchor that is like them, and includes the other sizes run before it.
func (c *curve) marked() ([]datasets.Sample, warmth) {
	samples := slices.Clone(c.samples)
	var sessions [][]datasets.Sample
	rest := samples
	for _, start := range slices.Backward(c.starts) {
		sessions, rest = append(sessions, rest[start:]), rest[:start]
	}
	slices.Reverse(sessions)
	warm, ok := findAnchor(sessions)
	if !ok {
		return samples, warmth{}
	}
	last := samples[c.calls[warm.size].last]
	w := warmth{anchorRuns: warm.runs, unsettled: warm.holds(last) && warm.excess(last) < -warm.tolerance}
	if usual, slow := warm.warmupLength(warm.session, longestWarmup); slow {
		// A machine that is slower after a restart is not warming up for ever.
		longest := min(2*usual+1, longestWarmup)
		for _, session := range sessions {
			length, _ := warm.warmupLength(session, longest)
			for i := range length {
				markWarmup(&session[i])
			}
			w.cold = length == len(session) && length < longest || c.endsInFailures(1)
		}
	}
	c.markFirstVisits(samples, warm)
	return samples, w
}

func markWarmup(sample *datasets.Sample) {
	if sample.Status == datasets.OK {
		sample.Status = datasets.Warmup
	}
}

// anchor is the warm time of the smallest size that gave one.
type anchor struct {
	size      int64
	seconds   float64
	tolerance float64 // the log ratio that noise and drift can explain
	runs      int
	session   []datasets.Sample // the calls between two starts that these come from
}

func isTimed(sample datasets.Sample) bool { return !sample.Status.Failed() && sample.Seconds > 0 }

func (a anchor) holds(sample datasets.Sample) bool { return sample.Size == a.size && isTimed(sample) }

func (a anchor) excess(sample datasets.Sample) float64 { return math.Log(sample.Seconds / a.seconds) }

// findAnchor reads the first session that has the opening's runs, or else the one that has most.
func findAnchor(sessions [][]datasets.Sample) (a anchor, ok bool) {
	a.size = math.MaxInt64
	for _, session := range sessions {
		for _, sample := range session {
			if isTimed(sample) {
				a.size = min(a.size, sample.Size)
			}
		}
	}
	var times []float64
	for _, session := range sessions {
		var own []float64
		for _, sample := range session {
			if a.holds(sample) {
				own = append(own, sample.Seconds)
			}
		}
		if len(own) > len(times) && len(times) < openingRuns {
			times, a.session = own, session
		}
	}
	if len(times) == 0 {
		return a, false
	}
	later := times[len(times)/2:]
	a.seconds, a.runs = lowMedian(later), len(times)
	for i, seconds := range later {
		later[i] = math.Abs(math.Log(seconds / a.seconds))
	}
	const twoSigmas = 3 // median absolute deviations
	a.tolerance = max(math.Log(leastSlowdown), twoSigmas*lowMedian(later))
	return a, true
}

// warmupLength returns how many calls of a session come before the anchor's first warm run,
// and whether the anchor was slow among them. It takes the prefix in which slow runs most
// outweigh usual ones, so one quick call does not end a warm-up, nor a later spike extend it.
func (a anchor) warmupLength(session []datasets.Sample, longest int) (length int, slow bool) {
	session = session[:min(len(session), longest)]
	var lead, best float64
	lastSlow := -1
	for i, sample := range session {
		if a.holds(sample) {
			if lead += min(a.excess(sample)-a.tolerance, a.tolerance/2); lead > best {
				best, lastSlow = lead, i
			}
		}
	}
	if next := slices.IndexFunc(session[lastSlow+1:], a.holds); next >= 0 {
		return lastSlow + 1 + next, lastSlow >= 0
	}
	return len(session), lastSlow >= 0
}

// markFirstVisits marks the first call of each size after each start, if such calls are slow
// as a rule. That is so where code is compiled or tuned for every new size.
func (c *curve) markFirstVisits(samples []datasets.Sample, warm anchor) {
	var firsts []int
	waiting := map[int64]float64{} // a first call's time until the second's is seen, then 0
	var pairs, slow int
	for i, sample := range samples {
		if _, started := slices.BinarySearch(c.starts, i); started {
			clear(waiting)
		}
		first, seen := waiting[sample.Size]
		switch {
		case !isTimed(sample):
		case !seen:
			firsts, waiting[sample.Size] = append(firsts, i), sample.Seconds
			if sample.Status != datasets.OK {
				waiting[sample.Size] = 0 // the start's warm-up explains it
			}
		case first > 0:
			if pairs++; math.Log(first/sample.Seconds) > warm.tolerance {
				slow++
			}
			waiting[sample.Size] = 0
		}
	}
	const fewest = 4
	if slow >= fewest && 3*slow >= 2*pairs {
		for _, i := range firsts {
			markWarmup(&samples[i])
		}
	}
}
