package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

const (
	leastRuns   = 3    // of a size that is cheap or listed, or chosen by Slate
	cheapShare  = 0.02 // of the unitCost
	enoughSizes = 100  // ends the search for new sizes; the round that passes it is finished
)

func (c *track[K]) isCheap(at K) bool { return c.kind.costAt(at) <= cheapShare*c.unitCost() }

// needed returns the runs to make whatever the accuracy, because the estimate cannot be trusted without them.
func (c *curve) needed() []int64 {
	sizes := c.unfilled()
	if c.Method == Auto {
		sizes = slices.Concat(sizes, c.disputed(), c.cleaned.Repeat)
	}
	if c.Method == Auto && len(c.Sizes) == 0 && c.survey != nil {
		sizes = slices.Concat(sizes, c.surprising(), c.unexplored())
	}
	slices.Sort(sizes)
	return slices.DeleteFunc(slices.Compact(sizes), func(size int64) bool { return c.excludes(size) || c.futile(size) })
}

// unfilled returns the sizes that lack their least runs: three where the size is cheap, listed or
// the method is Slate, and otherwise one. The anchor gets later ones too, to show a long warm-up.
func (c *track[K]) unfilled() []K {
	var sizes []K
	for i, p := range c.working {
		least := 1
		if len(c.Sizes) > 0 || c.Method == Slate || c.isCheap(p.at) {
			least = leastRuns
		} else if p.tries < 2 && (i == 0 || i <= fewestVisits && c.warmupFit.calls > 0) {
			least = 2 // however costly, the first call was cold, and if it was slow, so may be the first of each size
		}
		if p.runs < least && p.timeless < least {
			sizes = append(sizes, p.at)
		} else if i == 0 && c.Resident && c.isCheap(p.at) && p.last < len(c.samples)*3/4 {
			sizes = append(sizes, p.at)
		}
	}
	return sizes
}

// unwarmed returns the sizes that have only warm-up runs, but for the costly ones, which can wait.
func (c *track[K]) unwarmed() []K {
	const share = 0.05 // of the budget
	return list.Where(c.inputsOf(c.cleaned.Cold), func(at K) bool {
		return c.calls[at].timeless == 0 && !c.futile(at) && c.kind.wallAt(at) < share*c.BudgetSeconds
	})
}

// disputed returns the sizes whose two runs disagree, whose only run cleaning would drop, or that fail where
// others seldom do.
func (c *track[K]) disputed() []K {
	var sizes []K
	for _, p := range c.working {
		apart := math.Log(p.slowest/p.quickest) > max(math.Log(leastSlowdown), 4*math.Sqrt(p.variance))
		if p.failures > 0 && p.tries < 2*openingRuns && float64(p.failures) > 10*float64(p.tries)*c.failureRate(0) {
			sizes = append(sizes, p.at) // it may fail more often than the others
		}
		if p.runs == 2 && apart || p.kept == 0 && p.runs > 0 && p.runs < leastRuns {
			sizes = append(sizes, p.at)
		}
	}
	return sizes
}

// surprising returns the sizes whose only run is far slower than the model expects, by this curve's standards.
func (c *curve) surprising() []int64 {
	misses := list.Map(c.timed, func(p *point) float64 { return math.Abs(c.survey.Surprise(p.size)) })
	limit := max(math.Log(leastSlowdown), 4*list.LowMedian(misses))
	var sizes []int64
	for _, p := range c.timed {
		if p.runs == 1 && c.survey.Surprise(p.size) > limit {
			sizes = append(sizes, p.size)
		}
	}
	return sizes
}

// gapSize picks a new size in the gap above timed point i, unless there is no room or sizes in it fail.
func (c *curve) gapSize(i int) (size int64, ok bool) {
	if i+1 >= len(c.timed) || len(c.points) >= enoughSizes || c.tooManyFail() {
		return 0, false
	}
	a, b := c.timed[i], c.timed[i+1]
	if at, _ := find(c.points, a.size); c.points[at+1] != b {
		return 0, false
	}
	return c.between(a.size, b.size)
}

// unexplored returns a size in each gap that an estimate of the mean error would pass over: one that holds a cliff,
// where a plan may change target, and a wide one, which can hide more than the model has a sign of.
func (c *curve) unexplored() []int64 {
	widest := max(tuning.WideGap, units.LogRatio(c.Max, c.Min)/tuning.MostWideGaps)
	var sizes []int64
	for i, p := range c.timed {
		size, ok := c.gapSize(i)
		if !ok {
			continue
		}
		width := units.LogRatio(c.timed[i+1].size, p.size)
		cliff := slices.ContainsFunc(c.survey.Steps, func(step model.Cliff) bool {
			return step.From == p.size && step.Factor > leastSlowdown
		})
		if width > widest && (c.isCheap(size) || c.survey.Doubt(size) > tuning.Unsure*c.Accuracy) ||
			cliff && width > tuning.NarrowCliff && c.costAt(size) <= tuning.CliffCost*c.unitCost() {
			sizes = append(sizes, size)
		}
	}
	return sizes
}
