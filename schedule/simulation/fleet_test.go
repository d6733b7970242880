package simulation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/policy"
	"github.com/perfkit/perfkit/schedule/noise"
)

var never = math.Inf(1)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %g, want %g within %g%%", what, got, want, 100*tolerance)
	}
}

// systemOf has an even mix.
func systemOf(fleet eet.Fleet, rows ...[]float64) eet.System {
	m := &eet.Matrix{Seconds: rows}
	for i := range rows {
		m.TaskTypes = append(m.TaskTypes, fmt.Sprint("t", i))
	}
	for j := range fleet {
		m.MachineTypes = append(m.MachineTypes, fmt.Sprint("m", j))
	}
	return eet.System{Matrix: m, Fleet: fleet, Mix: m.EvenMix()}
}

// randomSystem has times that vary thirtyfold, and about the given share of cells that cannot run.
func randomSystem(seed uint64, holes float64) eet.System {
	r := rand.New(rand.NewPCG(seed, 7))
	fleet, rows, weights := make(eet.Fleet, 2+r.IntN(4)), make([][]float64, 2+r.IntN(6)), []float64{}
	for j := range fleet {
		fleet[j] = 1 + r.IntN(8)
	}
	for i := range rows {
		for j := range fleet {
			rows[i] = append(rows[i], 0.01*math.Pow(30, r.Float64()))
			if j != i%len(fleet) && r.Float64() < holes {
				rows[i][j] = never
			}
		}
		weights = append(weights, 0.1+r.Float64())
	}
	system := systemOf(fleet, rows...)
	system.Mix = testkit.Must(eet.NewMix(weights))
	return system
}

func listed(tasks ...Task) Stream {
	return func(visit func(Task) error) error {
		for _, t := range tasks {
			if err := visit(t); err != nil {
				return err
			}
		}
		return nil
	}
}

func bag(system eet.System, tasks int64) Stream {
	return testkit.Must(Shuffled(Arrivals{Tasks: tasks, Seed: 1}, system.Mix, nil))
}

func run(t testing.TB, system eet.System, w Stream, policy string, opts FleetOptions) PolicyResult {
	return testkit.Must(ComparePolicies(t.Context(), system, w, []NamedPolicy{testkit.Must(FindPolicy(policy))}, opts))[0]
}

func TestAShuffledBagAgreesWithHEET(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	worst := 0.0
	for seed := range uint64(12) {
		system := randomSystem(seed, 0)
		got, want := run(
			t,
			system,
			bag(system, 100_000),
			"fcfs",
			FleetOptions{},
		).MakespanSeconds, system.Score().MakespanSeconds(
			100_000,
		)
		near(t, fmt.Sprint("the makespan of system ", seed), got, want, 0.01)
		worst = max(worst, math.Abs(got/want-1))
	}
	t.Logf("at worst %.2f%% off", 100*worst)
}

func TestAffinityReachesTheRoutedThroughput(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	worst := 0.0
	for seed := range uint64(12) {
		system := randomSystem(seed, 0.3*float64(seed%2))
		got, want := run(
			t,
			system,
			bag(system, 100_000),
			"affinity",
			FleetOptions{},
		).Throughput, testkit.Must(
			system.Route(),
		).Throughput
		near(t, fmt.Sprint("the throughput of system ", seed), got, want, 0.03)
		worst = max(worst, math.Abs(got/want-1))
	}
	t.Logf("at worst %.2f%% off", 100*worst)
}

func TestPoissonArrivalsAgreeWithErlangC(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	for _, queue := range []struct {
		machines int
		load     float64 // in erlangs
	}{{1, 0.5}, {4, 2.6}, {10, 7}} {
		blocked, n := 1.0, float64(queue.machines)
		for k := 1.0; k <= n; k++ {
			blocked = queue.load * blocked / (k + queue.load*blocked)
		}
		waits := blocked / (1 - queue.load/n*(1-blocked))
		system := systemOf(eet.Fleet{queue.machines}, []float64{0.5})
		tasks := testkit.Must(Shuffled(Arrivals{Tasks: 4_000_000, Rate: queue.load / 0.5, Seed: 1}, system.Mix, nil))
		got := run(t, system, tasks, "fcfs", FleetOptions{Noise: noise.Distribution{Shape: noise.Exponential}})
		wait := waits * 0.5 / (n - queue.load)
		near(t, "the share that waits", got.WaitedShare, waits, 0.02)
		near(t, "the mean wait", got.MeanWaitSeconds, wait, 0.02)
		near(t, "the utilization", got.Utilization, queue.load/n, 0.01)
		t.Logf(
			"%d machines: the share is %+.2f%% off and the wait %+.2f%%",
			queue.machines,
			100*(got.WaitedShare/waits-1),
			100*(got.MeanWaitSeconds/wait-1),
		)
		if queue.machines == 1 { // the latency is exponential with a mean of 1 s
			near(t, "p95", got.Latency.P95, -math.Log(0.05), 0.02)
		}
	}
}

