package simulation

import (
	"math"

	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/scaling"
)

// This file runs several calls on one instance. While it has k, each advances at the pace that was measured for its
// size with k in flight, and pays a kth of the price.

type host = scaling.Host[*shared]

// shared is the calls on a busy instance. It has one event: the end of its start, or of the first call to end.
type shared struct {
	event int
	since float64 // when its calls last advanced, or when they can begin
	calls []sharedCall
}

type sharedCall struct {
	Task
	limit       int
	pace        *scaling.Pace
	company     int     // the number in flight that pace is for
	alone, lone float64 // its expected time with no company, and its own draw of that
	failed      bool
	fixed       float64 // the wait for its time-out, if it ends so

	left          float64 // the part of it that is still to do
	takes         float64 // the whole of it, at the present pace
	seconds, held float64 // so far: its time, and its share of the instance's
}

// paceOf returns how a call fares with so many in flight. It keeps the last answer, which is asked for at every event.
func (s *service) paceOf(p *pool, c *sharedCall, calls int) *scaling.Pace {
	if c.company != calls {
		c.pace, c.company = s.paces.At(p.Target.Model, p.Function.RoundUp(c.Size), calls), calls
	}
	return c.pace
}

// limitOf returns the most calls in flight that a planned request allows.
func (s *service) limitOf(request *Task) int {
	return s.plan.Functions[request.Type].SegmentAt(request.point()).InFlight()
}

// occupy gives an instance, which can begin at start, its first call.
func (s *service) occupy(p *pool, request *Task, limit int, start float64) {
	h := p.Occupy(&shared{since: start}, limit, start > s.now)
	h.Instance.event = s.newEvent(occupant{p, h})
	s.join(p, h, request)
}

// join adds a request to the calls of an instance that the pool has already counted it on.
func (s *service) join(p *pool, h *host, request *Task) {
	s.progress(h.Instance)
	c, e := sharedCall{Task: *request, limit: s.limitOf(request), left: 1}, s.estimate(p, request)
	c.alone, c.lone = e.Seconds, s.loneSeconds(e, request)
	failures := e.Failures
	if s.among(failures.TimedOut, failures.Calls, request) {
		c.fixed = failures.TimeoutSeconds
	}
	if h.Calls() > 1 {
		if loaded := s.paceOf(p, &c, h.Calls()).Failures; loaded.Rate() > failures.Rate() {
			failures = loaded
		}
	}
	c.failed = c.fixed > 0 || s.among(failures.Failed, failures.Calls, request)
	h.Instance.calls = append(h.Instance.calls, c)
	s.setPace(p, h)
}

// progress brings an instance's calls up to now.
func (s *service) progress(on *shared) {
	if passed := s.now - on.since; passed > 0 {
		for i := range on.calls {
			c := &on.calls[i]
			c.left, c.seconds, c.held = c.left-passed/c.takes, c.seconds+passed, c.held+passed/float64(len(on.calls))
		}
		on.since = s.now
	}
}

// setPace times an instance's calls for their present number, and schedules its event.
func (s *service) setPace(p *pool, h *host) {
	on, soonest := h.Instance, math.Inf(1)
	for i := range on.calls {
		switch c := &on.calls[i]; {
		case c.fixed > 0:
			c.takes = c.fixed
		case len(on.calls) == 1:
			c.takes = c.lone
		case s.opts.Noise.Shape == noise.Modelled:
			pace := s.paceOf(p, c, len(on.calls))
			c.takes = c.alone * pace.Mean * pace.Draw(float64(c.normal))
		default:
			c.takes = c.lone * s.paceOf(p, c, len(on.calls)).Mean
		}
		soonest = min(soonest, on.calls[i].left*on.calls[i].takes)
	}
	if h.Starting {
		soonest = 0
	}
	s.schedule(on.event, on.since+max(0, soonest))
}

// finishShared ends the call of an instance that is nearest its end, and reports whether that was its last.
func (s *service) finishShared(p *pool, h *host) (empty bool) {
	on := h.Instance
	if h.Starting {
		h.Starting = false
		s.setPace(p, h)
		return false
	}
	s.progress(on)
	first := 0
	for i := range on.calls {
		if on.calls[i].left*on.calls[i].takes < on.calls[first].left*on.calls[first].takes {
			first = i
		}
	}
	c, last := on.calls[first], len(on.calls)-1
	on.calls[first], on.calls = on.calls[last], on.calls[:last]
	s.book(p, s.now-c.Arrival, c.failed)
	if c.seconds > 0 {
		s.totals.ExecutionUSD += p.Target.Cost(c.seconds) * c.held / c.seconds
	}
	empty = p.Leave(h, c.limit)
	if !empty {
		s.setPace(p, h)
	}
	return empty
}

// fill moves waiting requests to the busy instances that have room for them.
func (s *service) fill(p *pool) {
	for {
		request, h := p.Next(s.limitOf)
		if h == nil {
			return
		}
		s.join(p, h, &request)
	}
}
