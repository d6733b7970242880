package timer

import (
	"bytes"
	"fmt"
	"slices"
	"syscall"
	"time"
)

// Under load a function's threads wait for each other, so their waits say nothing of other programs. What the
// cores have spent beyond the function's own time does.

// watchOthers returns a function that gives the share of the function's cores which other programs have taken since.
func watchOthers(pinned []int) (share func() float64) {
	allowed := allowedCores()
	cores := pinned
	if len(cores) == 0 {
		cores = allowed
	}
	shared := slices.ContainsFunc(allowed, func(core int) bool { return slices.Contains(cores, core) })
	others := func() time.Duration {
		spent := spentOn(cores) - spentByDescendants()
		if shared {
			spent -= ownCPU()
		}
		return spent
	}
	before, began := others(), time.Now()
	return func() float64 {
		all := time.Since(began) * time.Duration(len(cores))
		return min(max(float64(others()-before-2*tick)/float64(all), 0), 1) // ticks can be lost to rounding
	}
}

// spentOn leaves out interrupts, which are mostly the function's own traffic.
func spentOn(cores []int) (spent time.Duration) {
	const user, nice, system = 1, 2, 3 // columns
	for line := range bytes.Lines(readProc("/proc/stat")) {
		fields := bytes.Fields(line)
		if len(fields) <= system {
			continue
		}
		number, isCore := bytes.CutPrefix(fields[0], []byte("cpu"))
		if isCore && len(number) > 0 && slices.Contains(cores, int(leadingNumber(number))) {
			spent += tick * time.Duration(leadingNumber(fields[user])+leadingNumber(fields[nice])+leadingNumber(fields[system]))
		}
	}
	return spent
}

// spentByDescendants counts those that have ended too.
func spentByDescendants() time.Duration {
	const childrensUser, childrensSystem = 13, 14 // columns after the name
	var ended syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended)
	spent := time.Duration(ended.Utime.Nano() + ended.Stime.Nano())
	for _, pid := range descendants() {
		spent += cpuTime(pid)
		stat := readProc(fmt.Sprintf("/proc/%d/stat", pid))
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > childrensSystem {
			spent += tick * time.Duration(leadingNumber(fields[childrensUser])+leadingNumber(fields[childrensSystem]))
		}
	}
	return spent
}
