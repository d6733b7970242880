package harness

import (
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// leftMemory tells a call's own peak from memory that earlier calls left in a function that stays up. Most allocators
// keep what is freed, so after one large call every small one would read as large.
type leftMemory struct {
	held  int64  // after the last call
	rises []rise // that have not been given back, the lowest first
}

// rise is a call after which the function held notably more.
type rise struct {
	at       datasets.Point
	from, to int64
}

func notablyMore(bytes, than int64) bool { return bytes > than+than/10+1<<20 }

// own returns a call's peak, or 0 if that may be what a larger call left. Held is what this one has left.
func (m *leftMemory) own(at datasets.Point, peak, held int64) int64 {
	byLarger := slices.ContainsFunc(m.rises, func(r rise) bool { return !r.at.AtMost(at) })
	if byLarger && !notablyMore(peak, m.held) {
		peak = 0
	}
	if m.held == 0 { // what the first call leaves cannot be told from the program itself
		m.rises = []rise{{to: held}}
	}
	for last := len(m.rises) - 1; last > 0 && !notablyMore(held, m.rises[last].from); last-- {
		m.rises = m.rises[:last]
	}
	last := &m.rises[len(m.rises)-1]
	if notablyMore(held, last.to) {
		m.rises = append(m.rises, rise{at, last.to, held})
	} else {
		last.to = min(last.to, held)
	}
	m.held = held
	return peak
}
