package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
)

// ParseCPUSet reads core numbers as taskset and Docker do, such as 3 or 0-3,8.
func ParseCPUSet(text string) ([]int, error) {
	if cores := timer.ParseCoreList(strings.ReplaceAll(text, " ", "")); cores != nil {
		return cores, nil
	}
	return nil, fmt.Errorf("%q is not a list of cores such as 3 or 0-3,8, numbered from 0 to %d", text, timer.MostCores-1)
}

// chooseCores gives the instance the cores that it will be pinned to.
func (i *Instance) chooseCores(ctx context.Context) (err error) {
	target, offered := i.function.target, i.link.hello.Cores
	if target.CPUSet != nil {
		for _, core := range target.CPUSet {
			if !slices.Contains(offered, core) {
				return input.Errorf("`cpuset` names core %d, and its machine offers %s", core,
					coreList(slices.Sorted(slices.Values(offered))))
			}
		}
		offered = list.Where(offered, func(core int) bool { return slices.Contains(target.CPUSet, core) })
	}
	if target.Spread != nil {
		i.cores, i.releaseCores = target.Spread.take(i.machine(), offered, target.CPUs)
		return nil
	}
	var survey timer.Reply
	if target.CPUs < len(offered) && turnTakers.holds(i.machine(), offered) < target.CPUs {
		survey, err = i.link.ask(ctx, timer.Request{Survey: true}, startPatience)
	}
	i.cores, i.releaseCores = turnTakers.take(i.machine(), offered, target.CPUs, survey.Busy)
	return err
}

func coreList(cores []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(cores), "[]"), " ", ",")
}

type machineCore struct {
	machine string
	core    int
}

// turnTakers has the cores of this program's instances that are called in turn.
var turnTakers = sharedCores{lock: lockCore}

// sharedCores gives instances the same cores, so that their times compare, and the least busy ones to begin with.
type sharedCores struct {
	mu   sync.Mutex
	held map[machineCore]*heldCore
	lock func(machineCore) (unlock func(), free bool)
}

type heldCore struct {
	users  int
	unlock func()
}

// holds counts the offered cores that are in use.
func (s *sharedCores) holds(machine string, offered []int) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, core := range offered {
		if s.held[machineCore{machine, core}] != nil {
			count++
		}
	}
	return count
}

// take chooses count of the offered cores, which come best first. busy is the share of time in which each works.
func (s *sharedCores) take(machine string, offered []int, count int, busy map[int]float64) ([]int, func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held = map[machineCore]*heldCore{}
	}
	const steps = 3 // a little load is no reason to take a lesser core
	rank := func(core int) int {
		if s.held[machineCore{machine, core}] != nil {
			return -1
		}
		return min(int(busy[core]*steps), steps-1)
	}
	ranked := slices.SortedStableFunc(slices.Values(offered), func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	var cores, taken []int
	for _, core := range ranked {
		key := machineCore{machine, core}
		if len(cores) == count {
			break
		} else if s.held[key] == nil {
			unlock, free := s.lock(key)
			if !free {
				taken = append(taken, core)
				continue
			}
			s.held[key] = &heldCore{unlock: unlock}
		}
		cores = append(cores, core)
	}
	for _, core := range taken[:count-len(cores)] {
		s.held[machineCore{machine, core}], cores = &heldCore{unlock: func() {}}, append(cores, core)
	}
	for _, core := range cores {
		s.held[machineCore{machine, core}].users++
	}
	return cores, sync.OnceFunc(func() { s.release(machine, cores) })
}

func (s *sharedCores) release(machine string, cores []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, core := range cores {
		key := machineCore{machine, core}
		s.held[key].users--
		if s.held[key].users == 0 {
			s.held[key].unlock()
			delete(s.held, key)
		}
	}
}

// lockCore tells other perfkits on this machine that a core is taken, since two that start together both find it
// idle. The core's folder in /sys is a thing that every user may lock, and that leaves nothing behind.
func lockCore(key machineCore) (unlock func(), free bool) {
	if key.machine != LocalMachine {
		return func() {}, true
	}
	folder, err := os.Open(fmt.Sprintf("/sys/devices/system/cpu/cpu%d", key.core))
	if err != nil {
		return func() {}, true
	}
	unlock = func() { _ = folder.Close() }
	if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK {
		unlock()
		return nil, false
	}
	return unlock, true
}

// CorePool hands the least used cores to each new instance, for those that run at once. The zero value is ready.
type CorePool struct {
	mu    sync.Mutex
	users map[machineCore]int
}

// take chooses count of the offered cores.
func (p *CorePool) take(machine string, offered []int, count int) (cores []int, release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.users == nil {
		p.users = map[machineCore]int{}
	}
	cores = slices.SortedStableFunc(slices.Values(offered), func(a, b int) int {
		return p.users[machineCore{machine, a}] - p.users[machineCore{machine, b}]
	})[:count]
	adjust := func(by int) {
		for _, core := range cores {
			p.users[machineCore{machine, core}] += by
		}
	}
	adjust(1)
	return cores, sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		adjust(-1)
	})
}
