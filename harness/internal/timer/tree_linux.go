package timer

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

const maxRSSUnit = 1 << 10

// adoptOrphans makes a daemon that the function starts a child of the timer, which can then find it.
func adoptOrphans() {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
}

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// enlargePipe lets a function with much output go on while the timer is not scheduled.
func enlargePipe(pipe *os.File, bytes uintptr) {
	const setPipeSize = 1031
	_, _, _ = syscall.RawSyscall(syscall.SYS_FCNTL, pipe.Fd(), setPipeSize, bytes)
}

// descendants lists every process below the timer.
func descendants() []int { return descendantsOf(os.Getpid()) }

func descendantsOf(roots ...int) (found []int) {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			stat := readProc("/proc/" + entry.Name() + "/stat")
			// After the name in brackets, which may hold anything, come the state and the parent.
			if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
				parent, _ := strconv.Atoi(string(fields[1]))
				children[parent] = append(children[parent], pid)
			}
		}
	}
	for _, root := range roots {
		found = append(found, children[root]...)
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i]) // a reused pid could close a loop
	}
	return found
}

// killLeftovers kills and reaps every process below the timer. No child may be waited for elsewhere.
func killLeftovers() {
	const patience = 5 * time.Second // for one that is stuck in a driver
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid <= 0 {
			for _, pid := range descendants() {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
			time.Sleep(time.Millisecond)
		}
	}
}

// inheritedPeak is the peak that the kernel gives a child of the timer before it has used any memory.
func inheritedPeak() int64 { return number(readProc("/proc/self/status"), "VmHWM:") << 10 }

// residentBytes is the memory that the function's processes hold. Pages they share count once.
func residentBytes() (total int64) {
	const leastRealBytes = 64 << 10 // more than the stub holds
	var pids []int
	for _, pid := range descendants() {
		if held := number(readProc(fmt.Sprintf("/proc/%d/status", pid)), "VmRSS:") << 10; held > leastRealBytes {
			pids, total = append(pids, pid), total+held
		}
	}
	if len(pids) < 2 { // exact as it is, and needs no walk of the page tables
		return total
	}
	return sharedOnce(pids)
}

// sharedOnce is the memory that some processes hold, with each page divided among all that share it.
func sharedOnce(pids []int) (total int64) {
	for _, pid := range pids {
		total += number(readProc(fmt.Sprintf("/proc/%d/smaps_rollup", pid)), "\nPss:") << 10
	}
	return total
}

// meter reads the CPU time and peak memory of one call of a function that stays up.
type meter struct {
	processes []meteredProcess
	held      int64 // bytes, at the last read
	procReader
}

type meteredProcess struct {
	pid               int
	status, resetPeak *os.File
	cpu               time.Duration
}

// follow has the meter read these processes from now on.
func (m *meter) follow(pids []int) {
	m.close()
	for _, pid := range pids {
		status, _ := os.Open(fmt.Sprintf("/proc/%d/status", pid))
		resetPeak, _ := os.OpenFile(fmt.Sprintf("/proc/%d/clear_refs", pid), os.O_WRONLY, 0)
		m.processes = append(m.processes, meteredProcess{pid: pid, status: status, resetPeak: resetPeak})
	}
}

func (m *meter) following() bool { return m.processes != nil }

// read returns the use since the last read.
func (m *meter) read() (cpu time.Duration, peakBytes int64) {
	m.held = 0
	for i := range m.processes {
		p := &m.processes[i]
		if total := cpuTime(p.pid); total > p.cpu {
			cpu, p.cpu = cpu+total-p.cpu, total
		}
		status := m.reread(p.status.Fd())
		peak, now := number(status, "VmHWM:"), number(status, "VmRSS:")
		m.held += now << 10
		if peak > now {
			if _, err := p.resetPeak.WriteString("5"); err != nil {
				continue // it could be an earlier call's
			}
		}
		peakBytes += peak << 10
	}
	return cpu, peakBytes
}

// procReader reads files of /proc again and again, as [Quick] would. They have no fixed length.
type procReader struct{ buffer []byte }

// reread returns what the file holds now, which is valid until the next call.
func (r *procReader) reread(fd uintptr) []byte {
	for {
		n, _, errno := syscall.RawSyscall6(syscall.SYS_PREAD64, fd,
			uintptr(unsafe.Pointer(unsafe.SliceData(r.buffer))), uintptr(len(r.buffer)), 0, 0, 0)
		switch {
		case errno != 0:
			return nil
		case int(n) < len(r.buffer):
			return r.buffer[:n]
		}
		r.buffer = make([]byte, max(4<<10, 2*len(r.buffer)))
	}
}

func (m *meter) close() {
	for _, p := range m.processes {
		_, _ = p.status.Close(), p.resetPeak.Close()
	}
	m.processes = nil
}

// cpuTime reads a process's CPU clock, whose id is made as clock_getcpuclockid(3) makes it.
func cpuTime(pid int) time.Duration {
	const schedulerClock = 2
	return readClock(uintptr(^pid<<3 | schedulerClock))
}

func readClock(clock uintptr) time.Duration {
	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}

// monotonicEpoch is when the kernel's monotonic clock read 0, from the closest of a few pairs of readings.
var monotonicEpoch = sync.OnceValue(func() (epoch time.Time) {
	const monotonicClock = 1
	for try := range 8 {
		now := readClock(monotonicClock)
		if latest := time.Now().Add(-now); try == 0 || latest.Before(epoch) {
			epoch = latest
		}
	}
	return epoch
})
