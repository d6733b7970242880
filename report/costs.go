package report

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/internal/words"
)

var cost = measure{
	func(c *curve, size, seconds float64) float64 {
		if c.terms == nil {
			return 0
		}
		return words.Million * c.terms.ExpectedCost(int64(size), seconds)
	},
	units.Dollars,
}

// costCharts shows cost twice: over several decades, two targets whose costs differ by half look the same.
func (s plotting) costCharts() []*chart {
	isFree := func(c *curve) bool { return c.terms == nil || c.terms.USDPerHour == 0 }
	paid := slices.DeleteFunc(slices.Clone(s.curves), isFree)
	if len(paid) == 0 {
		return nil
	}
	caption := "The price times the expected, billed time, with that of the calls that fail."
	if len(paid) < len(s.curves) {
		caption += " Free targets are not drawn."
	}
	absolute := s.newChart("cost", "cost of a call", figure.Log("a million calls", units.Dollars), caption)
	s.drawModels(absolute, cost)
	if len(paid) == 1 {
		return []*chart{absolute}
	}

	relative := s.newChart("relative-cost", "cost against the cheapest", figure.Log("times the lowest cost", times),
		"The line at 1× is the cheapest target at that size, whether or not it meets the objective.")
	cheapest := map[float64]float64{}
	s.drawModels(relative, measure{func(c *curve, size, seconds float64) float64 {
		if cheapest[size] == 0 {
			cheapest[size] = lowestCost(paid, size)
		}
		return cost.of(c, size, seconds) / cheapest[size]
	}, times})
	return []*chart{absolute, relative}
}

func lowestCost(curves []*curve, size float64) float64 {
	lowest := math.Inf(1)
	for _, c := range curves {
		if p := c.model.Envelope(int64(size)); p.Reason == "" && !p.Extrapolated {
			lowest = min(lowest, cost.of(c, size, p.Seconds))
		}
	}
	return lowest
}
