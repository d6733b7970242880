package cluster_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/policy"
	"github.com/perfkit/perfkit/schedule/noise"
)

// scripted is a policy of two functions.
type scripted struct {
	arrive func(*cluster.Stage)
	free   func(*cluster.Run)
}

func (p scripted) Arrive(s *cluster.Stage) { p.arrive(s) }

func (p scripted) Free(r *cluster.Run) {
	if p.free != nil {
		p.free(r)
	}
}

type script func(*cluster.Cluster, *cluster.Stage)

func (s script) policy() cluster.NamedPolicy {
	return cluster.NamedPolicy{Name: "mine", New: func(c *cluster.Cluster) (cluster.Policy, error) {
		return scripted{arrive: func(stage *cluster.Stage) { s(c, stage) }}, nil
	}}
}

// twoMachines has two slots and 4 of memory on each, and a third machine that cannot run the task.
func twoMachines() *cluster.Spec {
	return &cluster.Spec{
		Resources: []cluster.Resource{{Name: "memory"}},
		Machines: []cluster.MachineType{{Name: "m", Count: 2, Slots: 2, Capacity: cluster.Amounts{4}},
			{Name: "x", Count: 1}},
		Tasks: []cluster.TaskType{{Name: "t", Demand: cluster.Amounts{1}}, {Name: "large", Demand: cluster.Amounts{3}}},
	}
}

func job(stages ...cluster.StageSpec) cluster.JobSpec {
	return cluster.JobSpec{Name: "j", Deadline: math.Inf(1), Stages: stages}
}

func stage(spec *cluster.Spec, taskType, tasks int, after ...int) cluster.StageSpec {
	return cluster.StageSpec{Profile: spec.Profile(taskType, nil), Tasks: tasks, Work: 10, After: after}
}

func run(
	spec *cluster.Spec, p cluster.NamedPolicy, opts cluster.Options, jobs ...cluster.JobSpec,
) (cluster.Result, error) {
	results, err := cluster.Compare(context.Background(), spec, cluster.Listed(jobs...), cluster.Only(p), opts)
	if err != nil {
		return cluster.Result{}, err
	}
	return results[0], nil
}

func TestEveryActionIsChecked(t *testing.T) {
	spec := twoMachines()
	on := func(machines ...int) script {
		return func(c *cluster.Cluster, s *cluster.Stage) {
			for _, m := range machines {
				c.Start(s, m)
			}
		}
	}
	gang := stage(spec, 0, 3)
	gang.Gang = true
	for _, bad := range []struct {
		want   string
		stage  cluster.StageSpec
		script script
	}{
		{"left 98 tasks waiting", stage(spec, 0, 100), on(0, 1)},
		{"machine 0 (m), which is full", stage(spec, 0, 3), on(0, 0, 0)},
		{"machine 0 (m), which is full", stage(spec, 1, 2), on(0, 0)},
		{"machine 2 (x), which is full or cannot run it", stage(spec, 0, 1), on(2)},
		{"machine -1, which does not exist", stage(spec, 0, 1), on(cluster.None)},
		{"has none waiting", stage(spec, 0, 1), on(0, 1)},
		{"only some tasks of a gang", gang, on(0, 1)},
		{"and 1 paused", stage(spec, 0, 1), func(c *cluster.Cluster, s *cluster.Stage) { c.Pause(c.Start(s, 0)) }},
		{"not paused", stage(spec, 0, 1), func(c *cluster.Cluster, s *cluster.Stage) { c.Resume(c.Start(s, 0)) }},
		{"whose machine is full", stage(spec, 1, 2), func(c *cluster.Cluster, s *cluster.Stage) {
			r := c.Start(s, 0)
			c.Pause(r)
			c.Start(s, 0)
			c.Resume(r)
		}},
		{"has a backup", stage(spec, 0, 1), func(c *cluster.Cluster, s *cluster.Stage) {
			c.Backup(c.Backup(c.Start(s, 0), 1), 1)
		}},
		{"killed a run that has ended", stage(spec, 0, 2), func(c *cluster.Cluster, s *cluster.Stage) {
			r := c.Start(s, 0)
			c.Kill(r)
			c.Kill(r)
		}},
		{"left 1 tasks waiting", stage(spec, 0, 1), func(c *cluster.Cluster, _ *cluster.Stage) {
			var heartbeat *cluster.Timer
			heartbeat = c.NewTimer(func() { heartbeat.Set(1) })
			heartbeat.Set(1)
		}},
	} {
		_, err := run(spec, bad.script.policy(), cluster.Options{}, job(bad.stage))
		if err == nil || !strings.Contains(err.Error(), "the policy mine ") || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("got %v, want an error with %q", err, bad.want)
		}
	}
}

