package segment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// Label returns the segment's target, or the word "infeasible" or "unmeasured".
func (s Segment) Label() string {
	switch {
	case s.Target != "":
		return s.Target
	case s.Unmeasured:
		return "unmeasured"
	}
	return "infeasible"
}

// MeasureOn returns the command that would measure the function's unmeasured sizes, or "" if it has none.
// For runs that came from elsewhere, or sizes beyond those profiled, it says so in words.
func (f *Function) MeasureOn() string {
	const runsOfLargest = 6 // a profile costs about as much as four, and the time is a guess
	unmeasured := slices.DeleteFunc(slices.Clone(f.Segments), func(s Segment) bool { return !s.Unmeasured })
	if len(unmeasured) == 0 {
		return ""
	}
	var box datasets.Box
	for _, s := range unmeasured {
		box = box.With(s.Smallest()).With(s.Hardest())
		if s.Part != nil {
			box = box.With(s.Part.Min).With(s.Part.Max)
		}
	}
	var invocation string
	var budget float64
	for _, t := range f.Targets {
		m, setup := t.Model, t.Model.Setup
		if asked := setup.Box(); asked.Holds(box.Min) && asked.Holds(box.Max) {
			invocation = cmp.Or(invocation, setup.Provenance.Invocation)
		}
		// Telling a failure rate takes several more failures, and each may wait for its time-out.
		hardest := m.At(unmeasured[len(unmeasured)-1].Hardest())
		longest := max(hardest.Prediction().Seconds, hardest.Failures.TimeoutSeconds)
		budget = max(budget, 2*setup.Provenance.BudgetSeconds+runsOfLargest*longest)
	}
	if invocation == "" {
		where := fmt.Sprintf("sizes %s..%s", units.Size(box.Min[0]), units.Size(box.Max[0]))
		if f.Params != nil {
			where = "points such as " + f.Targets[0].Model.Text(unmeasured[0].Hardest())
		}
		return "run perfkit profile, or the tool that made these runs, at " + where + ", and fit all the runs together"
	}
	return strings.Replace(invocation, datasets.BudgetPlaceholder, fmt.Sprintf("%.0fs", math.Ceil(budget)), 1)
}
