package timer

import (
	"sync"
	"sync/atomic"
	"time"
)

// Outside a container, the timer holds all the function's processes together to the limit.

const memoryCheckInterval = 50 * time.Millisecond

// memoryWatch lets calls in flight share a look at the processes.
type memoryWatch struct {
	mu     sync.Mutex
	within time.Time // when they were last found within the limit
}

func (t *timer) exceedsMemory(peakBytes int64) bool {
	return t.setup.MemoryBytes > 0 && peakBytes > t.setup.MemoryBytes
}

func (t *timer) overMemory() bool {
	t.memory.mu.Lock()
	defer t.memory.mu.Unlock()
	if t.setup.MemoryBytes == 0 || time.Since(t.memory.within) < memoryCheckInterval/2 {
		return false
	}
	if t.exceedsMemory(residentBytes()) {
		return true
	}
	t.memory.within = time.Now()
	return false
}

// limitMemory stops a server that passes the limit, until the function that it returns is called.
func (t *timer) limitMemory(s *server, interval time.Duration) (stop func()) {
	if t.setup.MemoryBytes == 0 || s == nil || s.resident == nil {
		return func() {}
	}
	var stopped atomic.Bool
	var check func()
	check = func() {
		if stopped.Load() {
			return
		}
		if t.overMemory() {
			t.stopForMemory(s)
			return
		}
		time.AfterFunc(interval, check)
	}
	first := time.AfterFunc(interval, check)
	return func() { stopped.Store(true); first.Stop() }
}

func (t *timer) stopForMemory(s *server) {
	s.overMemory.Store(true)
	t.drop(s.resident)
}
