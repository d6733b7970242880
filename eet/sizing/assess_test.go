package sizing

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/pricing"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func twoByTwo(rows ...[]float64) *eet.Matrix {
	return &eet.Matrix{TaskTypes: []string{"a", "b"}, MachineTypes: []string{"cpu", "gpu"}, Seconds: rows}
}

func TestAssessmentWorkedByHand(t *testing.T) {
	t.Parallel()
	s := eet.System{Matrix: twoByTwo([]float64{2, 2}, []float64{4, 1}), Fleet: eet.Fleet{3, 1}, Mix: eet.Mix{0.5, 0.5}}
	a, err := Assess(s, 0, &eet.Calibration{OverheadSeconds: 1})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "low rate", *a.LowRateHEETSeconds, (3*3+1.5)/4)
	same(t, "makespan", *a.MakespanSeconds, 600)
	same(t, "with the overhead", a.ExpectedThroughput, 3/4.+1/2.5)
	same(t, "stages", Explain(s), &Explanation{
		TaskTypes: s.Matrix.TaskTypes, MachineTypes: s.Matrix.MachineTypes, Seconds: s.Matrix.Seconds,
		TaskSpeedups: [][]float64{{2, 1}, {1, 2}}, MeanTaskSpeedups: []float64{4. / 3, 4. / 3},
		EquivalentSeconds: []float64{3, 1.5}, MachineSpeedups: []float64{1, 2}, MeanMachineSpeedup: 1.25,
		HEETSeconds: 2.4, Baselines: Baselines{21. / 8, math.Pow(2, 10./8), 8 / 3.75},
	})
}

func TestMachineThatCannotRunTheMix(t *testing.T) {
	t.Parallel()
	m := twoByTwo([]float64{1, 1}, []float64{math.Inf(1), 2})
	s := eet.System{Matrix: m, Fleet: eet.Fleet{1, 1}, Mix: m.EvenMix()}
	same(t, "stages", Explain(s).HEETSeconds, 3)
	if a, err := Assess(s, 0, nil); err != nil || !strings.Contains(a.Warnings[0], "cpu cannot run the whole mix") {
		t.Errorf("got %+v, %v", a, err)
	}
	s.Fleet[1] = 0
	if a, err := Assess(s, 0, nil); err != nil || a.HEETSeconds != nil || !strings.Contains(a.Warnings[0], "can run b") {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestStagesGiveTheClosedForm(t *testing.T) {
	t.Parallel()
	for seed := range 200 {
		p := largeProblem(uint64(seed), 0, 1+seed%9, 1+seed%7, 1, FCFS)
		s := p.system(p.Matrix.OneOfEach())
		s.Fleet[0] += seed
		same(t, "HEET", Explain(s).HEETSeconds, s.Score().HEETSeconds)
	}
}

func TestChoose(t *testing.T) {
	t.Parallel()
	// A cpu delivers 1/s for $1, and a gpu 4/s for $3.
	m := twoByTwo([]float64{1, 0.25}, []float64{1, 0.25})
	prices := &pricing.List{Prices: []pricing.Price{
		{Name: "cpu", USDPerHour: 1, MaxCount: new(2)}, {Name: "gpu", USDPerHour: 3, MaxCount: new(3)},
	}}
	choose := func(opts Options) *Result {
		r, err := Choose(t.Context(), m, prices, opts)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	r := choose(Options{Throughput: 4, Headroom: 0.2, Frontier: true})
	same(t, "fleet", r.Fleet, map[string]int{"cpu": 1, "gpu": 1})
	same(t, "headroom", *r.Headroom, 0.25)
	same(t, "end of the frontier", r.Frontier[len(r.Frontier)-1].Throughput, 10)
	same(t, "unspent", *choose(Options{BudgetUSDPerHour: 22}).Headroom, 0.5)
	same(t, "reason", choose(Options{Throughput: 15}).Reason,
		"all the machines on offer deliver 14/s, for $11.00/h; raise a max_count")
	for _, opts := range []Options{
		{}, {Throughput: 1, BudgetUSDPerHour: 1}, {MakespanSeconds: 1}, {Throughput: -1}, {Frontier: true, Headroom: 1},
	} {
		if _, err := Choose(t.Context(), m, prices, opts); !input.Is(err) {
			t.Errorf("%+v gave %v, want bad input", opts, err)
		}
	}
}
