package segment

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// bounds is what planning relies on for one target at one size. The numbers are infinite where they are not known.
type bounds struct {
	evidence     model.Evidence
	Seconds, USD float64 // expected
	High         float64 // within which enough calls finish; infinite also if too many fail
	// lucky is High if the failures were only bad luck, where they are too few to rule that out.
	lucky float64
	held  float64 // the seconds of an instance that a call takes: Seconds, unless calls share it
}

// bound returns the times of the worst aligned sizes, so that a promise holds for a whole range.
// It remembers them: the same probes come up again and again, and an upper bound is slow to compute.
func (p planner) bound(t *PricedTarget, size int64) bounds {
	b, ok := p.known[t][size]
	if ok {
		return b
	}
	never := math.Inf(1)
	b = bounds{t.Model.Evidence(size), never, never, never, never, never}
	if t.calls > 1 {
		b = p.sharedBound(t, size)
	} else if b.evidence == model.Works {
		failures := t.Model.FailuresAt(size)
		// A failed call is late, so the calls that finish must make up for it.
		if share := p.onTime / (1 - failures.Rate()); share < 1 {
			b.Seconds, b.High = t.Model.Bound(size, share)
		} else if failures.SurelyAbove(1 - p.onTime) {
			b.Seconds, _ = t.Model.Bound(size, p.onTime)
		} else {
			b.Seconds, b.lucky = t.Model.Bound(size, p.onTime)
		}
		b.USD, b.held = t.ExpectedCost(size, b.Seconds), b.Seconds
	}
	p.known[t][size] = b
	return b
}

// shortfall is why a target does not qualify. Among several targets the highest speaks for all,
// so sizes are called infeasible only where every target was measured.
type shortfall uint8

const (
	neverRuns shortfall = iota
	failsTooOften
	tooSlow
	unmeasured
)

func (b bounds) shortfall(objective float64) shortfall {
	switch {
	case b.evidence == model.Unmeasured || b.lucky <= objective:
		return unmeasured
	case b.evidence == model.Fails:
		return neverRuns
	case math.IsInf(b.High, 1):
		return failsTooOften
	}
	return tooSlow
}

func (p planner) segment(of piece) Segment {
	s := Segment{Min: of.min, Max: of.max}
	if t := of.label.target; t != nil {
		at := p.bound(t, of.max)
		s.Target, s.Concurrency, s.Seconds, s.High, s.USD = t.Name, t.calls, at.Seconds, at.High, at.USD
		return s
	}
	switch of.label.why {
	case unmeasured:
		s.Unmeasured, s.Reason = true, p.explain(of.span, unmeasured)
	case neverRuns:
		s.Reason = "no target runs (" + p.explain(of.span, neverRuns) + ")"
	default:
		s.Reason, s.Best = "no target meets the objective", p.slowest(of.span, byUpperBound)
		if failing := p.explain(of.span, failsTooOften); failing != "" {
			s.Reason += fmt.Sprintf(" (%s, and at most %.4g%% may be late)", failing, 100-100*p.onTime)
		}
	}
	return s
}

// explain says what is known of each target that has the given shortfall at some of the sizes.
func (p planner) explain(sizes span, why shortfall) string {
	var parts []string
	for _, t := range p.targets {
		probes := p.probesOf(sizes, t)
		at := slices.IndexFunc(probes, func(size int64) bool { return p.bound(t, size).shortfall(p.objective) == why })
		if at >= 0 && t.calls == 0 {
			parts = append(parts, t.Name+t.explain(probes[at], why))
		}
	}
	return strings.Join(parts, "; ")
}

func (t *PricedTarget) explain(size int64, why shortfall) string {
	m := t.Model
	reason, failures := m.Predict(size).Reason, m.FailuresAt(size)
	switch {
	case reason != "":
		return ": " + reason
	case why == failsTooOften:
		return " fails " + units.Percent(failures.Rate()) + " of its calls"
	case t.works(size):
		return fmt.Sprintf(" failed %d of %d calls, which is too few to tell its failure rate",
			failures.Failed, failures.Calls)
	case size < m.MinSize:
		return " was measured only from size " + units.Size(m.MinSize)
	}
	return " was measured only up to size " + units.Size(m.MaxSize)
}
