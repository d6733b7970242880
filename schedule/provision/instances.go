package provision

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/schedule/traffic"
	"github.com/perfkit/perfkit/segment"
)

// tried is how a target fared, by the instances that it kept running.
type tried map[int]simulation.PoolResult

// instances gives a plan the minimum instances with the lowest cost that leave few enough requests late.
//
// What becomes of a target's requests does not depend on the other targets. So one simulation tries a count for each,
// and any counts that were tried can be combined. Each round halves the gaps on both sides of the best combination.
func (s *search) instances(plan *segment.Plan, requests int64) (Outcome, error) {
	const mostRounds = 40
	targets := list.Where(plan.Functions[0].Targets, func(t *segment.PricedTarget) bool { return t.Candidate })
	known := list.Map(targets, func(*segment.PricedTarget) tried { return tried{} })
	run := func(counts []int) (simulation.GroupResult, error) {
		for k, t := range targets {
			t.MinInstances = counts[k]
		}
		return s.simulate(plan)
	}
	next, best := list.Map(targets, func(t *segment.PricedTarget) int { return s.least(plan.Functions[0], t) }), []int(nil)
	for round, more := 0, true; more && round < mostRounds; round++ {
		group, err := run(next)
		if err != nil {
			return Outcome{}, err
		}
		for k, pool := range group.Pools {
			known[k][next[k]] = pool
		}
		allowed := int64(float64(requests)*(100-s.function.Percentile)/100+1e-9) - group.Unplanned
		best, more = cheapest(known, allowed), false
		for k := range targets {
			next[k] = known[k].next(best[k])
			more = more || next[k] != best[k]
		}
	}
	group, err := run(best)
	return s.outcome(plan, group), err
}

// least is the fewest instances that a target may keep. One that has requests and no known cold start keeps one,
// because scaling to nothing would seem to cost no time.
func (s *search) least(f *segment.Function, t *segment.PricedTarget) int {
	for _, want := range s.Planning.Functions {
		for _, key := range []string{t.Name, ""} {
			if count, ok := want.MinInstances[key]; ok && want.Function == s.function.Name {
				return count
			}
		}
	}
	asks := func(k traffic.Kind) bool { return k.Type == s.index && f.RouteAt(k.Point) == t }
	if t.ColdStartSeconds == 0 && !s.Simulation.NoColdStarts && slices.ContainsFunc(s.requests.Kinds, asks) {
		return 1
	}
	return 0
}

// next returns a count that is worth trying near the best so far, or that one if there is none.
func (t tried) next(best int) int {
	counts := slices.Sorted(maps.Keys(t))
	at, most := slices.Index(counts, best), counts[len(counts)-1]
	switch {
	case t[most].Peak > most: // with that many, none would have to start
		return t[most].Peak
	case at > 0 && best-counts[at-1] > 1:
		return (counts[at-1] + best) / 2
	case at+1 < len(counts) && counts[at+1]-best > 1:
		return min(2*best+1, (best+counts[at+1])/2)
	}
	return best
}

// cheapest picks a count for each target. If none leave few enough requests late, it picks those that leave fewest.
func cheapest(known []tried, allowed int64) []int {
	type choice struct {
		counts []int
		missed int64
		usd    float64
	}
	front := []choice{{}} // by rising cost, each with fewer late requests than the one before
	for _, t := range known {
		var longer []choice
		for _, count := range slices.Sorted(maps.Keys(t)) {
			for _, c := range front {
				counts := append(slices.Clone(c.counts), count)
				longer = append(longer, choice{counts, c.missed + t[count].Missed, c.usd + t[count].USD})
			}
		}
		slices.SortStableFunc(longer, func(a, b choice) int { return cmp.Compare(a.usd, b.usd) })
		fewest := int64(math.MaxInt64)
		front = list.Where(longer, func(c choice) bool {
			gains := c.missed < fewest
			fewest = min(fewest, c.missed)
			return gains
		})
	}
	if at := slices.IndexFunc(front, func(c choice) bool { return c.missed <= allowed }); at >= 0 {
		return front[at].counts
	}
	return front[len(front)-1].counts
}