func TestMECTIsMinimumCompletionTime(t *testing.T) {
	t.Parallel()
	for seed := range uint64(20) {
		system := randomSystem(seed, 0.2)
		tasks := testkit.Must(Shuffled(Arrivals{Tasks: 500, Rate: 200 * float64(seed%3), Seed: seed}, system.Mix, nil))
		var kinds []int
		for kind, count := range system.Fleet {
			kinds = append(kinds, slices.Repeat([]int{kind}, count)...)
		}
		free, total := make([]float64, len(kinds)), 0.0
		_ = tasks(func(task Task) error {
			best, bestEnd := 0, never
			for m, kind := range kinds {
				if end := max(free[m], task.Arrival) + system.Matrix.Seconds[task.Type][kind]; end < bestEnd {
					best, bestEnd = m, end
				}
			}
			free[best], total = bestEnd, total+bestEnd-task.Arrival
			return nil
		})
		got := run(t, system, tasks, "mect", FleetOptions{})
		near(t, "the makespan", got.MakespanSeconds, slices.Max(free), 1e-9)
		near(t, "the mean latency", got.Latency.Mean, total/500, 1e-9)
	}
}

func TestEveryPolicyRunsEveryTaskOnce(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		system := randomSystem(seed, 0.3)
		tasks := testkit.Must(
			Shuffled(Arrivals{Tasks: 1000, Rate: 150 * float64(seed%3), Seed: seed}, system.Mix, []float64{5, 1, 1}),
		)
		opts := FleetOptions{
			Noise:  noise.Distribution{Spread: 1},
			Seed:   seed,
			Watts:  slices.Repeat([]float64{50}, len(system.Fleet)),
			Window: 5 + 2000*int(seed%2),
		}
		policies := policy.Possible(cluster.Power)
		results := testkit.Must(ComparePolicies(t.Context(), system, tasks, policies, opts))
		for _, r := range results {
			if r.Tasks != 1000 || !(r.Utilization > 0 && r.Utilization <= 1+1e-9) || math.IsInf(r.MakespanSeconds, 0) {
				t.Errorf("system %d: %+v", seed, r)
			}
		}
		repeated := testkit.Must(ComparePolicies(t.Context(), system, tasks, policies, opts))
		if diff := cmp.Diff(results, repeated); diff != "" {
			t.Errorf("system %d does not repeat: %s", seed, diff)
		}
	}
}

// backToBack is a bag in which all of user 0's tasks, of type 0, come before user 1's, of the last type.
func backToBack(system eet.System, each int) Stream {
	second := Task{Deadline: never, User: 1, Type: int32(len(system.Mix) - 1)}
	return listed(slices.Concat(slices.Repeat([]Task{{Deadline: never}}, each), slices.Repeat([]Task{second}, each))...)
}

func TestSharing(t *testing.T) {
	t.Parallel()
	system := systemOf(eet.Fleet{4}, []float64{1})
	// User 0 gets all four machines in the first second, before user 1 has come.
	for policy, want := range map[string]struct{ first, second, fairness float64 }{
		"fcfs":     {100, 200, 0.5},
		"fair":     {199, 200, 1},
		"capacity": {200, 135, 0.8}, // three machines to one
	} {
		got := run(t, system, backToBack(system, 400), policy, FleetOptions{Capacity: []float64{1, 3}})
		near(t, policy+": user 0's end", got.Users[0].FinishedSeconds, want.first, 0.01)
		near(t, policy+": user 1's end", got.Users[1].FinishedSeconds, want.second, 0.01)
		near(t, policy+": fairness", *got.Fairness, want.fairness, 0.01)
	}
}

func TestProgressShareEvensOutUnequalMachines(t *testing.T) {
	t.Parallel()
	system := systemOf(eet.Fleet{1, 8}, []float64{0.125, 1})
	fair, progress := run(
		t,
		system,
		backToBack(system, 2000),
		"fair",
		FleetOptions{},
	), run(
		t,
		system,
		backToBack(system, 2000),
		"progress",
		FleetOptions{},
	)
	if *progress.Fairness < 0.99 || *fair.Fairness > 0.9 {
		t.Errorf("fairness is %.3f by progress and %.3f by counting machines", *progress.Fairness, *fair.Fairness)
	}
}

