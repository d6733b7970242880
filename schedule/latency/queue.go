package latency

import (
	"math"
	"slices"
)

// roundoff keeps a request that takes exactly the objective on time, though times are held in single precision.
const roundoff = 1e-6

// queue is requests that wait in one line for the machines of a fleet.
//
// A free machine takes the oldest request that it can, and a new request the machine that has been free longest.
// That is the same as giving each request, in order of arrival, to the machine that can take it and is free first.
// So no events are needed, only the time at which each machine is next free.
type queue struct {
	arrivals  []float64
	machines  []*machine
	objective float64
	gaps      float64 // multiplies the arrival times
}

// stretch is the requests from one index up to another, in the copy of the trace that starts at the offset.
type stretch struct{ offset, from, to int }

// samples is the number of requests in all copies of the trace.
func (q *queue) samples() int { return len(q.machines[0].times) }

func (q *queue) copies() (all []stretch) {
	for offset := 0; offset < q.samples(); offset += len(q.arrivals) {
		all = append(all, stretch{offset, 0, len(q.arrivals)})
	}
	return all
}

// pool is a fleet's machines of one type.
type pool struct {
	kind  int
	times []float32
	free  []float64 // a heap of when each place for a request is next free
}

func (q *queue) pools(fleet []int) (pools []pool, places int) {
	for j, count := range fleet {
		if m := q.machines[j]; count > 0 {
			pools = append(pools, pool{j, m.times, make([]float64, min(count*m.calls, len(q.arrivals)))})
			places += len(pools[len(pools)-1].free)
		}
	}
	return pools, places
}

// outcome is what became of one request.
type outcome struct {
	wait, seconds float32 // seconds is as in [machine.times]
	machine       int32   // its type, or -1 if none could take the request
}

// late counts the requests that miss the objective, and stops once they are more than limit.
// It also returns how much work that was, in requests.
func (q *queue) late(fleet []int, limit int) (late, steps int) {
	pools, places := q.pools(fleet)
	for offset := 0; offset < q.samples() && late <= limit; offset += len(q.arrivals) {
		more, ran := q.run(pools, stretch{offset, 0, len(q.arrivals)}, limit-late, nil)
		late, steps = late+more, steps+ran+places/8
	}
	return late, steps
}

// outcomes runs all the requests.
func (q *queue) outcomes(fleet []int) []outcome {
	pools, _ := q.pools(fleet)
	log := make([]outcome, q.samples())
	for _, s := range q.copies() {
		q.run(pools, s, math.MaxInt, log)
	}
	return log
}

func (q *queue) isLate(o outcome) bool {
	return o.seconds < 0 || float64(o.wait)+float64(o.seconds) > q.objective*(1+roundoff)
}

// run starts a stretch with every machine free. The log may be nil.
func (q *queue) run(pools []pool, s stretch, limit int, log []outcome) (late, ran int) {
	for _, p := range pools {
		clear(p.free)
	}
	objective := q.objective * (1 + roundoff)
	for i, arrival := range q.arrivals[s.from:s.to] {
		request := s.offset + s.from + i
		var taker *pool
		free := math.Inf(1)
		for k := range pools {
			if p := &pools[k]; p.free[0] < free && p.times[request] != never {
				taker, free = p, p.free[0]
			}
		}
		o := outcome{0, never, -1}
		if taker != nil {
			arrival *= q.gaps
			start := arrival
			if free > start {
				start = free
			}
			o = outcome{float32(start - arrival), taker.times[request], int32(taker.kind)}
			replaceFirst(taker.free, start+math.Abs(float64(o.seconds)))
		}
		if log != nil {
			log[request] = o
		}
		if o.seconds < 0 || float64(o.wait)+float64(o.seconds) > objective {
			late++
			if late > limit {
				return late, i + 1
			}
		}
	}
	return late, s.to - s.from
}

// replaceFirst puts a time in place of the earliest of a heap.
func replaceFirst(heap []float64, time float64) {
	at := 0
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) {
			step := 0
			if heap[child+1] < heap[child] { // as a number, this costs no mispredicted branch
				step = 1
			}
			child += step
		}
		if heap[child] >= time {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = time
}

// only returns the queue of one machine type.
func (q *queue) only(j int) *queue {
	return &queue{q.arrivals, q.machines[j : j+1], q.objective, q.gaps}
}

// part returns the queue of some requests, by their rising indexes, for one machine type.
func (q *queue) part(requests []int32, j int) *queue {
	whole := q.machines[j]
	m := &machine{calls: whole.calls, doubt: whole.doubt}
	m.times = make([]float32, 0, q.samples()/len(q.arrivals)*len(requests))
	arrivals := make([]float64, len(requests))
	for k, i := range requests {
		arrivals[k] = q.arrivals[i]
	}
	for _, s := range q.copies() {
		for _, i := range requests {
			m.times = append(m.times, whole.times[s.offset+int(i)])
		}
	}
	m.whole = !slices.Contains(m.times, never)
	m.mean = held(m.times) / float64(len(m.times)*m.calls)
	return &queue{arrivals, []*machine{m}, q.objective, q.gaps}
}

// hopeless counts the requests that are late on every machine type that a fleet has, however many there are.
func (q *queue) hopeless(fleet []int) (count int) {
	for _, seconds := range q.soonest(fleet) {
		if float64(seconds) > q.objective*(1+roundoff) {
			count++
		}
	}
	return count
}

// soonest returns the least time in which a fleet's machine types answer each request.
func (q *queue) soonest(fleet []int) []float32 {
	soonest := slices.Repeat([]float32{never}, q.samples())
	for j, m := range q.machines {
		for i := 0; fleet[j] > 0 && i < len(soonest); i++ {
			if t := m.times[i]; t > 0 && t < soonest[i] {
				soonest[i] = t
			}
		}
	}
	return soonest
}
