package segment_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"sort"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

func planShared(opts segment.Options, models ...*model.Model) *segment.Plan {
	return testkit.Must(segment.Make(models, opts))
}

func TestConcurrencyMakesADearerTargetCheap(t *testing.T) {
	t.Parallel()
	one, many := queueing.Slots(1).Model(1), queueing.Slots(8).Model(1)
	one.Target, many.Target, many.Setup.USDPerHour = "one", "many", new(3*3600.0)

	plan := planShared(segment.Options{ObjectiveSeconds: 1}, one, many)
	f := plan.Functions[0]
	if s := f.Segments[0]; len(f.Segments) != 1 || s.Target != "many" || s.Concurrency != 8 ||
		math.Abs(s.USD/(3*0.042/8)-1) > 0.03 || f.Summary.BestSingle.Saving != 0 {
		t.Errorf("want all on many, with its 8 slots and no waiting: %+v, %+v", f.Segments, f.Summary.BestSingle)
	}
	if got := plan.Single("many").Functions[0].Segment(500); got.InFlight() != 8 {
		t.Errorf("alone it has %+v", got)
	}

	capped := planShared(segment.Options{ObjectiveSeconds: 1, Concurrency: 2}, one, many)
	if s := capped.Functions[0].Segments[0]; s.Target != "one" || s.Concurrency != 0 {
		t.Errorf("with at most 2 in flight: %+v", s)
	}
	if got := capped.Single("many").Functions[0].Segment(500); got.InFlight() != 2 {
		t.Errorf("alone and capped it has %+v", got)
	}
}

func TestSharedPlansKeepTheirPromiseOnTheServer(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for _, s := range queueing.Servers() {
		m := s.Model(1)
		s.Drift = 0
		for _, objective := range []float64{0.01, 0.03, 0.06} {
			f := planShared(segment.Options{ObjectiveSeconds: objective}, m).Functions[0]
			alone := planShared(segment.Options{ObjectiveSeconds: objective, Concurrency: 1}, m).Functions[0]
			if math.Abs(f.Summary.FeasibleShare-alone.Summary.FeasibleShare) > 0.01 ||
				f.Summary.MeanUSD > alone.Summary.MeanUSD*1.001 {
				t.Errorf("%s within %g: %+v shared, and %+v alone", s.Name, objective, f.Summary, alone.Summary)
			}
			for _, part := range f.Segments {
				if part.InFlight() == 1 {
					continue
				}
				calls, _ := s.Latencies(part.Max, part.Concurrency, 300, random)
				if inTime := float64(sort.SearchFloat64s(calls, objective)) / float64(len(calls)); inTime < 0.9 {
					t.Errorf("%s within %g: %.2f of calls are in time at the end of %+v", s.Name, objective, inTime, part)
				}
			}
		}
	}
}

func TestAnUnpricedPlanStillFillsItsInstancesButNotToFailure(t *testing.T) {
	t.Parallel()
	s := queueing.Slots(6)
	m := s.Model(1)
	m.Setup.USDPerHour = nil
	if got := planShared(segment.Options{ObjectiveSeconds: 1}, m).Functions[0].Segment(500); got.Concurrency != 8 {
		t.Errorf("%+v", got)
	}
	s.Backlog = 1
	m = s.Model(1)
	if got := planShared(segment.Options{ObjectiveSeconds: 1}, m).Functions[0].Segment(500); got.Concurrency != 4 {
		t.Errorf("it refuses the eighth call, and has %+v", got)
	}
}

func TestAnEditedConcurrencyIsChecked(t *testing.T) {
	t.Parallel()
	plan := planShared(segment.Options{ObjectiveSeconds: 1}, queueing.Slots(4).Model(1))
	stored := string(testkit.Must(json.Marshal(plan)))
	edited := func(calls string) (*segment.Plan, error) {
		return segment.Decode("plan.json", []byte(strings.Replace(stored, `"concurrency":4`, `"concurrency":`+calls, 1)))
	}
	if got := testkit.Must(edited("6")).Functions[0].Segment(500).InFlight(); got != 6 {
		t.Errorf("it has %d in flight", got)
	}
	_, err := edited("64")
	testkit.WantBadInput(t, err, "unmeasured with 64 in flight")
	_, err = edited("-1")
	testkit.WantBadInput(t, err, "concurrency must be from 1")
}
