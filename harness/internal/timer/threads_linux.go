package timer

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

// openProc gives a descriptor that the Go runtime does not know of. Reading it fails if opening did.
func openProc(path string) uintptr {
	fd, _ := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	return uintptr(fd)
}

// readThread reads an open schedstat file. It gives zeros once the thread is gone.
func readThread(fd uintptr) threadTime {
	var text [64]byte
	_, _, _ = syscall.RawSyscall6(syscall.SYS_PREAD64, fd, uintptr(unsafe.Pointer(&text)), uintptr(len(text)), 0, 0, 0)
	ran, waited, _ := bytes.Cut(text[:], []byte(" "))
	return threadTime{time.Duration(leadingNumber(ran)), time.Duration(leadingNumber(waited))}
}

func readThreadOnce(path string) threadTime {
	fd := openProc(path)
	defer syscall.Close(int(fd))
	return readThread(fd)
}

// keepsWaits reports whether the kernel counts waits. One without CONFIG_SCHED_INFO, or gVisor, has no such file;
// one that has them switched off fills it with zeros.
var keepsWaits = sync.OnceValue(func() bool {
	fields := bytes.Fields(readProc("/proc/self/schedstat"))
	return len(fields) == 3 && leadingNumber(fields[2]) > 0
})

// threadsBelow gives the folder in /proc of each thread of a process and its descendants by its id, up to a limit.
func threadsBelow(pid int) map[int]string {
	const most = 512
	paths := map[int]string{}
	for pids := []int{pid}; len(pids) > 0 && len(paths) < most; pids = pids[1:] {
		tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pids[0]))
		for _, task := range tasks[:min(len(tasks), most)] {
			folder := fmt.Sprintf("/proc/%d/task/%s/", pids[0], task.Name())
			id, _ := strconv.Atoi(task.Name())
			paths[id] = folder
			for child := range strings.FieldsSeq(string(readProc(folder + "children"))) {
				pid, _ := strconv.Atoi(child)
				pids = append(pids, pid)
			}
		}
	}
	return paths
}

// allSleep reports whether some threads are alive, and none of them is ready to run.
func allSleep(folders map[int]string) (asleep bool) {
	for _, folder := range folders {
		stat := readProc(folder + "stat")
		// The state follows the name in brackets, which may hold anything.
		switch state := bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:]); {
		case len(state) == 0 || state[0] == 'Z':
		case state[0] == 'R':
			return false
		default:
			asleep = true
		}
	}
	return asleep
}

// ownThreads keeps the schedstat file of each of the timer's threads open, by its id.
var ownThreads sync.Map

// ownWait returns the calling thread's id, and how long it has waited for a core in all.
func ownWait() (thread int, waited time.Duration) {
	thread = syscall.Gettid()
	fd, open := ownThreads.Load(thread)
	if !open {
		fd = openProc(fmt.Sprintf("/proc/self/task/%d/schedstat", thread))
		ownThreads.Store(thread, fd)
	}
	return thread, readThread(fd.(uintptr)).waited
}