func TestAPausedTaskKeepsItsProgressAndAKilledOneDoesNot(t *testing.T) {
	spec := twoMachines()
	pause := script(func(c *cluster.Cluster, s *cluster.Stage) {
		r := c.Start(s, 0)
		c.NewTimer(func() { c.Pause(r) }).Set(4)
		c.NewTimer(func() { c.Resume(r) }).Set(9)
	})
	kill := script(func(c *cluster.Cluster, s *cluster.Stage) {
		if r := c.Start(s, 0); c.Now() == 0 {
			c.NewTimer(func() { c.Kill(r) }).Set(4)
		}
	})
	paused := testkit.Must(run(spec, pause.policy(), cluster.Options{}, job(stage(spec, 0, 1))))
	killed := testkit.Must(run(spec, kill.policy(), cluster.Options{}, job(stage(spec, 0, 1))))
	if paused.MakespanSeconds != 15 || paused.Pauses != 1 || killed.MakespanSeconds != 14 || killed.KilledSeconds != 4 {
		t.Errorf("paused: %+v\nkilled: %+v", paused, killed)
	}
}

func TestAPolicyCannotTellWhichRunEndsFirst(t *testing.T) {
	spec := twoMachines()
	seen := func(works ...float64) (orders []int64) {
		tasks := stage(spec, 0, len(works))
		tasks.Works = works
		testkit.Must(run(spec, script(func(c *cluster.Cluster, s *cluster.Stage) {
			for i := range works {
				c.Start(s, i%2)
			}
			for r := range c.Runs() {
				orders = append(orders, r.Order())
			}
		}).policy(), cluster.Options{}, job(tasks)))
		return orders
	}
	if rising, falling := seen(1, 2, 3, 4), seen(4, 3, 2, 1); len(rising) != 4 || !slices.Equal(rising, falling) {
		t.Errorf("the runs come as %v or as %v, by their work", rising, falling)
	}
}

var fcfs = policy.Named("fcfs", 0, policy.FCFS)

func TestStagesWaitAndEnergyFollowsUse(t *testing.T) {
	spec := twoMachines()
	diamond := job(stage(spec, 0, 1, 1, 2), stage(spec, 1, 1, 3), stage(spec, 1, 1, 3), stage(spec, 0, 4))
	opts := cluster.Options{Watts: []float64{100, 0}, IdleWatts: []float64{20, 0}}
	got := testkit.Must(run(spec, fcfs, opts, diamond))
	const fullSeconds = 10*2 + 10*(0.75+0.75) + 10*0.5 // a large task fills 3/4 of the memory
	if got.JobSeconds.Mean != 30 || got.Slowdown.Mean != 1 || *got.Joules != 60*20+fullSeconds*80 {
		t.Errorf("%+v with %g J", got, *got.Joules)
	}
}

func TestOverloadSlowsOnlyThoseThatShare(t *testing.T) {
	spec := &cluster.Spec{
		Resources: []cluster.Resource{{Name: "disk", Shared: true}},
		Machines:  []cluster.MachineType{{Count: 1, Slots: 3, Capacity: cluster.Amounts{1}}},
		Tasks:     []cluster.TaskType{{Demand: cluster.Amounts{1}}, {}},
	}
	second, other := job(stage(spec, 0, 1)), job(stage(spec, 1, 1))
	second.Arrival, second.User, other.Arrival, other.User = 4, 1, 4, 2
	got := testkit.Must(run(spec, fcfs, cluster.Options{}, job(stage(spec, 0, 1)), second, other))
	for user, want := range []float64{4 + 2*6, 20, 14} {
		if end := got.Users[user].FinishedSeconds; end != want {
			t.Errorf("job %d ends at %g s, want %g", user, end, want)
		}
	}
}

