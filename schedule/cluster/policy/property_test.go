package policy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/noise"
)

// randomCluster has every feature in some of its draws. Whole numbers make many things happen at once.
func randomCluster(r *rand.Rand) (*cluster.Spec, cluster.Options) {
	spec := &cluster.Spec{Racks: r.IntN(3),
		Storage: cluster.Storage{Replicas: r.IntN(3), RackFactor: 1.5, RemoteFactor: 2}}
	spec.Resources = []cluster.Resource{{Name: "cpu", Shared: r.IntN(2) == 0}, {Name: "disk", Shared: true},
		{Name: "memory"}}[:r.IntN(4)]
	amounts := func(least, most int) (a cluster.Amounts) {
		for i := range spec.Resources {
			a[i] = float64(least + r.IntN(most-least+1))
		}
		return a
	}
	opts := cluster.Options{Seed: r.Uint64(), Window: 3 * r.IntN(3), Noise: noise.Distribution{Spread: float64(r.IntN(2))}}
	for kind := range 1 + r.IntN(3) {
		spec.Machines = append(spec.Machines,
			cluster.MachineType{Name: fmt.Sprint("m", kind), Count: r.IntN(4), Slots: r.IntN(4),
				Capacity: amounts(2, 5), Speeds: amounts(1, 2), Speed: float64(1 + r.IntN(8))})
		opts.Watts = append(opts.Watts, float64(r.IntN(3)))
	}
	spec.Machines[0].Count++
	for i := range 1 + r.IntN(3) {
		t := cluster.TaskType{Name: fmt.Sprint("t", i), Demand: amounts(0, 2), Seconds: []float64{1}}
		for range spec.Machines[1:] {
			t.Seconds = append(t.Seconds, []float64{1, 2, 9, never}[r.IntN(4)])
		}
		for range r.IntN(4) {
			t.Phases = append(t.Phases, cluster.Phase{Weight: float64(1 + r.IntN(3)), Demand: amounts(0, 2)})
		}
		spec.Tasks = append(spec.Tasks, t)
	}
	for range r.IntN(4) {
		least := float64(r.IntN(4))
		opts.Pools = append(opts.Pools, cluster.Pool{Min: least, Max: float64(r.IntN(2)) * (least + 1), FIFO: r.IntN(2) == 0})
	}
	opts.Settings.PreemptSeconds = float64(5 * r.IntN(2))
	return spec, opts
}

func randomJobs(r *rand.Rand, spec *cluster.Spec) (jobs []cluster.JobSpec, tasks int64) {
	lone, gangs, varied, now := r.IntN(4) == 0, r.IntN(4) == 0, r.IntN(2) == 0, 0.0
	for i := range 1 + r.IntN(50) {
		now += float64(r.IntN(2) * r.IntN(30))
		job := cluster.JobSpec{Arrival: now, Deadline: now + []float64{20, 500, never}[r.IntN(3)], User: r.Int32N(3),
			Priority: r.Int32N(2)}
		for k := range 1 + r.IntN(3) {
			stage := cluster.StageSpec{Profile: spec.Profile(r.IntN(len(spec.Tasks)), nil), Tasks: 1,
				Work: float64(20 * r.IntN(8))}
			if varied && len(spec.Resources) == 3 {
				stage.Profile = spec.Profile(stage.Profile.Type(), &cluster.Amounts{-1, -1, 2 * r.Float64()})
			}
			stage.Estimate = stage.Work * float64(r.IntN(2))
			if !lone {
				job.Name, stage.Tasks, stage.After = fmt.Sprint("j", i), 1+r.IntN(9), r.Perm(k)[:r.IntN(k+1)]
				stage.Gang = gangs && r.IntN(2) == 0
				stage.Gang = stage.Gang && spec.Misfit(&stage) == ""
			}
			job.Stages, tasks = append(job.Stages, stage), tasks+int64(stage.Tasks)
			if lone {
				break
			}
		}
		jobs = append(jobs, job)
	}
	return jobs, tasks
}

// audited checks every machine at each event, by its own sums and not the engine's.
type audited struct {
	cluster.Policy
	cluster  *cluster.Cluster
	finished *int64
	fail     func(format string, args ...any)
	byPhase  bool
}

type auditedByPhase struct{ *audited }

func (a auditedByPhase) Paused(r *cluster.Run) { a.Policy.(cluster.PhasePolicy).Paused(r) }

