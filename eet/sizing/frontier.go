package sizing

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/perfkit/perfkit/input"
)

// Frontier returns fleets of rising cost and throughput, each the cheapest for what it delivers, up to the
// first that delivers top or the fastest on offer. If there are more than points of them, it returns those
// for evenly spaced throughputs. The time allowed is shared among the searches.
func (p Problem) Frontier(ctx context.Context, top float64, points int) ([]Choice, error) {
	if points < 1 {
		return nil, input.Errorf("a frontier needs at least one point")
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	largest, err := p.evaluate(p.maxCounts())
	if err != nil {
		return nil, err
	}
	if largest.Throughput == 0 {
		return nil, ErrNoFleet
	}
	top = min(top, largest.Throughput)
	ctx, cancel := context.WithTimeout(ctx, p.timeLeft(ctx))
	defer cancel()
	const step = 1e3 * tolerance // the least gain that makes a new point
	searchesLeft := 2 * points
	climb := func(next func(reached float64) float64) (frontier []Choice, done bool, err error) {
		for reached := 0.0; reached < top*(1-tolerance); searchesLeft-- {
			if len(frontier) == points {
				return frontier, false, nil
			}
			share, cancel := context.WithTimeout(ctx, p.timeLeft(ctx)/time.Duration(max(searchesLeft, 1)))
			choice, err := p.Cheapest(share, min(next(reached), top))
			cancel()
			if err != nil {
				return nil, false, err
			}
			// A search that breaks no ties, or was cut short, can be outdone by the next.
			dominated := func(c Choice) bool { return c.USDPerHour >= choice.USDPerHour*(1-tolerance) }
			frontier = slices.DeleteFunc(frontier, dominated)
			frontier, reached = append(frontier, choice), choice.Throughput
		}
		return frontier, true, nil
	}
	frontier, done, err := climb(func(reached float64) float64 { return max(reached*(1+step), top*step) })
	if done || err != nil {
		return frontier, err
	}
	spacing := top / float64(points)
	frontier, _, err = climb(func(reached float64) float64 { return spacing * (math.Floor(reached/spacing+step) + 1) })
	return frontier, err
}