// A lone task lands on a machine at random, which is one of its 3 replicas in 30, or else in a rack with one.
func TestLocalityByChance(t *testing.T) {
	spec := &cluster.Spec{
		Machines: []cluster.MachineType{{Count: 30}}, Tasks: []cluster.TaskType{{}}, Racks: 6,
		Storage: cluster.Storage{Replicas: 3, RackFactor: 2, RemoteFactor: 3},
	}
	jobs := slices.Repeat([]cluster.JobSpec{job(stage(spec, 0, 1))}, 20_000)
	for i := range jobs {
		jobs[i].Arrival = float64(2 * i)
	}
	got := testkit.Must(run(spec, fcfs, cluster.Options{}, jobs...))
	remote := 25.0 / 30 * 24 / 29 * 23 / 28
	if math.Abs(*got.LocalShare-0.1) > 0.01 || math.Abs(*got.RackShare-(0.9-remote)) > 0.01 ||
		math.Abs(got.JobSeconds.Mean-10*(0.1+2*(0.9-remote)+3*remote)) > 0.2 {
		t.Errorf("%g local and %g in the rack take %g s", *got.LocalShare, *got.RackShare, got.JobSeconds.Mean)
	}
}

func TestEveryPolicyGetsTheSameNoise(t *testing.T) {
	spec := &cluster.Spec{Machines: []cluster.MachineType{{Count: 1}}, Tasks: []cluster.TaskType{{}}}
	one := job(stage(spec, 0, 2000), stage(spec, 0, 500, 0))
	opts := cluster.Options{Noise: noise.Distribution{Spread: 0.5}}
	first := testkit.Must(run(spec, fcfs, opts, one, one)).MakespanSeconds
	second := testkit.Must(run(spec, policy.Named("fair", 0, policy.Fair), opts, one, one)).MakespanSeconds
	if math.Abs(first-second) > 1e-6 || first == 50_000 || math.Abs(first/50_000-1) > 0.02 {
		t.Errorf("the work adds up to %g s and to %g s", first, second)
	}
}

func TestAGangHoldsBackThoseBehindIt(t *testing.T) {
	spec := twoMachines()
	gang := job(stage(spec, 0, 4))
	gang.Stages[0].Gang, gang.Arrival, gang.User = true, 1, 1
	last := job(stage(spec, 0, 1))
	last.Arrival, last.User = 2, 2
	got := testkit.Must(run(spec, fcfs, cluster.Options{}, job(stage(spec, 0, 1)), gang, last))
	if got.Users[1].FinishedSeconds != 20 || got.Users[2].FinishedSeconds != 30 {
		t.Errorf("%+v", got.Users)
	}
}

func TestBadJobs(t *testing.T) {
	spec := twoMachines()
	gang, huge, early := stage(spec, 1, 3), stage(spec, 0, 1), job(stage(spec, 0, 1))
	gang.Gang, huge.Profile, early.Arrival = true, spec.Profile(0, &cluster.Amounts{5}), -1
	circle := job(stage(spec, 0, 1, 1), stage(spec, 0, 1, 2), stage(spec, 0, 1, 1))
	for want, bad := range map[string]cluster.JobSpec{
		"in a circle: 1 after 2 after 1":                     circle,
		"does not exist":                                     job(stage(spec, 0, 1, 7)),
		"needs memory 5 fits no machine":                     job(huge),
		"3 tasks must run at once, and the cluster has room": job(gang),
		"out of order":                                       early,
	} {
		_, err := run(spec, fcfs, cluster.Options{}, bad)
		testkit.WantBadInput(t, err, want)
	}
}

func TestCancelling(t *testing.T) {
	spec := twoMachines()
	ctx, cancel := context.WithCancel(t.Context())
	endless := script(func(c *cluster.Cluster, s *cluster.Stage) {
		r := c.Start(s, 0)
		c.NewTimer(func() { cancel(); c.Kill(r) }).Set(1)
	})
	_, err := cluster.Compare(ctx, spec, cluster.Listed(job(stage(spec, 0, 1))), cluster.Only(endless.policy()),
		cluster.Options{})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
