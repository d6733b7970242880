package timer

import (
	"math"
	"time"
)

// A run is slowed by other work when its threads are ready and have no core. The scheduler counts that time for
// each thread, and does not count sleep or a wait for a device. It does count a wait for the function's own other
// threads, which this file takes out again.

// threadTime is how long one thread ran, and how long it was ready without a core.
type threadTime struct{ ran, waited time.Duration }

func (t threadTime) minus(earlier threadTime) threadTime {
	return threadTime{t.ran - earlier.ran, t.waited - earlier.waited}
}

// evidence is what is known of one run's use of its cores.
type evidence struct {
	wall, cpu time.Duration
	threads   []threadTime  // those that were seen, which stand for the others
	late      time.Duration // that the timer itself waited before it could read the clock
	cores     float64       // how many the function may use at once
	load
	asleep time.Duration // about how long no thread was ready, as far as that was looked at
}

// load is the shares of some cores' recent time that went to others.
type load struct {
	others float64 // to other programs
	stolen float64 // to other virtual machines, of the time that the cores were wanted
}

// delays returns how much longer the run took because of other programs, and because of a hypervisor.
func (e evidence) delays() (waited, stolen time.Duration) {
	wall, cpu := float64(e.wall), float64(e.cpu)
	var seen, share, certain float64
	for _, t := range e.threads {
		if t.ran > 0 {
			seen += float64(t.ran)
			share += float64(t.ran) * float64(t.waited) / float64(t.ran+t.waited)
			// Its own threads can hold up this one only while they fill every core.
			certain = max(certain, float64(t.waited)-max(0, cpu-float64(t.ran))/max(1, e.cores))
		}
	}
	share /= max(seen, 1)      // of a thread's ready time, by the weight of its work
	ready := cpu / (1 - share) // of all threads together
	// Beyond what is certain, other programs are blamed only if they used these cores. Their share is a mean over
	// a longer time, so one run can meet more.
	const unevenness = 2
	awake := max(wall-float64(e.asleep), 1)
	wait := min(share*min(wall, ready), max(certain, unevenness*e.others*wall)) + float64(e.late)
	// No run is faster than its work spread over the cores that it would use.
	idle := max(0, wall-cpu/e.cores)
	wait = min(wait, idle, max(certain, awake-cpu/coresUsed(ready/awake)))
	return max(time.Duration(wait), time.Nanosecond), time.Duration(min(e.stolen*min(wall, cpu/(1-e.stolen)), idle-wait))
}

// coresUsed returns at most how many cores a run would have kept at work, given the mean number of its threads that
// were ready. Runtimes that pass one task from thread to thread keep a second one waiting for part of the time.
func coresUsed(ready float64) float64 {
	const serial, parallel = 1.4, 1.7
	if ready >= parallel {
		return math.Inf(1)
	}
	return 1 + max(0, ready-serial)/(parallel-serial)
}

// longestPause is between two looks at the threads of a long run.
const longestPause = 100 * time.Millisecond