func TestEnergyCostAndDeadlines(t *testing.T) {
	t.Parallel()
	system := systemOf(eet.Fleet{1, 1}, []float64{1, 4}, []float64{4, 1})
	prices := &pricing.List{Prices: []pricing.Price{{Name: "m0", USDPerHour: 3600}, {Name: "m1", USDPerHour: 7200}}}
	opts := FleetOptions{Watts: []float64{10, 20}, IdleWatts: []float64{1, 2}, Prices: prices}
	late := Task{Type: 1, Deadline: 2.5}
	got := run(
		t,
		system,
		listed(Task{Deadline: 1}, Task{Type: 1, Deadline: never}, late, late, Task{Deadline: never}),
		"energy",
		opts,
	)
	near(t, "the makespan", got.MakespanSeconds, 6, 0) // the first machine takes what is left, though it is slow at it
	near(t, "the energy", *got.Joules, 6*10+2*20+4*2, 0)
	near(t, "the cost", *got.USD, 18, 0)
	if got.Deadlines != 3 || got.DeadlinesMet != 2 {
		t.Errorf("%d of %d deadlines were met", got.DeadlinesMet, got.Deadlines)
	}
	if ours, blind := run(
		t,
		system,
		bag(system, 1000),
		"energy",
		opts,
	), run(
		t,
		system,
		bag(system, 1000),
		"fcfs",
		opts,
	); *ours.Joules > 0.7**blind.Joules {
		t.Errorf("%g J against %g J", *ours.Joules, *blind.Joules)
	}
}

func TestLATEBacksUpAStraggler(t *testing.T) {
	t.Parallel()
	system := systemOf(eet.Fleet{1, 1}, []float64{1, 100})
	near(t, "fcfs's makespan", run(t, system, bag(system, 3), "fcfs", FleetOptions{}).MakespanSeconds, 100, 0)
	got := run(t, system, bag(system, 3), "late", FleetOptions{Watts: []float64{1, 1}})
	if got.Backups != 1 || got.Tasks != 3 || got.MakespanSeconds < 3 || got.MakespanSeconds > 3.5 {
		t.Errorf("%+v", got)
	}
	near(t, "the energy, with the stopped copy's", *got.Joules, 3+got.MakespanSeconds, 1e-12)
}

func TestTheWindowLeavesFCFSExact(t *testing.T) {
	t.Parallel()
	system := randomSystem(1, 0)
	wide, narrow := run(
		t,
		system,
		bag(system, 5000),
		"fcfs",
		FleetOptions{},
	), run(
		t,
		system,
		bag(system, 5000),
		"fcfs",
		FleetOptions{Window: 3},
	)
	if wide.Latency != narrow.Latency || wide.WindowFull || !narrow.WindowFull {
		t.Errorf("%+v against %+v", narrow, wide)
	}
}

// liveBytes returns the heap in use as a workload ends.
func liveBytes(tasks Stream, simulate func(Stream)) (bytes float64) {
	simulate(func(visit func(Task) error) error {
		err := tasks(visit)
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		bytes = float64(stats.HeapAlloc)
		return err
	})
	return bytes
}

func TestMemoryDoesNotGrowWithTheWorkload(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	system := randomSystem(1, 0)
	simulate := func(w Stream) { run(t, system, w, "fcfs", FleetOptions{}) }
	near(
		t,
		"the heap for ten times the tasks",
		liveBytes(bag(system, 2_000_000), simulate),
		liveBytes(bag(system, 200_000), simulate),
		0.05,
	)
}

func benchmarkTasks(b *testing.B, tasks int64, w Stream, simulate func(Stream)) {
	for b.Loop() {
		simulate(w)
	}
	b.ReportMetric(float64(tasks)*float64(b.N)/b.Elapsed().Seconds()/1e6, "Mtasks/s")
	b.ReportMetric(liveBytes(w, simulate)/(1<<20), "MiB-live")
}

// BenchmarkFleet offers noisy Poisson arrivals at 90% of what one queue delivers.
func BenchmarkFleet(b *testing.B) {
	for _, policy := range policy.Suited(cluster.Power) {
		for _, size := range []struct{ tasks, scale int }{{10_000, 1}, {1_000_000, 1}, {10_000_000, 1}, {1_000_000, 100}} {
			system := randomSystem(1, 0)
			for j := range system.Fleet {
				system.Fleet[j] *= size.scale
			}
			w := testkit.Must(Shuffled(Arrivals{Tasks: int64(size.tasks), Rate: 0.9 * system.Score().Throughput},
				system.Mix, nil))
			opts := FleetOptions{Noise: noise.Distribution{Spread: 0.2}, Watts: slices.Repeat([]float64{50}, len(system.Fleet))}
			b.Run(fmt.Sprintf("%s/machines=%d/tasks=%d", policy.Name, system.Fleet.Machines(), size.tasks), func(b *testing.B) {
				benchmarkTasks(b, int64(size.tasks), w, func(w Stream) { run(b, system, w, policy.Name, opts) })
			})
		}
	}
}
