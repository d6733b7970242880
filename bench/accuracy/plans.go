package main

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

var planners = [...]string{"perfkit", "perfkit, by ranges alone", "log-log lines + 20%"}

// verdict is how a plan does, in shares of the sizes, against a planner that knows every time.
type verdict struct {
	late, refused float64
	dearer        float64 // the mean excess cost of the sizes that are in time
}

// market is one function's targets with their true times at the sizes that all of them have.
type market struct {
	sizes   []int64
	seconds [][]float64 // by target and size
	prices  []float64
}

func newMarket(curves []datasets.Curve) market {
	var m market
	m.sizes, _ = runsBySize(curves[0])
	for _, curve := range curves {
		_, runs := runsBySize(curve)
		m.sizes = slices.DeleteFunc(m.sizes, func(size int64) bool { return runs[size] == nil })
	}
	for _, curve := range curves {
		_, runs := runsBySize(curve)
		m.seconds = append(m.seconds, list.Map(m.sizes, func(size int64) float64 { return list.Median(runs[size]) }))
	}
	return m
}

// cheapest returns the cheapest target that some times put within the objective, or -1.
func (m market) cheapest(objective float64, seconds func(target int) float64) int {
	best := -1
	for t, price := range m.prices {
		if seconds(t) <= objective && (best < 0 || seconds(t)*price < seconds(best)*m.prices[best]) {
			best = t
		}
	}
	return best
}

func (m market) judge(objective float64, route func(size int64) int) (v verdict) {
	var met float64
	for i, weight := range octaveWeights(m.sizes) {
		chosen, best := route(m.sizes[i]), m.cheapest(objective, func(t int) float64 { return m.seconds[t][i] })
		switch {
		case chosen < 0 && best >= 0:
			v.refused += weight
		case chosen < 0:
		case m.seconds[chosen][i] > objective:
			v.late += weight
		default:
			v.dearer += weight * (m.seconds[chosen][i]*m.prices[chosen]/m.seconds[best][i]/m.prices[best] - 1)
			met += weight
		}
	}
	if met > 0 {
		v.dearer /= met
	}
	return v
}

// judgePlans plans each function that has several targets from 16 sizes, at objectives all over its times.
func judgePlans(s source, verdicts map[string][]verdict) error {
	const objectives, premium, margin = 15, 1.3, 1.2 // a target's price is its speed to the power of the premium
	for _, curves := range list.GroupBy(s, func(c datasets.Curve) string { return c.Function }) {
		m, seen := newMarket(curves), list.Map(trials[1].tasks(curves, 0), func(k task) datasets.Curve { return k.seen })
		if len(curves) < 2 || len(seen) < len(curves) || len(m.sizes) < 20 {
			continue
		}
		all := slices.Concat(m.seconds...)
		for t, seconds := range m.seconds {
			m.prices = append(m.prices, math.Pow(slices.Min(all)/seconds[len(seconds)-1], premium))
			seen[t].Setup.USDPerHour = &m.prices[t]
		}
		set, err := model.Fit(seen, model.Options{})
		if err != nil {
			return err
		}
		lines, err := methods[1].fit(seen)
		if err != nil {
			return err
		}
		for i := range objectives {
			objective := slices.Min(all) * math.Pow(slices.Max(all)/slices.Min(all), float64(i+1)/(objectives+1))
			plan, err := segment.Make(set.Models, segment.Options{ObjectiveSeconds: objective})
			if err != nil {
				return err
			}
			f := plan.Functions[0]
			ranges := *f
			ranges.Aligned = nil
			routes := [len(planners)]func(size int64) int{
				func(size int64) int { return slices.Index(f.Targets, f.Route(size)) },
				func(size int64) int { return slices.Index(f.Targets, ranges.Route(size)) },
				func(size int64) int {
					return m.cheapest(objective, func(t int) float64 { return margin * lines[t](size).Seconds })
				},
			}
			for p, name := range planners {
				verdicts[name] = append(verdicts[name], m.judge(objective, routes[p]))
			}
		}
	}
	return nil
}
