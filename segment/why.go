package segment

import (
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
)

// TooSlow is the reason of a segment that has no target for lack of speed alone.
const TooSlow = "no target meets the objective"

// WhyNot says why a size that the plan gives to another target is not t's, as in "costs more".
func (f *Function) WhyNot(t *PricedTarget, size int64) string {
	b := f.promise().bounds(t, datasets.Point{size})
	for _, limit := range t.Model.Limits {
		if b.evidence != model.Works && limit.Min <= size && size <= limit.Max {
			return "is not known to work: it " + limit.What()
		}
	}
	switch {
	case b.High > f.ObjectiveSeconds:
		return [...]string{
			neverRuns: "fails", tooBig: "has too little memory to spare", failsTooOften: "fails too often",
			tooSlow: "misses the deadline", unmeasured: "has not been measured enough",
		}[b.shortfall(f.ObjectiveSeconds)]
	case f.Priced:
		return "costs more"
	}
	return "is slower"
}
