package timer

import (
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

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
