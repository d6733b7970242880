package timer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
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

	seen   map[string]threadTime // by looks at the run under way
	inMain bool                  // the last process did its work in its first thread, which can be read when it ends
}

// begin precedes a run on the given cores, or on any.
func (c *crowd) begin(cores []int) {
	if c.allowed == nil {
		c.allowed, c.quota, c.seen = allowedCores(), hardware("").cpuQuota(), map[string]threadTime{}
	}
	if c.cores = cores; len(cores) == 0 {
		c.cores = c.allowed
	}
	clear(c.seen)
	c.follow()
}

func (c *crowd) follow() {
	if c.refresh() {
		c.recent = c.newer.loadSince(c.older, c.cores)
	}
}

// firstLook returns when to look at the threads of a run, or 0 for never. The kernel forgets the waits of a thread
// that ends, so those of other threads than the first, and of other processes, must be read while they live.
func (c *crowd) firstLook(run Run) time.Duration {
	const soon, loaded = 3 * time.Millisecond, 0.1
	switch {
	case run.Command == nil || run.Untimed || !run.watched || !keepsWaits():
		return 0
	case !c.inMain && (c.recent.others > loaded || c.older.at.IsZero()):
		return soon
	}
	return longestPause
}

func (c *crowd) look(pid int) {
	for _, path := range threadsBelow(pid) {
		if t := readThreadOnce(path); t.ran > 0 {
			c.seen[path] = t
		}
	}
}

func (c *crowd) delays(e evidence) (waited, stolen time.Duration) {
	c.own += e.cpu
	c.follow()
	e.load, e.cores = c.recent, min(float64(len(c.cores)), cmp.Or(c.quota, float64(len(c.cores))))
	return e.delays()
}

// processWaits is what the thread that forks a process learns of its waits.
type processWaits struct {
	first    threadTime    // the process's first thread
	path     string        // of that thread's file
	own      time.Duration // the forking thread's wait before it forked
	forking  time.Duration // its wait while the process started
	noticing time.Duration // and after the process had ended
}

func (w *processWaits) beforeFork() { _, w.own = ownWait() }

// untilExit returns the time from start to the end of the process, which it leaves to be reaped. It gives 0 if it
// cannot wait that way.
func (w *processWaits) untilExit(pid int, start time.Time) time.Duration {
	const byPID = 1
	_, forked := ownWait()
	var info [128]byte
	errno := syscall.EINTR
	for errno == syscall.EINTR {
		_, _, errno = syscall.Syscall6(syscall.SYS_WAITID, byPID, uintptr(pid), uintptr(unsafe.Pointer(&info)),
			syscall.WEXITED|syscall.WNOWAIT, 0, 0)
	}
	wall := time.Since(start)
	if errno != 0 {
		return 0
	}
	_, noticed := ownWait()
	w.forking, w.noticing = forked-w.own, noticed-forked
	id := strconv.Itoa(pid)
	w.first, w.path = readThreadOnce("/proc/"+id+"/schedstat"), "/proc/"+id+"/task/"+id+"/schedstat"
	return wall
}

// ofProcess returns the delays of a process that has ended, or zeros if they cannot be known.
func (c *crowd) ofProcess(process *child, wall, cpu time.Duration) (waited, stolen time.Duration) {
	const most = 0.8
	w := &process.waits
	if !keepsWaits() {
		// A process that was switched out but never slept was waiting whenever it did not run. Exiting counts as a sleep.
		if process.usage.Nivcsw == 0 || process.usage.Nvcsw > 1 {
			return 0, 0
		}
		w.first = threadTime{cpu, max(0, wall-cpu)}
	}
	c.seen[w.path], c.inMain = w.first, float64(w.first.ran) >= most*float64(cpu)
	// While the process starts, the timer's wait adds nothing unless it outlasts the process.
	late := w.noticing + max(0, w.forking-max(cpu, w.first.ran+w.first.waited))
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
	path string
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
	e.threads = w.ofCall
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
		if t.ran = since.ran; since.ran > 0 {
			t.last, w.ofCall, cpu = now, append(w.ofCall, since), cpu-since.ran
		}
	}
	return cpu
}

// list brings the threads up to date, and returns the new ones.
func (w *workerWaits) list(pid int) []*workerThread {
	alive := map[string]bool{}
	for _, path := range threadsBelow(pid) {
		alive[path] = true
	}
	w.threads = slices.DeleteFunc(w.threads, func(t *workerThread) (ended bool) {
		if ended = !alive[t.path]; ended {
			_ = syscall.Close(int(t.file))
		}
		delete(alive, t.path)
		return ended
	})
	known := len(w.threads)
	for path := range alive {
		w.threads = append(w.threads, &workerThread{path: path, file: openProc(path)})
	}
	w.listed = time.Now()
	return w.threads[known:]
}

func (w *workerWaits) close() {
	for _, t := range w.threads {
		_ = syscall.Close(int(t.file))
	}
}
