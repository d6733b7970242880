package timer

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

// MachineID is the same for a host and its containers, and differs between hosts.
func MachineID() string {
	return strings.TrimSpace(string(readProc("/proc/sys/kernel/random/boot_id")))
}

func describeMachine() Hello {
	cpuinfo := readProc("/proc/cpuinfo")
	model := cmp.Or(field(cpuinfo, "model name"), field(cpuinfo, "CPU part"), "unknown processor")
	cores := bytes.Count(append([]byte("\n"), cpuinfo...), []byte("\nprocessor"))
	return Hello{
		Protocol:    Protocol,
		MachineID:   MachineID(),
		Processor:   fmt.Sprintf("%s, %d cores, linux/%s", model, cores, runtime.GOARCH),
		MemoryBytes: number(readProc("/proc/meminfo"), "MemTotal:") << 10,
		Cores:       hardware("").bestFirst(allowedCores()),
		CPUQuota:    hardware("").cpuQuota(),
		CanPin:      true,
	}
}

// readProc returns nothing for a file that is missing, as a process's files are once it ends.
func readProc(path string) []byte {
	data, _ := os.ReadFile(path)
	return data
}

// field returns what follows the first key on its line.
func field(text []byte, key string) string {
	_, rest, _ := bytes.Cut(text, []byte(key))
	rest, _, _ = bytes.Cut(rest, []byte("\n"))
	return string(bytes.Trim(rest, " \t:"))
}

func number(text []byte, key string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSuffix(field(text, key), " kB"), 10, 64)
	return n
}

func oomKills() int64 { return number(readProc("/proc/vmstat"), "\noom_kill ") }

// coreMask is the kernel's cpu_set_t, wide enough for its largest configuration.
type coreMask [MostCores / 64]uint64

func (m *coreMask) call(trap uintptr) error {
	if _, _, errno := syscall.RawSyscall(trap, 0, unsafe.Sizeof(*m), uintptr(unsafe.Pointer(m))); errno != 0 {
		return errno
	}
	return nil
}

func allowedCores() (cores []int) {
	var mask coreMask
	_ = mask.call(syscall.SYS_SCHED_GETAFFINITY)
	for core := range 64 * len(mask) {
		if mask[core/64]&(1<<(core%64)) != 0 {
			cores = append(cores, core)
		}
	}
	return cores
}

func pinThread(cores []int) (unpin func(), err error) {
	var mask, before coreMask
	_ = before.call(syscall.SYS_SCHED_GETAFFINITY)
	for _, core := range cores {
		mask[core/64] |= 1 << (core % 64)
	}
	return func() { _ = before.call(syscall.SYS_SCHED_SETAFFINITY) }, mask.call(syscall.SYS_SCHED_SETAFFINITY)
}

// avoidCores keeps the timer's own threads off the function's cores, if there are others.
func avoidCores(cores []int) (undo func()) {
	var before coreMask
	_ = before.call(syscall.SYS_SCHED_GETAFFINITY)
	others := before
	for _, core := range cores {
		others[core/64] &^= 1 << (core % 64)
	}
	if others == before || others == (coreMask{}) {
		return func() {}
	}
	pinAll := func(mask *coreMask) {
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, uintptr(id), unsafe.Sizeof(*mask),
				uintptr(unsafe.Pointer(mask)))
		}
	}
	pinAll(&others)
	return func() { pinAll(&before) }
}

func countGPUs() (count int, known bool) { return hardware("").countGPUs() }
