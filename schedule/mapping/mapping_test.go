package mapping_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/schedule/mapping"
)

func alike(t testing.TB, count int, seconds []float64, clusters ...mapping.Cluster) *mapping.Problem {
	t.Helper()
	tasks, err := mapping.Bag([]string{"t"}, []int{count})
	if err != nil {
		t.Fatal(err)
	}
	return &mapping.Problem{Seconds: [][]float64{seconds}, Tasks: tasks, Clusters: clusters}
}

// fork is a task of 2 s that sends 1 s of data to each of two tasks, of 4 s and 3 s.
func fork() *mapping.Problem {
	return &mapping.Problem{
		Seconds:  [][]float64{{1, never}},
		Tasks:    []mapping.Task{{Name: "a", Work: 2}, {Name: "b", Work: 4}, {Name: "c", Work: 3}},
		Clusters: []mapping.Cluster{{Name: "cpu", Machines: 2}, {Name: "gpu", Type: 1, Machines: 1}},
		Edges:    []mapping.Edge{{From: 0, To: 1, Bytes: 10}, {From: 0, To: 2, Bytes: 10}},
		Network:  mapping.Network{Bandwidth: 10},
	}
}

func TestKnownMakespans(t *testing.T) {
	t.Parallel()
	bag := fromMatrix([][]float64{{2, 3}, {2, 5}, {7, 8}, {1, 6}})
	for algorithm, want := range map[mapping.Algorithm]float64{
		mapping.OLB: 11, mapping.MET: 12, mapping.MCT: 8, mapping.MinMin: 8, mapping.MaxMin: 11, mapping.Sufferage: 10,
		mapping.TopDown: 8, mapping.Search: 8,
	} {
		if got := makespan(t, bag, algorithm); got != want {
			t.Errorf("%s: makespan %v, want %v", algorithm, got, want)
		}
	}
	want := mapping.Schedule{
		{Machine: 0, Start: 0, End: 2},
		{Machine: 0, Start: 2, End: 6},
		{Machine: 1, Start: 3, End: 6},
	}
	for _, algorithm := range []mapping.Algorithm{
		mapping.HEFT, mapping.MCP, mapping.Greedy, mapping.ByCluster, mapping.TopDown, mapping.Search,
	} {
		if got := solve(
			t,
			fork(),
			mapping.Options{Algorithm: algorithm},
		); got.Schedule.Makespan() != 6 ||
			got.LowerBound != 6 ||
			algorithm != mapping.TopDown && !slices.Equal(got.Schedule, want) {
			t.Errorf("%s: %+v, want %v", algorithm, got, want)
		}
	}
}

