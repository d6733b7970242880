package timer

import (
	"cmp"
	"time"
)

// crowd gathers the evidence of each run. It reads as little as will do, since that adds to the cost of a run.
type crowd struct {
	gauge
	cores, allowed []int
	quota          float64
	recent         load

	seen      map[int]threadTime // by looks at the run under way
	asleep    time.Duration      // by them too
	began     time.Time
	looked    time.Duration // from then
	often     bool
	inOne     bool // the last run did its work in one thread, which can be read when it ends
	fullSpeed bool // it neither waited nor slept, so looks would only get in the next one's way
}

// begin precedes a run on the given cores, or on any.
func (c *crowd) begin(cores []int) {
	if c.allowed == nil {
		c.allowed, c.quota, c.seen = allowedCores(), hardware("").cpuQuota(), map[int]threadTime{}
	}
	c.cores = cores
	if len(cores) == 0 {
		c.cores = c.allowed
	}
	clear(c.seen)
	c.asleep = 0
	c.follow()
}

func (c *crowd) follow() {
	if c.refresh() {
		c.recent = c.newer.loadSince(c.older, c.cores)
	}
}

// shortestPause is between two looks at the threads of a run.
const shortestPause = 3 * time.Millisecond

// firstLook returns when to look at the threads of a run, or 0 for never. Looks are for work that is spread over
// threads or processes. The kernel forgets the waits of those that end, and since their waits overlap, the sums
// do not tell whether all of them slept for a while.
func (c *crowd) firstLook(run Run) time.Duration {
	const loaded = 0.1
	if run.Untimed || !run.watched || !keepsWaits() {
		return 0
	}
	c.began, c.looked = time.Now(), 0
	c.often = !c.inOne && !c.fullSpeed && (c.recent.others > loaded || c.older.at.IsZero())
	switch {
	case c.often:
		return shortestPause
	case run.Command == nil:
		return 0
	}
	return longestPause
}

// look reads the threads below a process, and returns the pause until the next look.
func (c *crowd) look(pid int) time.Duration {
	const shareOfRun, overCost = 16, 20
	now, threads := time.Since(c.began), threadsBelow(pid)
	for id, folder := range threads {
		if t := readThreadOnce(folder + "schedstat"); t.ran > 0 {
			c.seen[id] = t
		}
	}
	// Work that passes from one thread to another can slip through one reading.
	if allSleep(threads) && allSleep(threadsBelow(pid)) {
		c.asleep += now - c.looked
	}
	c.looked = now
	if !c.often {
		return longestPause
	}
	return min(max(shortestPause, now/shareOfRun, overCost*min(time.Since(c.began)-now, time.Millisecond/2)), longestPause)
}

func (c *crowd) delays(e evidence) (waited, stolen time.Duration) {
	c.own += e.cpu
	c.follow()
	e.asleep = c.asleep
	e.load, e.cores = c.recent, min(float64(len(c.cores)), cmp.Or(c.quota, float64(len(c.cores))))
	waited, stolen = e.delays()
	c.fullSpeed = max(waited, e.wall-e.cpu) < e.wall/6
	return waited, stolen
}
