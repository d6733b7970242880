package timer

import (
	"cmp"
	"slices"
	"syscall"
	"time"
)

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
