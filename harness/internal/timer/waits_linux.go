package timer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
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

// processWaits is what the thread that forks a process learns of its waits.
type processWaits struct {
	first    threadTime    // the process's first thread
	forked   time.Duration // when the forking thread ran again, from the start
	noticing time.Duration // how long that thread waited once the process had ended
}

// negligible is about what starting and ending a process takes beside its own time.
const negligible = 250 * time.Microsecond

// leftItsCores says that the last process was not at work on all its cores all along, so that it had to be read.
var leftItsCores atomic.Bool

// untilExit returns the time from start to the end of a process on the given cores, and leaves it to be reaped.
// It gives 0 if it cannot wait that way.
func (w *processWaits) untilExit(pid int, cores []int, start time.Time) time.Duration {
	w.forked = time.Since(start)
	_, before := ownWait()
	open := func() uintptr { return openProc("/proc/" + strconv.Itoa(pid) + "/schedstat") }
	var file uintptr
	early := len(cores) == 0 || leftItsCores.Load()
	if early {
		file = open() // the dearest step, while a core is to spare
	}
	cpu, ended := awaitExit(pid)
	wall := time.Since(start)
	left := len(cores) == 0 || wall-cpu/time.Duration(len(cores)) >= negligible
	leftItsCores.Store(left)
	if !early && !left {
		w.first.ran = cpu
		return wall
	} else if !early {
		file = open()
	}
	w.first = readThread(file)
	_ = syscall.Close(int(file))
	if !ended {
		return 0
	}
	if wall-w.first.ran-w.first.waited >= negligible {
		_, after := ownWait()
		w.noticing = after - before
	}
	return wall
}

func awaitExit(pid int) (cpu time.Duration, ended bool) {
	const byPID = 1
	var info [128]byte
	var usage syscall.Rusage
	errno := syscall.EINTR
	for errno == syscall.EINTR {
		_, _, errno = syscall.Syscall6(syscall.SYS_WAITID, byPID, uintptr(pid), uintptr(unsafe.Pointer(&info)),
			syscall.WEXITED|syscall.WNOWAIT, uintptr(unsafe.Pointer(&usage)), 0)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), errno == 0
}

// ofProcess returns the delays of a process that has ended, or zeros if they cannot be known.
func (c *crowd) ofProcess(process *child, wall, cpu time.Duration) (waited, stolen time.Duration) {
	const most = 0.98
	w := &process.waits
	if !keepsWaits() {
		// A process that was switched out but never slept was waiting whenever it did not run. Exiting counts as a sleep.
		if process.usage.Nivcsw == 0 || process.usage.Nvcsw > 1 {
			return 0, 0
		}
		w.first = threadTime{cpu, max(0, wall-cpu)}
	}
	c.seen[int(process.pid.Load())], c.inOne = w.first, float64(w.first.ran) >= most*float64(cpu)
	// While the process starts, the timer's wait adds nothing unless it outlasts the process.
	late := w.noticing + max(0, w.forked-negligible-max(cpu, w.first.ran+w.first.waited))
	return c.delays(evidence{wall: wall, cpu: cpu, threads: slices.Collect(maps.Values(c.seen)), late: late})
}

// workerWaits follows the threads of a worker from call to call.
type workerWaits struct {
	threads  []*workerThread // the busiest first
	listed   time.Time
	ofCall   []threadTime
	ownID    int
	ownWaits time.Duration
}

type workerThread struct {
	id   int
	file uintptr
	last threadTime
	ran  time.Duration // between the last two readings
}

func (w *workerWaits) beforeCall() { w.ownID, w.ownWaits = ownWait() }

// ofCall returns the delays of a worker's call, or zeros if they cannot be known.
func (c *crowd) ofCall(worker *resident, wall, cpu time.Duration) (waited, stolen time.Duration) {
	if !keepsWaits() {
		return 0, 0
	}
	w, e := &worker.waits, evidence{wall: wall, cpu: cpu}
	if id, own := ownWait(); id == w.ownID {
		e.late = own - w.ownWaits
	}
	w.ofCall = w.ofCall[:0]
	// Listing the threads costs more than a short call, and does not find those that have ended.
	if left := w.read(w.threads, cpu*9/10); left > 0 && time.Since(w.listed) > longestPause/4 {
		w.read(w.list(int(worker.pid.Load())), cpu)
	}
	slices.SortStableFunc(w.threads, func(a, b *workerThread) int { return cmp.Compare(b.ran, a.ran) })
	e.threads, c.inOne = w.ofCall, len(w.threads) == 1
	return c.delays(e)
}

// read reads threads until they account for the given CPU time, and returns what is left of it.
func (w *workerWaits) read(threads []*workerThread, cpu time.Duration) (left time.Duration) {
	for _, t := range threads {
		if cpu < 0 {
			break
		}
		now := readThread(t.file)
		since := now.minus(t.last)
		t.ran = since.ran
		if since.ran > 0 {
			t.last, w.ofCall, cpu = now, append(w.ofCall, since), cpu-since.ran
		}
	}
	return cpu
}

// list brings the threads up to date, and returns the new ones.
func (w *workerWaits) list(pid int) []*workerThread {
	alive := threadsBelow(pid)
	w.threads = slices.DeleteFunc(w.threads, func(t *workerThread) (ended bool) {
		ended = alive[t.id] == ""
		if ended {
			_ = syscall.Close(int(t.file))
		}
		delete(alive, t.id)
		return ended
	})
	known := len(w.threads)
	for id, folder := range alive {
		w.threads = append(w.threads, &workerThread{id: id, file: openProc(folder + "schedstat")})
	}
	w.listed = time.Now()
	return w.threads[known:]
}

func (w *workerWaits) close() {
	for _, t := range w.threads {
		_ = syscall.Close(int(t.file))
	}
}