func (a *audited) Free(r *cluster.Run) {
	if r.Finished() {
		*a.finished++
	}
	a.Policy.Free(r)
	a.cluster.Soon(a.audit)
}

func (a *audited) Arrive(s *cluster.Stage) {
	a.Policy.Arrive(s)
	a.cluster.Soon(a.audit)
}

func (a *audited) audit() {
	c, spec := a.cluster, a.cluster.Spec()
	used, slots := make([]cluster.Amounts, c.Machines()), make([]int, c.Machines())
	for r := range c.Runs() {
		demand := r.Stage().Profile().Demand()
		if phase, _ := c.Progress(r); a.byPhase {
			demand = r.Stage().Profile().PhaseDemand(phase)
		}
		slots[r.Machine()]++
		for i, amount := range demand {
			used[r.Machine()][i] += amount
		}
	}
	for m := range used {
		machine := spec.Machines[c.Kind(m)]
		if limited := machine.Slots > 0 || spec.CPU() == cluster.None; limited && slots[m] > max(1, machine.Slots) {
			a.fail("machine %d holds %d tasks", m, slots[m])
		}
		for i, resource := range spec.Resources {
			if !resource.Shared && used[m][i] > machine.Capacity[i] {
				a.fail("machine %d has %g of %s in use", m, used[m][i], resource.Name)
			}
		}
	}
}

func TestNoPolicyLosesATaskOrExceedsACapacity(t *testing.T) {
	t.Parallel()
	ran := map[string]bool{}
	testkit.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		spec, opts := randomCluster(r)
		jobs, tasks := randomJobs(r, spec)
		finished, faults := make([]int64, len(All())), make([]string, len(All()))
		choose := func(traits cluster.Traits) []cluster.NamedPolicy {
			policies := Possible(traits)
			for i, named := range slices.Clone(policies) {
				policies[i].New = func(c *cluster.Cluster) (cluster.Policy, error) {
					a := &audited{Policy: testkit.Must(named.New(c)), cluster: c, finished: &finished[i]}
					a.fail = func(format string, args ...any) { faults[i] = fmt.Sprintf(format, args...) }
					_, a.byPhase = a.Policy.(cluster.PhasePolicy)
					if a.byPhase {
						return auditedByPhase{a}, nil
					}
					return a, nil
				}
			}
			return policies
		}
		results, err := cluster.Compare(t.Context(), spec, cluster.Listed(jobs...), choose, opts)
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range results {
			ran[got.Policy] = true
			if got.Tasks != tasks || finished[i] != tasks || faults[i] != "" || !(got.Utilization <= 1+1e-9) {
				t.Errorf("%s ended %d of %d tasks at %g busy: %s", got.Policy, finished[i], tasks, got.Utilization, faults[i])
			}
		}
		again := testkit.Must(cluster.Compare(t.Context(), spec, cluster.Listed(jobs...), Possible, opts))
		if !slices.EqualFunc(results, again, func(a, b cluster.Result) bool { return a.Latency == b.Latency }) {
			t.Errorf("it does not repeat: %s", cmp.Diff(results, again))
		}
	})
	if len(ran) != len(All()) {
		t.Errorf("only these ran: %v", ran)
	}
}

// With one slot, no noise and no input, every policy that never idles ends at the same time.
func TestEveryPolicyDoesTheSameWork(t *testing.T) {
	t.Parallel()
	spec := &cluster.Spec{Machines: []cluster.MachineType{{Count: 1}}, Tasks: []cluster.TaskType{{}}}
	testkit.Check(t, func(t *rapid.T) {
		jobs, _ := randomJobs(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), spec)
		end := 0.0
		for _, job := range jobs {
			end = max(end, job.Arrival)
			for _, stage := range job.Stages {
				end += stage.Work * float64(stage.Tasks)
			}
		}
		results := testkit.Must(cluster.Compare(t.Context(), spec, cluster.Listed(jobs...), Possible, cluster.Options{}))
		for _, got := range results {
			if got.MakespanSeconds != end {
				t.Errorf("%s ends at %g s, want %g", got.Policy, got.MakespanSeconds, end)
			}
		}
	})
}