func TestValidateNamesEachFault(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*mapping.Problem, *mapping.Schedule){
		"2 assignments for 3": func(_ *mapping.Problem, s *mapping.Schedule) { *s = (*s)[:2] },
		"does not exist":      func(_ *mapping.Problem, s *mapping.Schedule) { (*s)[2].Machine = 3 },
		`cannot run on "gpu"`: func(_ *mapping.Problem, s *mapping.Schedule) { (*s)[2].Machine = 2 },
		"overlap":             func(_ *mapping.Problem, s *mapping.Schedule) { (*s)[2].Machine = 0 },
		"should end at 6":     func(_ *mapping.Problem, s *mapping.Schedule) { (*s)[2].End = math.NaN() },
		`data of "a" arrives`: func(p *mapping.Problem, _ *mapping.Schedule) { p.Network.Bandwidth = 9 },
		"0 is available":      func(p *mapping.Problem, _ *mapping.Schedule) { p.Clusters[0].Wait = 1 },
	} {
		p, s := fork(), mapping.Schedule{
			{Machine: 0, Start: 0, End: 2},
			{Machine: 0, Start: 2, End: 6},
			{Machine: 1, Start: 3, End: 6},
		}
		spoil(p, &s)
		if err := p.Validate(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadProblems(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*mapping.Problem, *mapping.Options){
		"no tasks":       func(p *mapping.Problem, _ *mapping.Options) { p.Tasks = nil },
		"no machines":    func(p *mapping.Problem, _ *mapping.Options) { p.Clusters = nil },
		`"a" cannot run`: func(p *mapping.Problem, _ *mapping.Options) { p.Clusters[0].Machines = 0 },
		"cycle: a → b → a": func(p *mapping.Problem, _ *mapping.Options) {
			p.Edges = append(p.Edges, mapping.Edge{From: 1})
		},
		"cycle: c → c":         func(p *mapping.Problem, _ *mapping.Options) { p.Edges[0] = mapping.Edge{From: 2, To: 2} },
		"given twice":          func(p *mapping.Problem, _ *mapping.Options) { p.Edges[0] = p.Edges[1] },
		"does not exist":       func(p *mapping.Problem, _ *mapping.Options) { p.Edges[0].To = 3 },
		"is NaN":               func(p *mapping.Problem, _ *mapping.Options) { p.Seconds[0][0] = math.NaN() },
		"no column":            func(p *mapping.Problem, _ *mapping.Options) { p.Clusters[1].Type = 2 },
		"inside a cluster":     func(p *mapping.Problem, _ *mapping.Options) { p.Network.ClusterBandwidth = 1 },
		`did you mean "heft"?`: func(_ *mapping.Problem, o *mapping.Options) { o.Algorithm = "hefts" },
		"needs the noise":      func(_ *mapping.Problem, o *mapping.Options) { o.Robust = 0.1 },
		"outside 0 to 100":     func(_ *mapping.Problem, o *mapping.Options) { o.Noise = &mapping.Noise{Spread: 101} },
		"are too few": func(p *mapping.Problem, o *mapping.Options) {
			p.Seconds, p.Tasks[1].Type, o.Select = append(p.Seconds, []float64{never, 1}), 1, 1
		},
	} {
		p, opts := fork(), mapping.Options{}
		spoil(p, &opts)
		if _, err := mapping.Solve(p, opts); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// relaxation solves the linear relaxation with a simplex: the variables are the cells, the machines' idle times and the
// makespan.
func relaxation(t *testing.T, seconds [][]float64) float64 {
	tasks, machines := len(seconds), len(seconds[0])
	variables := tasks*machines + machines + 1
	a, b, cost := mat.NewDense(tasks+machines, variables, nil), make([]float64, tasks+machines), make([]float64, variables)
	for i, row := range seconds {
		b[i] = 1
		for j, cell := range row {
			a.Set(i, i*machines+j, 1)
			a.Set(tasks+j, i*machines+j, cell)
			a.Set(tasks+j, tasks*machines+j, 1)
			a.Set(tasks+j, variables-1, -1)
		}
	}
	cost[variables-1] = 1
	optimum, _, err := lp.Simplex(cost, a, b, 1e-10, nil)
	if err != nil {
		t.Fatal(err)
	}
	return optimum
}

func TestBoundIsTheLinearRelaxation(t *testing.T) {
	t.Parallel()
	for tasks := 36; tasks < 40; tasks++ {
		seconds := gammaMatrix(t, tasks, 4, tasks%2 == 0)
		got, want := solve(t, fromMatrix(seconds), mapping.Options{Algorithm: mapping.MET}).LowerBound, relaxation(t, seconds)
		if got > want*(1+1e-9) || got < want*(1-2e-4) {
			t.Errorf("%d tasks: bound %v, relaxation %v", tasks, got, want)
		}
	}
}

func TestBoundCountsWholeRounds(t *testing.T) {
	t.Parallel()
	result := solve(t, alike(t, 10, []float64{2}, mapping.Cluster{Machines: 3}), mapping.Options{Algorithm: mapping.MCT})
	if result.LowerBound != 8 {
		t.Errorf("ten tasks of 2 s on three machines: bound %v, want 8", result.LowerBound)
	}
}

func TestSearchProvesSmallProblems(t *testing.T) {
	t.Parallel()
	result := solve(t, fromMatrix(gammaMatrix(t, 14, 4, false)), mapping.Options{})
	if result.LowerBound != result.Schedule.Makespan() {
		t.Errorf("bound %v, makespan %v", result.LowerBound, result.Schedule.Makespan())
	}
}

func TestSearchComesCloseAndRepeats(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	bag, flow := fromMatrix(gammaMatrix(t, 80, 4, true)), layered(t, 20, 10, 3)
	for _, p := range []*mapping.Problem{bag, flow} {
		result := solve(t, p, mapping.Options{Time: time.Second})
		if again := solve(t, p, mapping.Options{Time: time.Second}); !slices.Equal(result.Schedule, again.Schedule) {
			t.Error("the same seed gave another schedule")
		}
		if gap, heftGap := result.Schedule.Makespan()-result.LowerBound, makespan(
			t,
			p,
			mapping.HEFT,
		)-result.LowerBound; gap > heftGap/2 {
			t.Errorf("%d tasks: the gap is %v, and HEFT's %v", len(p.Tasks), gap, heftGap)
		}
	}
}

func TestQueueWaitPaysOnlyForEnoughWork(t *testing.T) {
	t.Parallel()
	for count, want := range map[int]float64{2: 20, 14: 40} {
		// The fast machines come at 30 s and 60 s.
		p := alike(
			t,
			count,
			[]float64{10, 1},
			mapping.Cluster{Machines: 1},
			mapping.Cluster{Type: 1, Machines: 2, Wait: 30, Grant: 1},
		)
		for _, algorithm := range []mapping.Algorithm{mapping.TopDown, mapping.Search} {
			if got := makespan(t, p, algorithm); got != want {
				t.Errorf("%d tasks by %s: makespan %v, want %v", count, algorithm, got, want)
			}
		}
	}
}

func TestClusterMappingFillsRounds(t *testing.T) {
	t.Parallel()
	// Three rounds of 2 s on four machines and two of 3 s on two hold just 16 tasks.
	p := alike(
		t,
		16,
		[]float64{2, 3, 7},
		mapping.Cluster{Machines: 4},
		mapping.Cluster{Type: 1, Machines: 2},
		mapping.Cluster{Type: 2, Machines: 9},
	)
	counts, places := make([]int, 3), p.Places()
	for _, a := range solve(t, p, mapping.Options{Algorithm: mapping.ByCluster}).Schedule {
		counts[places[a.Machine].Cluster]++
	}
	if !slices.Equal(counts, []int{12, 4, 0}) {
		t.Errorf("tasks by cluster: %v", counts)
	}
}

func TestSelectTakesTheMachinesThatSuit(t *testing.T) {
	t.Parallel()
	p := fromMatrix([][]float64{{20, 1, 90, 25}, {20, 90, 1, 25}})
	if got := solve(t, p, mapping.Options{Select: 3}).Schedule; got[0].Machine != 1 || got[1].Machine != 2 {
		t.Errorf("schedule %v, want each task on its specialist", got)
	}
}

func TestProvisioningTradesReservedTimeForMakespan(t *testing.T) {
	t.Parallel()
	p := alike(t, 6, []float64{1, 2}, mapping.Cluster{Machines: 1}, mapping.Cluster{Type: 1, Machines: 4})
	for weight, want := range map[float64][2]float64{0.01: {2, 10}, 0.99: {6, 6}} {
		result := solve(t, p, mapping.Options{Algorithm: mapping.HEFT, Provision: weight})
		if got := [2]float64{result.Schedule.Makespan(), result.Schedule.Reserved()}; got != want {
			t.Errorf("weight %v: makespan and reserved time %v, want %v; offers %+v", weight, got, want, result.TradeOffs)
		}
	}
}

func TestTrialMatchesTheNormalApproximation(t *testing.T) {
	t.Parallel()
	// A chain of 100 tasks with a deviation of 0.2 s each has one of 2 s.
	p := alike(t, 100, []float64{1}, mapping.Cluster{Machines: 1})
	opts := mapping.Options{Algorithm: mapping.HEFT, Noise: &mapping.Noise{Spread: 0.2, Samples: 5000}}
	trial := solve(t, p, opts).Trials[0]
	if math.Abs(trial.Mean-100) > 0.1 || math.Abs(trial.P95-103.29) > 0.2 ||
		math.Abs(trial.Delay-0.02/math.Sqrt(2*math.Pi)) > 5e-4 ||
		trial.Slack != 0 {
		t.Errorf("%+v", trial)
	}
}

func TestRobustScheduleIsLessLateThanHEFTs(t *testing.T) {
	t.Parallel()
	opts := mapping.Options{Algorithm: mapping.HEFT, Time: time.Second, Robust: 0.05, Noise: &mapping.Noise{Spread: 0.2}}
	trials := solve(t, layered(t, 24, 8, 4), opts).Trials
	if robust, heft := trials[0], trials[1]; robust.Delay > 0.8*heft.Delay || robust.Planned > 1.05*heft.Planned ||
		robust.Slack <= heft.Slack {
		t.Errorf("robust %+v, HEFT %+v", robust, heft)
	}
}

func TestSortedMinMinTellsCloseTimesApart(t *testing.T) {
	t.Parallel()
	seconds := gammaMatrix(t, 300, 11, false)
	for _, row := range seconds {
		for j := range row {
			row[j] = 1 + row[j]*1e-9 // all equal in 32 bits
		}
	}
	if got, want := makespan(t, fromMatrix(seconds), mapping.MinMin), textbookMinMin(seconds); got != want {
		t.Errorf("makespan %v, want %v", got, want)
	}
}

func TestSearchWithNoTimeStillAnswers(t *testing.T) {
	t.Parallel()
	// Setting up takes far longer than the limit, so the search has its first schedule and no more.
	p := fromMatrix(gammaMatrix(t, 200, 8, false))
	result, err := mapping.Solve(p, mapping.Options{Time: time.Nanosecond})
	if err != nil || p.Validate(result.Schedule) != nil || result.Schedule.Makespan() > makespan(t, p, mapping.HEFT) {
		t.Errorf("result %+v, error %v", result, err)
	}
}
