package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

const (
	// roundRatio is how many times less than the best candidate a run may pay and still join its round.
	roundRatio = 3
	// enoughRuns ends the repeats of a size in a range. Runs that cost microseconds would pay almost
	// for ever, though past this the machine's drift outweighs the noise that they remove.
	enoughRuns = 1000
)

// candidate is a run that could be made, and the error that it would remove for each second of its cost.
type candidate struct {
	size  int64
	value float64
}

// refine returns the next round of runs, or why there is none.
func (c *curve) refine() (round []int64, reason string) {
	c.estimate()
	needed := c.needed()
	short := slices.ContainsFunc(needed, c.overruns)
	needed = slices.DeleteFunc(needed, c.overruns)
	if len(needed) > 0 {
		return c.interleaved(needed, 1), ""
	}
	if c.Method == Auto && c.reached > c.goal() {
		candidates := c.candidates()
		short = short || len(candidates) > 0
		round = best(slices.DeleteFunc(candidates, func(o candidate) bool { return c.overruns(o.size) }))
		if len(round) > 0 {
			return c.interleaved(round, c.passes(round)), ""
		}
	}
	switch {
	case c.Method == Auto && c.reached > 0 && c.reached <= c.Accuracy:
		if len(c.Sizes) > 0 {
			reason = " at the listed sizes"
		}
		return nil, "reached the accuracy of " + units.Percent(c.Accuracy) + reason
	case short:
		return nil, budgetSpent
	case c.Method == Slate:
		return nil, "every size has its three runs"
	}
	return nil, "more runs no longer pay"
}

// goal is the estimate to stop at. One made from few sizes can be low by luck, so it must clear the accuracy by more.
func (c *curve) goal() float64 {
	if len(c.Sizes) > 0 {
		return c.Accuracy
	}
	const fewSizes = 4
	return c.Accuracy / (1 + fewSizes/float64(len(c.timed)))
}

// estimate fits the model that the user will get, and updates the accuracy reached. For a range that is the model's
// error, and for a list that of each size's own mean. Neither is known until some size has been repeated.
func (c *curve) estimate() {
	c.reached, c.modelError, c.survey = 0, 0, nil
	if len(c.timed) == 0 {
		return
	}
	c.survey = model.NewSurvey(c.cleaned, datasets.Setup{Step: c.Step, Work: c.Work})
	c.modelError = c.survey.Error
	switch {
	case !slices.ContainsFunc(c.timed, func(p *point) bool { return p.runs > 1 }):
	case len(c.Sizes) == 0:
		c.reached = c.survey.Error
	default:
		c.reached = c.listedError()
	}
}

// listedError returns the mean error of each input's own mean.
func (s *summary[K]) listedError() (mean float64) {
	for _, p := range s.timed {
		mean += p.errorAfter(p.kept) / float64(len(s.timed))
	}
	return mean
}

// best returns the sizes of the candidates that come near the best one.
func best(candidates []candidate) []int64 {
	var top float64
	for _, o := range candidates {
		top = max(top, o.value)
	}
	var sizes []int64
	for _, o := range candidates {
		if o.value*roundRatio >= top {
			sizes = append(sizes, o.size)
		}
	}
	return sizes
}

// passes lets a round add up to an eighth to the runs and the cost, so that summaries stay few.
func (c *track[K]) passes(round []K) int {
	const growth = 8
	var cost float64
	for _, size := range round {
		cost += c.kind.costAt(size)
	}
	return max(1, int(min(c.cost/cost, float64(len(c.samples)/len(round)), enoughRuns)/growth))
}

// interleaved returns passes over the sizes, each in a new order, so that drift falls on all alike.
func (c *track[K]) interleaved(sizes []K, passes int) []K {
	var round []K
	for range passes {
		c.random.Shuffle(len(sizes), func(i, j int) { sizes[i], sizes[j] = sizes[j], sizes[i] })
		round = append(round, sizes...)
	}
	for _, size := range round {
		c.expectedSpent += c.kind.wallAt(size)
	}
	// Error falls as the root of the time spent.
	c.expectedSpent *= min(max(square(c.reached/c.Accuracy), 1), 3)
	return round
}

// unitCost is the yardstick for a run's cost: one run of the largest size, which no profile can do without.
// It is at least a second, since nobody minds a second.
func (c *track[K]) unitCost() float64 {
	if len(c.working) == 0 {
		return 1
	}
	return max(1, c.kind.costAt(c.working[len(c.working)-1].at))
}

// candidates returns the runs that remove enough error to pay for themselves.
func (c *curve) candidates() []candidate {
	var candidates []candidate
	add := func(size int64, gain float64) {
		value := gain / c.costAt(size)
		if value*c.unitCost() >= tuning.LeastPay*c.Accuracy && !c.excludes(size) && !c.futile(size) {
			candidates = append(candidates, candidate{size, value})
		}
	}
	if len(c.Sizes) > 0 { // each listed size was asked for, so each must be known from its own runs
		for _, p := range c.timed {
			if p.errorAfter(p.kept) > c.Accuracy {
				add(p.size, p.errorAfter(p.kept)-p.errorAfter(p.kept+1))
			}
		}
		return candidates
	}
	for i, p := range c.timed {
		repeat := c.survey.Gain(p.size)
		if p.kept < enoughRuns {
			add(p.size, repeat)
		}
		if size, ok := c.gapSize(i); ok {
			if gain := c.survey.Gain(size); gain > tuning.NewSize*max(repeat, c.survey.Gain(c.timed[i+1].size)) {
				add(size, gain)
			}
		}
	}
	return candidates
}

// errorAfter returns the mean relative error of the size's own mean, given so many runs.
func (p *site[K]) errorAfter(runs int) float64 {
	return math.Sqrt(2 / math.Pi * p.variance / float64(runs))
}
