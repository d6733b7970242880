package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/units"
)

const (
	leastRuns   = 3    // of a size that is cheap or listed, or chosen by Slate
	cheapShare  = 0.02 // of the unitCost
	enoughSizes = 100  // ends the search for new sizes; the round that passes it is finished
)

func (c *curve) isCheap(size int64) bool { return c.costAt(size) <= cheapShare*c.unitCost() }

// needed returns the runs to make whatever the accuracy, because the estimate cannot be trusted without them.
func (c *curve) needed(links chain) []int64 {
	sizes := c.unfilled()
	if c.Method == Auto {
		sizes = slices.Concat(sizes, c.disputed(), c.cleaned.Repeat)
	}
	if c.Method == Auto && links != nil {
		sizes = slices.Concat(sizes, c.surprising(links), c.unexplored(links))
	}
	slices.Sort(sizes)
	return slices.DeleteFunc(slices.Compact(sizes), func(size int64) bool { return c.excludes(size) || c.futile(size) })
}

// unfilled returns the sizes that lack their least runs: three where the size is cheap, listed or
// the method is Slate, and otherwise one. The anchor gets later ones too, to show a long warm-up.
func (c *curve) unfilled() []int64 {
	var sizes []int64
	for i, p := range c.working {
		least := 1
		if len(c.Sizes) > 0 || c.Method == Slate || c.isCheap(p.size) {
			least = leastRuns
		} else if i == 0 && p.tries < 2 {
			least = 2 // however costly, the first call was cold
		}
		if p.runs < least && p.timeless < least {
			sizes = append(sizes, p.size)
		} else if i == 0 && c.Resident && c.isCheap(p.size) && p.last < len(c.samples)*3/4 {
			sizes = append(sizes, p.size)
		}
	}
	return sizes
}

// unwarmed returns the sizes that have only warm-up runs, but for the costly ones, which can wait.
func (c *curve) unwarmed() []int64 {
	const share = 0.05 // of the budget
	var sizes []int64
	for _, size := range c.cleaned.Cold {
		if of := c.calls[size]; of != nil && of.timeless == 0 && !c.futile(size) && c.wallAt(size) < share*c.BudgetSeconds {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// disputed returns the sizes whose two runs disagree, whose only run cleaning would drop, or that fail where
// others seldom do.
func (c *curve) disputed() []int64 {
	var sizes []int64
	for _, p := range c.working {
		apart := math.Log(p.slowest/p.quickest) > max(math.Log(leastSlowdown), 4*math.Sqrt(p.variance))
		if p.failures > 0 && p.tries < 2*openingRuns && float64(p.failures) > 10*float64(p.tries)*c.failureRate(0) {
			sizes = append(sizes, p.size) // it may fail more often than the others
		}
		if p.runs == 2 && apart || p.kept == 0 && p.runs > 0 && p.runs < leastRuns {
			sizes = append(sizes, p.size)
		}
	}
	return sizes
}

// surprising returns the sizes with one run that is far off the line of their neighbours, by this curve's standards.
func (c *curve) surprising(links chain) []int64 {
	offsets := make([]float64, len(links))
	for i, l := range links {
		offsets[i] = math.Abs(l.offset)
	}
	limit := max(math.Log(leastSlowdown), 4*lowMedian(offsets))
	var sizes []int64
	for i, p := range c.timed {
		offset := links[i].offset
		if i > 1 && i == len(links)-1 {
			offset = -links[i-1].offset // a spike at the end shows as a dip in its neighbour
		}
		if p.runs == 1 && offset > limit {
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

// unexplored returns a size in each gap that an estimate of the mean error would pass over: a wide
// one, unless it is costly and the curve is straight at both its ends, and one that holds a cliff.
func (c *curve) unexplored(links chain) []int64 {
	const wide, mostGaps = 0.9, 24 // a little over a doubling, unless the range is vast
	widest := max(wide, units.LogRatio(c.Max, c.Min)/mostGaps)
	var sizes []int64
	for i, l := range links {
		size, ok := c.gapSize(i)
		if !ok {
			continue
		}
		bent := max(math.Abs(l.offset), math.Abs(links[i+1].offset)) > 1.5*c.Accuracy
		if l.width > widest && (bent || c.isCheap(size)) || c.hasCliff(links, i) && c.costAt(size) <= c.unitCost()/4 {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// hasCliff reports whether time jumps in the gap above point i, beyond the slopes on both sides and beyond noise.
func (c *curve) hasCliff(links chain, i int) bool {
	const narrowEnough, leastJump = 0.05, 0.3
	if i < 1 || i+2 >= len(links) || links[i].width < narrowEnough {
		return false
	}
	slope := func(i int) float64 { return math.Log(c.timed[i+1].seconds/c.timed[i].seconds) / links[i].width }
	jump := min(slope(i)-slope(i-1), slope(i)-slope(i+1))
	level := min(slope(i-1), slope(i+1)) > -0.5
	return level && jump*links[i].width > max(leastJump, 4*math.Sqrt(links[i].variance+links[i+1].variance))
}
