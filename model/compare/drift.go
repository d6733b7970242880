package compare

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
)

// Two measurements that were made apart each saw one state of their machine. No number of runs averages that
// out, so it is an error of every ratio alike.

// leastDrift is the standard deviation taken for the log ratio of two measurements of one thing on an idle machine.
const leastDrift = 0.0125

// driftAt returns the standard deviation of the error that the machine's state leaves in the ratio at a size.
func (p pair) driftAt(size int64) float64 {
	// Even a run that never waits shares caches, a clock rate and perhaps a physical core with the other work.
	const ofDifference, ofLoad = 0.12, 0.04 // for each unit of the share of time waited
	a, b := p.before.Disturbance, p.after.Disturbance
	variance := square(leastDrift) + square(a.Drift) + square(b.Drift) + square(unexplainedIdling(a, b)) +
		square(ofDifference*(a.Waited-b.Waited)) + square(ofLoad*max(a.Waited, b.Waited))
	for _, d := range []clean.Disturbance{a, b} {
		if n := len(d.Unsettled); n > 0 {
			if at, found := slices.BinarySearch(d.Unsettled, size); found || at > 0 && at < n {
				variance += square(d.Doubt)
			}
		}
	}
	return math.Sqrt(variance)
}

// unexplainedIdling returns the log of the factor by which one side of a function that computes was longer off its
// cores, where nothing recorded whether it slept or waited. Its time may be off by all of that.
func unexplainedIdling(a, b clean.Disturbance) float64 {
	const computes, usual = 2, 1.1
	if a.WallPerCPU > b.WallPerCPU {
		a, b = b, a
	}
	if a.WallPerCPU == 0 || a.WallPerCPU > computes || b.Watched > 0 || b.WallPerCPU < usual*max(1, a.WallPerCPU) {
		return 0
	}
	return math.Log(b.WallPerCPU / max(1, a.WallPerCPU))
}

// machine describes the load that both sides met, or is nil if there was none to speak of.
func (p pair) machine() *Machine {
	a, b := p.before.Disturbance, p.after.Disturbance
	switch {
	case unexplainedIdling(a, b) > 0:
		return &Machine{OldWaited: a.Waited, NewWaited: b.Waited, OldWallPerCPU: a.WallPerCPU, NewWallPerCPU: b.WallPerCPU}
	case a.Busy() || b.Busy():
		return &Machine{OldWaited: a.Waited, NewWaited: b.Waited}
	}
	return nil
}
