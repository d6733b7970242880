package latency

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// tolerance is the relative difference below which two costs are the same.
const tolerance = 1e-9

// problem is a queue, the machines on offer for it, and how hard a search may try.
type problem struct {
	*queue
	prices  []float64
	most    []int
	allowed int     // late requests
	rate    float64 // of requests that go on for ever, which a fleet must outpace; otherwise 0
	// able lists, for each sort of request that some machine on offer can run, the types that can.
	able [][]int
	*effort
}

// effort bounds a search by the requests that it simulates, so that its answer is the same on any computer.
type effort struct {
	ctx      context.Context
	deadline time.Time
	left     atomic.Int64
}

// newEffort goes by the clock if it is given a time.
func newEffort(ctx context.Context, steps int64, limit time.Duration) *effort {
	e := &effort{ctx: ctx}
	if limit > 0 {
		steps, e.deadline = math.MaxInt64, time.Now().Add(limit)
	}
	e.left.Store(steps)
	return e
}

func (e *effort) spend(steps int) { e.left.Add(-int64(steps)) }

func (e *effort) exhausted() bool {
	return e.left.Load() <= 0 || e.ctx.Err() != nil || !e.deadline.IsZero() && time.Now().After(e.deadline)
}

// cost is +Inf for no fleet.
func (p *problem) cost(fleet []int) float64 {
	if fleet == nil {
		return math.Inf(1)
	}
	return dot(fleet, p.prices)
}

// keepsUp is false for a fleet that would never answer some sort of request, however rare, and for one
// whose queue would grow without end, which a finite sample may not show.
func (p *problem) keepsUp(fleet []int) bool {
	for _, types := range p.able {
		if !slices.ContainsFunc(types, func(j int) bool { return fleet[j] > 0 }) {
			return false
		}
	}
	speed := 0.0
	for j, m := range p.machines {
		if fleet[j] > 0 && !m.whole {
			return true
		}
		speed += float64(fleet[j]) / m.mean
	}
	return speed > p.rate*(1+roundoff)
}

// misses is [queue.late] with the problem's own limit.
func (p *problem) misses(fleet []int) int {
	if !p.keepsUp(fleet) {
		return p.allowed + 1
	}
	late, steps := p.late(fleet, p.allowed)
	p.spend(steps)
	return late
}

func (p *problem) onTime(fleet []int) bool { return p.misses(fleet) <= p.allowed }

// fewest returns the first count from low to high that is enough, or high+1, given that more never hurt.
// It looks near the guess first.
func fewest(low, high, guess int, enough func(count int) bool) int {
	tooFew, plenty := low-1, high+1
	guess = min(max(guess, low), high)
	for stride := max(1, guess/8); plenty-tooFew > 1; stride *= 2 {
		if guess <= tooFew || guess >= plenty {
			guess, stride = (tooFew+plenty)/2, 0
		}
		if enough(guess) {
			plenty, guess = guess, guess-stride
		} else {
			tooFew, guess = guess, min(guess+stride, high)
		}
	}
	return plenty
}

// load is the machines of a type that the requests would keep busy if they came evenly.
func (q *queue) load(j int) float64 {
	return q.machines[j].mean * float64(len(q.arrivals)) / (q.arrivals[len(q.arrivals)-1]*q.gaps + q.objective)
}

// alone returns the fewest machines of one type, up to most, that are on time, or 0.
// With machines that are all alike one more never delays a request, so a bisection is exact.
func (p *problem) alone(j, most int) int {
	fleet := make([]int, len(p.machines))
	enough := func(count int) bool { fleet[j] = count; return p.onTime(fleet) }
	if most < 1 || p.only(j).hopeless([]int{1}) > p.allowed || most < p.most[j] && !enough(most) {
		return 0
	}
	const usualSlack = 1.25
	if count := fewest(1, most, int(min(usualSlack*p.load(j)+1, float64(most))), enough); count <= most {
		return count
	}
	return 0
}

// affordable is the most machines of a type that can be added to a fleet and keep its cost below a ceiling.
// It is negative if the fleet costs too much already.
func (p *problem) affordable(fleet []int, j int, ceiling float64) int {
	left := ceiling*(1-tolerance) - p.cost(fleet)
	if left <= 0 {
		return -1
	}
	return int(min(float64(p.most[j]-fleet[j]), math.Ceil(left/p.prices[j])-1))
}

func with(fleet []int, j, change int) []int {
	fleet = slices.Clone(fleet)
	fleet[j] += change
	return fleet
}
