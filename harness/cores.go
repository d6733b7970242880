package harness

import (
	"slices"
	"sync"
)

// CorePool hands the least used cores to each new instance. The zero value is ready to use.
type CorePool struct {
	mu    sync.Mutex
	users map[machineCore]int
}

type machineCore struct {
	machine string
	core    int
}

// take chooses count of the offered cores. A nil pool always gives the first.
func (p *CorePool) take(machine string, offered []int, count int) (cores []int, release func()) {
	if p == nil {
		return offered[:count], func() {}
	}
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