// thousandMachines has four slots each and two speeds, and what else a policy needs.
func thousandMachines(needs cluster.Traits) (*cluster.Spec, cluster.Options) {
	spec := &cluster.Spec{
		Machines: []cluster.MachineType{{Count: 500, Slots: 4, Speed: 1.25}, {Count: 500, Slots: 4, Speed: 0.75}},
		Tasks:    []cluster.TaskType{{Name: "map"}, {Name: "reduce"}},
	}
	if needs&cluster.Locality != 0 {
		spec.Racks, spec.Storage = 25, cluster.Storage{Replicas: 3, RackFactor: 1.2, RemoteFactor: 1.5}
	}
	if needs&(cluster.Resources|cluster.Sharing|cluster.PhaseDemands|cluster.ResourceSpeeds) != 0 {
		spec.Resources = []cluster.Resource{{Name: "cpu"}, {Name: "disk", Shared: true}}
		spec.Machines[0].Capacity, spec.Machines[1].Capacity = cluster.Amounts{4, 3}, cluster.Amounts{4, 3}
		spec.Machines[0].Speeds, spec.Machines[1].Speeds = cluster.Amounts{1.1, 0.9}, cluster.Amounts{0.9, 1.1}
		spec.Tasks[0].Demand, spec.Tasks[1].Demand = cluster.Amounts{1, 0.5}, cluster.Amounts{0.5, 1}
	}
	if needs&cluster.PhaseDemands != 0 {
		spec.Tasks[1].Phases = []cluster.Phase{{Weight: 1, Demand: cluster.Amounts{0.2, 1}},
			{Weight: 1, Demand: cluster.Amounts{1, 0.2}}}
	}
	return spec, cluster.Options{Noise: noise.Distribution{Spread: 0.3}, Watts: []float64{300, 100}}
}

// mapReduceDay is jobs of 20 users, with 1 to 1,000 maps and a fifth as many reduces, that keep 4,000 slots 85% busy.
func mapReduceDay(spec *cluster.Spec, tasks int) cluster.Workload {
	const meanTasks, seconds = 174, 30
	return func(visit func(*cluster.JobSpec) error) error {
		r, now, maps, reduces := rand.New(rand.NewPCG(1, 1)), 0.0, spec.Profile(0, nil), spec.Profile(1, nil)
		for left := tasks; left > 0; now += r.ExpFloat64() * meanTasks * seconds / 4000 / 0.85 {
			size := int(math.Pow(1000, r.Float64()))
			err := visit(&cluster.JobSpec{Name: "j", Arrival: now, Deadline: now + 600, User: r.Int32N(20),
				Stages: []cluster.StageSpec{
					{Profile: maps, Tasks: size, Work: seconds}, {Profile: reduces, Tasks: 1 + size/5, Work: seconds, After: []int{0}},
				}})
			left -= size + 1 + size/5
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// peakBytes returns the live heap as a policy's last job ends, when its pools are at their largest.
func peakBytes(t testing.TB, named cluster.NamedPolicy, tasks int) (bytes float64) {
	spec, opts := thousandMachines(named.Needs)
	var kept cluster.Policy
	keeping := named
	keeping.New = func(c *cluster.Cluster) (_ cluster.Policy, err error) { kept, err = named.New(c); return kept, err }
	testkit.Must(cluster.Compare(t.Context(), spec, mapReduceDay(spec, tasks), cluster.Only(keeping), opts))
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	runtime.KeepAlive(kept)
	return float64(stats.HeapAlloc)
}

func TestMemoryFollowsTheJobsInHand(t *testing.T) {
	delay := testkit.Must(Find("delay"))
	if short, long := peakBytes(t, delay, 100_000), peakBytes(t, delay, 1_000_000); long > 1.5*short {
		t.Errorf("ten times the tasks take %g bytes, against %g", long, short)
	}
}

// cpuSeconds is the time that the process has computed for, which a busy machine hardly changes.
func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func BenchmarkJobs(b *testing.B) {
	const tasks = 1_000_000
	for _, named := range All() {
		b.Run(named.Name, func(b *testing.B) {
			bytes, began := 0.0, cpuSeconds()
			for b.Loop() {
				bytes = peakBytes(b, named, tasks)
			}
			b.ReportMetric(tasks*float64(b.N)/(cpuSeconds()-began)/1e6, "Mtasks/cpu-s")
			b.ReportMetric(bytes/(1<<20), "MiB-live")
		})
	}
}
