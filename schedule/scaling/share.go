package scaling

import "slices"

// This file puts several calls on one instance, where a plan's segments allow it. A caller that does so tries
// [Pool.Join] before [Pool.Admit], passes each instance that it is handed to [Pool.Occupy], returns it to the pool when
// [Pool.Leave] finds it empty, and asks [Pool.Next] whenever there may be new room or a new first in the queue.

// Host is an instance that has calls in flight. Each has a limit, the concurrency of its segment, and
// the instance never has more calls than the lowest of their limits. So no call is slowed more than was planned.
type Host[I any] struct {
	Instance I
	Starting bool // the caller clears it once the instance can run calls

	calls   int
	limits  []limitCount // by rising limit
	retired bool
}

type limitCount struct{ limit, calls int }

// Calls returns the number in flight.
func (h *Host[I]) Calls() int { return h.calls }

func (h *Host[I]) hasRoom() bool { return h.calls > 0 && h.calls < h.limits[0].limit && !h.retired }

// count adds or removes a call, and keeps the pool's list of hosts that have room.
func (p *Pool[I, R]) count(h *Host[I], limit, change int) {
	had := h.hasRoom()
	at, found := slices.BinarySearchFunc(h.limits, limit, func(l limitCount, limit int) int { return l.limit - limit })
	if !found {
		h.limits = slices.Insert(h.limits, at, limitCount{limit: limit})
	}
	h.calls, h.limits[at].calls = h.calls+change, h.limits[at].calls+change
	if h.limits[at].calls == 0 {
		h.limits = slices.Delete(h.limits, at, at+1)
	}
	if h.hasRoom() && !had {
		p.roomy = append(p.roomy, h)
	} else if had && !h.hasRoom() {
		p.unlist(h)
	}
}

func (p *Pool[I, R]) unlist(h *Host[I]) {
	p.roomy = slices.DeleteFunc(p.roomy, func(other *Host[I]) bool { return other == h })
}

// Occupy puts the first call on an instance.
func (p *Pool[I, R]) Occupy(instance I, limit int, starting bool) *Host[I] {
	h := &Host[I]{Instance: instance, Starting: starting}
	p.count(h, limit, 1)
	return h
}

// Join puts a new request on a busy instance, or returns nil. It overtakes none that waits.
func (p *Pool[I, R]) Join(limit int) *Host[I] {
	if p.waiting.Len() > 0 {
		return nil
	}
	return p.join(limit)
}

// join takes the fullest instance with room, which lets the others fall idle and be released.
// One that is still starting comes after all that are ready, the idle ones too.
func (p *Pool[I, R]) join(limit int) (best *Host[I]) {
	for _, h := range p.roomy {
		if h.calls >= limit || h.Starting && p.idle.Len() > 0 {
			continue
		}
		if best == nil || best.Starting && !h.Starting || best.Starting == h.Starting && h.calls > best.calls {
			best = h
		}
	}
	if best != nil {
		p.count(best, limit, 1)
	}
	return best
}

// Next puts the request that has waited longest on a busy instance, or returns a nil host.
func (p *Pool[I, R]) Next(limitOf func(*R) int) (request R, h *Host[I]) {
	if p.waiting.Len() > 0 && len(p.roomy) > 0 {
		h = p.join(limitOf(p.waiting.Front()))
	}
	if h != nil {
		request = p.waiting.Pop()
	}
	return request, h
}

// Leave takes a call off an instance. After the last, the instance is for [Pool.Done] or [Pool.Lost].
func (p *Pool[I, R]) Leave(h *Host[I], limit int) (empty bool) {
	p.count(h, limit, -1)
	return h.calls == 0
}

// Retire keeps further calls off an instance that is broken.
func (p *Pool[I, R]) Retire(h *Host[I]) {
	h.retired = true
	p.unlist(h)
}
