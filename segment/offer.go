package segment

import (
	"fmt"
	"math"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// DefaultMemoryHeadroom is the share of a target's memory limit that a plan keeps free.
const DefaultMemoryHeadroom = 0.1

// Offer is what one target would do with one input, by the rule that plans are made with.
// Its numbers are infinite where they are not known.
type Offer struct {
	Seconds   float64 // expected
	High      float64 // within which enough calls finish
	USD       float64 // the execution cost of one request
	Qualifies bool    // it meets the objective, with failed calls counted as late, and has memory to spare
}

// OfferAt returns a target's offer for a lone call at a point, which is datasets.Point{size} for one size.
func (f *Function) OfferAt(t *PricedTarget, p datasets.Point) Offer {
	b := f.promise().bounds(t, p)
	return Offer{b.Seconds, b.High, b.USD, b.High <= f.ObjectiveSeconds}
}

// promise is what a plan asks of every target, beside the objective.
type promise struct {
	onTime   float64 // the share of calls that must meet it
	headroom float64
}

func (f *Function) promise() promise { return promise{f.Percentile / 100, f.MemoryHeadroom} }

// bounds is what planning relies on for one target at one input. The numbers are infinite where they are not known.
type bounds struct {
	evidence     model.Evidence
	Seconds, USD float64 // expected: of a call, and of one request that it serves
	High         float64 // within which enough calls finish; infinite also if too many fail, or memory is short
	// lucky is High if the failures were only bad luck, where they are too few to rule that out.
	lucky   float64
	held    float64 // the seconds of an instance that a request takes: Seconds, unless requests share it or a call
	cramped bool    // its peak of memory would leave too little headroom
	beaten  bool    // it lacks measurements only because others did plainly better
}

func unknownBounds(evidence model.Evidence) bounds {
	never := math.Inf(1)
	return bounds{evidence: evidence, Seconds: never, USD: never, High: never, lucky: never, held: never}
}

// bounds returns the times of the worst aligned sizes, so that a promise holds for a whole range.
func (r promise) bounds(t *PricedTarget, p datasets.Point) bounds {
	e := t.Model.Around(p)
	b := unknownBounds(e.Evidence)
	items, limit := float64(t.Model.Setup.ItemsAt(p)), float64(t.Model.Setup.MemoryBytes)
	if e.Evidence != model.Works {
		b.beaten = t.Model.Setup.Provenance.IsBeaten() && t.Model.Box().Holds(p) // nothing beat it beyond its profile
		// Next to failures it may be unknown whether a call fits, and yet plain that it would leave no headroom.
		b.cramped = e.Evidence == model.Unmeasured && e.Reason != "" && limit > 0 &&
			t.Model.Memory.At(p).Expected > (1-r.headroom)*limit
		return b
	}
	b.Seconds, b.USD, b.held = e.Seconds, t.perAnswer(e.Failures, e.Seconds)/items, e.Seconds/items
	b.cramped = limit > 0 && t.Model.Memory.At(p).High > (1-r.headroom)*limit
	// A failed call is late, so the calls that finish must make up for it.
	switch share := r.onTime / (1 - e.Failures.Rate()); {
	case b.cramped:
	case share < 1:
		b.High = e.Bound(share)
	case !e.Failures.SurelyAbove(1 - r.onTime):
		b.lucky = e.Bound(r.onTime)
	}
	return b
}

// shortfall is why a target does not qualify. Among several targets the highest speaks for all,
// so inputs are called infeasible only where every target was measured.
type shortfall uint8

const (
	neverRuns shortfall = iota
	tooBig
	failsTooOften
	tooSlow
	unmeasured
)

func (b bounds) shortfall(objective float64) shortfall {
	switch {
	case b.beaten:
		return neverRuns // so the others speak
	case b.cramped:
		return tooBig
	case b.evidence == model.Unmeasured || b.lucky <= objective:
		return unmeasured
	case b.evidence == model.Fails:
		return neverRuns
	case math.IsInf(b.High, 1):
		return failsTooOften
	}
	return tooSlow
}

// refusal returns a segment without a target. explain says what is known of the targets that have a shortfall.
func (r promise) refusal(why shortfall, explain func(shortfall) string) (s Segment) {
	switch why {
	case unmeasured:
		return Segment{Unmeasured: true, Reason: explain(unmeasured)}
	case neverRuns:
		return Segment{Reason: "no target runs (" + explain(neverRuns) + ")"}
	case tooBig:
		return Segment{Reason: fmt.Sprintf("no target keeps %.4g%% of its memory free (%s)", 100*r.headroom, explain(tooBig))}
	}
	s.Reason = TooSlow
	if failing := explain(failsTooOften); failing != "" {
		s.Reason += fmt.Sprintf(" (%s, and at most %.4g%% may be late)", failing, 100-100*r.onTime)
	}
	if cramped := explain(tooBig); cramped != "" {
		s.Reason += fmt.Sprintf(" and keeps %.4g%% of its memory free (%s)", 100*r.headroom, cramped)
	}
	return s
}

// explain is a sentence about a target's shortfall at a point.
func (t *PricedTarget) explain(p datasets.Point, why shortfall) string {
	m := t.Model
	switch e := m.At(p); {
	case e.Reason != "":
		return t.Name + ": " + e.Reason
	case why == tooBig:
		return fmt.Sprintf("%s needs up to %s of its %s at %s", t.Name,
			units.Bytes(m.Memory.At(p).High), units.Bytes(float64(m.Setup.MemoryBytes)), m.Text(p))
	case why == failsTooOften:
		return t.Name + " fails " + units.Percent(e.Failures.Rate()) + " of its calls"
	case e.Evidence == model.Works:
		return fmt.Sprintf("%s failed %d of %d calls, which is too few to tell its failure rate",
			t.Name, e.Failures.Failed, e.Failures.Calls)
	}
	return t.Name + " " + m.WhyUnmeasured(p)
}
