package policy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/clusterfile"
	"github.com/perfkit/perfkit/schedule/cluster/jobtrace"
	"github.com/perfkit/perfkit/schedule/noise"
)

// trial is a cluster's file and a trace.
type trial struct {
	*testing.T
	cluster, trace string
	matrix         *eet.Matrix
	noise          noise.Distribution
}

type outcome struct {
	cluster.Result
	users []string
}

func (t trial) under(name string) outcome { return t.run(testkit.Must(Find(name))) }

func (t trial) run(policy cluster.NamedPolicy) outcome {
	t.Helper()
	file := testkit.Must(clusterfile.Read(testkit.File(t, "cluster.yaml", t.cluster), t.matrix, ""))
	trace := jobtrace.Reader{Spec: file.Spec, Users: file.Users}
	trace.Path = testkit.File(t, "trace.csv", strings.ReplaceAll(t.trace, " ", "\n"))
	file.Options.Timeline, file.Options.Noise = true, t.noise
	results, err := cluster.Compare(t.Context(), file.Spec, trace.Read, cluster.Only(policy), file.Options)
	if err != nil {
		t.Fatal(err)
	}
	return outcome{results[0], trace.Users}
}

// probe returns what a scheduler's estimator says, at some time, of the time left to the first run of the last job.
func (t trial) probe(compose func(*cluster.Cluster) *Scheduler, at float64) (left float64) {
	t.run(Named("probe", 0, func(c *cluster.Cluster) *Scheduler {
		p := compose(c)
		c.NewTimer(func() { left = p.speculator.TimeLeft(slices.Collect(c.Runs())[0]) }).Set(at)
		return p
	}))
	return left
}

// held returns how many slots each of some jobs holds at a time.
func (o outcome) held(at float64, jobs ...string) []int {
	counts := make([]int, len(jobs))
	for _, span := range o.Timeline.Spans {
		if i := slices.Index(jobs, span.Job); i >= 0 && span.Start <= at && at < span.End {
			counts[i]++
		}
	}
	return counts
}

func (o outcome) end(job string) (end float64) {
	for _, span := range o.Timeline.Spans {
		if span.Job == job {
			end = max(end, span.End)
		}
	}
	return end
}

// machines lists where the runs that pass a test were.
func (o outcome) machines(test func(cluster.Span) bool) (machines []int) {
	for _, span := range o.Timeline.Spans {
		if test(span) {
			machines = append(machines, span.Machine)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(machines)))
}

func ofJob(job string) func(cluster.Span) bool {
	return func(s cluster.Span) bool { return s.Job == job }
}

func isBackup(s cluster.Span) bool { return s.Backup }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance+1e-9*math.Abs(want)) {
		t.Errorf("%s is %g, want %g within %g", what, got, want, tolerance)
	}
}

func same(t *testing.T, what string, got []int, want ...int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: %v, want %v", what, got, want)
	}
}

// rows repeats a row, with its number for %[1]d and that times a gap for %[2]g.
func rows(count int, gap float64, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, " "+format+"%.0[2]s", i, figure(float64(i)*gap))
	}
	return text.String()
}

type figure float64

func (f figure) Format(s fmt.State, verb rune) {
	if verb == 'g' {
		fmt.Fprint(s, float64(f))
	}
}

func TestFCFSServesJobsInTurn(t *testing.T) {
	got := trial{T: t, cluster: "machines: {m: 2}", trace: "job,tasks,duration A,4,1 B,1,1"}.under("fifo")
	near(t, "A's end", got.end("A"), 2, 0)
	near(t, "B's end", got.end("B"), 3, 0)
	near(t, "the mean job time", got.JobSeconds.Mean, 2.5, 0)
	near(t, "the mean slowdown", got.Slowdown.Mean, (1+3)/2.0, 0)

	got = trial{T: t, cluster: "machines: {m: 1}",
		trace: "job,stage,duration,priority A,map,1,0 A,reduce,1, B,map,1,0 C,map,1,1"}.under("fcfs")
	same(t, "the ends", []int{int(got.end("C")), int(got.end("A")), int(got.end("B"))}, 1, 3, 4)
}

func TestFairIsMaxMin(t *testing.T) {
	const header = "job,user,tasks,duration"
	got := trial{T: t, cluster: "machines: {m: 100}", trace: header + " a,a,20,9 b,b,26,9 c,c,40,9 d,d,50,9"}.under("fair")
	same(t, "the shares", got.held(1, "a", "b", "c", "d"), 20, 26, 27, 27)

	got = trial{T: t, trace: header + " a,a,46,9 b,b,18,9 c,c,28,9 d,d,16,9",
		cluster: "machines: {m: 100}\nusers: {a: {min: 50}, b: {min: 10}, c: {min: 25}, d: {min: 15}}"}.under("fair")
	same(t, "the shares with minimums", got.held(1, "a", "b", "c", "d"), 46, 14, 25, 15)

	got = trial{T: t, trace: header + " a,x,50,9 b,x,50,9 c,y,50,9 d,y,50,9",
		cluster: "machines: {m: 12}\nusers: {x: {weight: 2}, y: {order: fifo}}"}.under("fair")
	same(t, "the shares by weight, and within users", got.held(1, "a", "b", "c", "d"), 4, 4, 4, 0)
}

func TestFairKillsTheNewestForAMinimumShare(t *testing.T) {
	got := trial{T: t, trace: "job,user,tasks,duration,arrival old,batch,2,100,0 new,batch,2,100,1 urgent,web,3,10,5",
		cluster: "machines: {m: 4}\nusers: {web: {min: 50%}}\nsettings: {preempt_after: 30s}"}.under("fair")
	same(t, "the shares before", got.held(34, "old", "new", "urgent"), 2, 2, 0)
	same(t, "the shares after", got.held(36, "old", "new", "urgent"), 2, 0, 2)
	near(t, "the work lost", got.KilledSeconds, 2*34, 0)
	near(t, "the end of the job that starts again", got.end("new"), 155, 0)
}

func TestCapacityLendsUpToALimit(t *testing.T) {
	const header, users = "job,user,tasks,duration", "machines: {m: 8}\nusers: {b: {capacity: 75%}, a: {capacity: 25%"
	both := trial{T: t, cluster: users + "}}", trace: header + " a,a,99,1 b,b,99,1"}.under("capacity")
	same(t, "both", both.held(5.5, "a", "b"), 2, 6)
	same(t, "one alone", trial{T: t, cluster: users + "}}", trace: header + " a,a,99,1"}.under("capacity").held(5.5,
		"a"), 8)
	capped := trial{T: t, cluster: users + ", max: 5}}", trace: header + " a,a,99,1"}.under("capacity")
	same(t, "one with a limit", capped.held(5.5, "a"), 5)
}

// localShare has a long job with no input keep 100 machines full, so that offers come from them at random.
func localShare(t *testing.T, policy cluster.NamedPolicy, replicas, delay, tasks, jobs int, gap float64) float64 {
	return *trial{T: t, noise: noise.Distribution{Shape: noise.Exponential},
		cluster: fmt.Sprintf("machines: {m: 100}\nstorage: {replicas: %d}\nsettings: {delay: %d}\n", replicas, delay) +
			"tasks: {filler: {input: false}}",
		trace: fmt.Sprintf("job,stage,tasks,duration,arrival long,filler,%.0f,1,-5", 110*gap*float64(jobs)) +
			rows(jobs, gap, fmt.Sprintf("j%%d,map,%d,0.2,%%g", tasks)),
	}.run(policy).LocalShare
}

func TestDelayFindsALocalMachineAsOftenAsTheFormulaSays(t *testing.T) {
	t.Parallel()
	delay := testkit.Must(Find("delay"))
	near(t, "the share after 10 offers", localShare(t, delay, 10, 10, 1, 3000, 0.2), 1-math.Pow(0.9, 10), 0.025)
	near(t, "the share after 40 offers", localShare(t, delay, 10, 40, 1, 3000, 0.2), 1-math.Pow(0.9, 40), 0.008)
	near(t, "the share with no delay", localShare(t, delay, 10, 1, 1, 3000, 0.2), 0.1, 0.02)
}

// The published bound, 95% for 20 tasks with 3 replicas after 0.231 M offers, gives each task its own count of
// offers. Under the rule itself a job whose count has run out stays so until a local start, which gives a little less.
func TestDelayGivesAJobItsLocality(t *testing.T) {
	t.Parallel()
	const offers = 24
	eachTask := Named("each task", 0, func(c *cluster.Cluster) *Scheduler {
		p, declined := Fair(c), byStage[int]{}
		p.Accepts = func(s *cluster.Stage, m int) bool { return c.IsLocal(s, m) || *declined.of(s)+1 >= offers }
		p.Passed = func(s *cluster.Stage) { *declined.of(s)++ }
		p.OnStart = append(p.OnStart, func(r *cluster.Run) { *declined.of(r.Stage()) = 0 })
		return p
	})
	near(t, "the share under the bound's terms", localShare(t, eachTask, 3, offers, 20, 400, 2), 0.95, 0.007)

	local, wanted := 1.0, 0.0 // the chance that the last start was local, and the mean of those
	for left := 20.0; left > 0; left-- {
		miss := math.Pow(0.97, left)
		local = local*(1-math.Pow(miss, offers)) + (1-local)*(1-miss)
		wanted += local / 20
	}
	near(t, "the share under the rule", localShare(t, testkit.Must(Find("delay")), 3, offers, 20, 400, 2), wanted, 0.012)
}

func TestDRFEvensOutDominantShares(t *testing.T) {
	got := trial{T: t, cluster: "machines: {m: {resources: {cpu: 9, memory: 18Gi}}}",
		trace: "job,user,tasks,duration,cpu,memory A,a,30,1,1,4Gi B,b,20,1,3,1Gi"}.under("drf")
	for _, at := range []float64{0.5, 9.5} {
		same(t, "the tasks", got.held(at, "A", "B"), 3, 2)
	}
	near(t, "A's dominant share", got.Users[0].DominantShare, 2.0/3, 0)
	near(t, "B's dominant share", got.Users[1].DominantShare, 2.0/3, 0)
}

// Stages of like demands share a line, unless the policy gives each demand its own.
func TestManyDemandsAreServedInTheSameOrder(t *testing.T) {
	for _, title := range []string{"job", "note"} {
		random, trace := rand.New(rand.NewPCG(1, 2)), title+",arrival,duration,cpu,memory"
		for i := range 1500 {
			trace += fmt.Sprintf(" j%d,%d,%d,%d,%dMi", i, i/5, 1+random.IntN(30), 1+random.IntN(3), 100+random.IntN(8000))
		}
		busy := trial{T: t, trace: trace, cluster: "machines: {a: {count: 3, resources: {cpu: 8, memory: 16Gi}}, " +
			"b: {count: 3, resources: {cpu: 2, memory: 6Gi}}}"}
		apart := busy.run(Named("apart", 0, func(c *cluster.Cluster) *Scheduler {
			p := FCFS(c)
			p.Line = func(s *cluster.Stage) int { return int(s.Profile().Shape()) }
			return p
		}))
		if got := busy.under("fcfs"); got.Latency != apart.Latency || got.WaitedShare < 0.9 {
			t.Errorf("%+v with %g waiting, want %+v", got.Latency, got.WaitedShare, apart.Latency)
		}
	}
}

func TestLsPSFavoursSmallJobs(t *testing.T) {
	got := trial{T: t, cluster: "machines: {m: 30}", trace: "job,user,tasks,duration,arrival " +
		"a1,a,1,1,0 a2,a,1,1,0 b1,b,2,1,0 b2,b,2,1,0 A,a,99,1,5 A2,a,99,1,5 B,b,99,1,5"}.under("lsps")
	same(t, "the slots of like jobs, which go in turn", got.held(5.5, "A", "A2", "B"), 20, 0, 10)

	got = trial{T: t, cluster: "machines: {m: 30}", trace: "job,user,tasks,duration,arrival " +
		"b,b,1,1,0 a1,a,1,1,0 a2,a,1,1,0 a3,a,25,1,0 A,a,99,1,5 A2,a,99,1,5"}.under("lsps")
	same(t, "the slots of unlike jobs, which share", got.held(5.5, "A", "A2"), 15, 15)
}

const unequalSlots = "machines: {fast: {speed: 3}, slow: 3}"

func TestMedleyCountsSpeed(t *testing.T) {
	var share float64
	trial{T: t, cluster: "machines: {slow: 1, fast: {speed: 3}}", trace: "job,duration A,9"}.run(
		Named("probe", 0, func(c *cluster.Cluster) *Scheduler {
			p := Medley(c)
			p.OnStart = append(p.OnStart, func(r *cluster.Run) { share = r.Stage().Job().ProgressShare() })
			return p
		}))
	near(t, "the share of the fast slot", share, 0.75, 0)
	got := trial{T: t, cluster: unequalSlots, trace: "job,tasks,duration A,99,3 B,99,3"}.under("medley")
	same(t, "one fast slot is worth three slow ones", got.held(0.5, "A", "B"), 1, 3)
}

func TestProgressShareLearnsComputingRates(t *testing.T) {
	var shares []float64
	trial{T: t, cluster: "machines: {slow: 1, fast: {speed: 2}}", trace: "job,tasks,duration A,9,4"}.run(
		Named("probe", 0, func(c *cluster.Cluster) *Scheduler {
			p := ProgressShare(c)
			p.OnStart = append(p.OnStart, func(r *cluster.Run) { shares = append(shares, p.JobOrder(r.Stage())) })
			return p
		}))
	near(t, "the share of one slot before calibration", shares[0], 0.5, 0)
	near(t, "the share of the slow slot after it", shares[3], 1.0/3, 0) // half the time is twice the rate
}

const dueJob = "job,stage,tasks,deadline other,t,200, due,t,20,50"

func TestMTSDGivesTheFewestSlotsThatMeetADeadline(t *testing.T) {
	got := trial{T: t, cluster: "machines: {m: 10}\ntasks: {t: {duration: 10s}}", trace: dueJob}.under("mtsd")
	same(t, "the slots", got.held(25, "due", "other"), 4, 6)
	near(t, "the end", got.end("due"), 50, 0)

	got = trial{T: t, cluster: "machines: {m: 10, fast: {speed: 9}}\ntasks: {t: {duration: 10s}}",
		trace: dueJob}.under("mtsd")
	same(t, "the slots, judged on the slowest grade", got.held(0.5, "due"), 4)
}

func TestMTSDSpreadsDataBySpeed(t *testing.T) {
	spread := trial{T: t, cluster: "machines: {slow: 1, fast: {speed: 9}}\nstorage: {replicas: 1, remote_factor: 1}",
		trace: "job,tasks,duration,deadline A,1000,1,9999"}
	near(t, "the local share with even data", *spread.under("fcfs").LocalShare, 0.6, 0.05)
	near(t, "the local share", *spread.under("mtsd").LocalShare, 1, 0.03)
}

func TestRASMeetsADeadlineWithinResources(t *testing.T) {
	got := trial{T: t, trace: dueJob, cluster: "machines: {m: {slots: 10, resources: {disk: 5}}}\nshared: disk\n" +
		"tasks: {t: {duration: 10s, needs: {disk: 1}}}"}.under("ras")
	same(t, "the slots", got.held(25, "due", "other"), 4, 1)
	near(t, "the end", got.end("due"), 50, 0)
}

func TestAJobThatIsLateDoesNotMakeOthersSo(t *testing.T) {
	overdue := trial{T: t, cluster: "machines: {m: 10}\ntasks: {t: {duration: 10s}}",
		trace: "job,stage,tasks,arrival,deadline late,t,1000,0,20 due,t,2,95,130"}
	for _, name := range []string{"mtsd", "ras"} {
		near(t, name+"'s deadlines met", float64(overdue.under(name).DeadlinesMet), 1, 0)
	}
}

const twoSlots = "machines: {m: {slots: 2, resources: {cpu: 1, disk: 1}}}\nshared: [cpu, disk]\n"

func TestTripleQueueMixesClasses(t *testing.T) {
	for _, tasks := range []float64{2, 20} {
		mix := trial{T: t, cluster: twoSlots,
			trace: fmt.Sprintf("job,tasks,duration,cpu,disk A,%g,10,1,0 B,%[1]g,10,0,1", tasks)}
		near(t, "like with like", mix.under("fcfs").MakespanSeconds, 20*tasks, 0)
		near(t, "mixed", mix.under("triple-queue").MakespanSeconds, 10*tasks, 0)
	}
}

func TestJATSRefusesWhatWouldOverload(t *testing.T) {
	got := trial{T: t, cluster: twoSlots,
		trace: "job,duration,cpu,disk A,10,0.8,0.1 B,10,0.7,0.1 C,10,0.1,0.7"}.under("jats")
	same(t, "the tasks", got.held(5, "A", "B", "C"), 1, 0, 1)
	near(t, "the makespan", got.MakespanSeconds, 20, 0)
}

func TestPRISMOverlapsPhases(t *testing.T) {
	const phases = "tasks: {task: {phases: {compute: {needs: {cpu: 1}}, write: {needs: {cpu: 0, disk: 1}}}}}"
	reserved := trial{T: t, cluster: "machines: {m: {resources: {cpu: 1, disk: 1}}}\n" + phases,
		trace: "job,tasks,duration A,2,20"}
	near(t, "at their peaks", reserved.under("fair").MakespanSeconds, 40, 0)
	near(t, "by phase", reserved.under("prism").MakespanSeconds, 30, 0)
	shared := trial{T: t, cluster: twoSlots + phases, trace: reserved.trace}
	near(t, "in step on shared resources", shared.under("fair").MakespanSeconds, 40, 0)
	near(t, "by phase on shared resources", shared.under("prism").MakespanSeconds, 30, 0)
}

func TestDyScaleIsTwoClusters(t *testing.T) {
	const header = "job,tasks,duration,arrival"
	small, large := rows(20, 2, "s%d,3,4,%g"), rows(5, 9, "l%d,11,3,%g")
	got := trial{T: t, cluster: "machines: {fast: {count: 2, speed: 2}, slow: 4}",
		trace: header + small + large}.under("dyscale")
	fast := trial{T: t, cluster: "machines: {fast: {count: 2, speed: 2}}", trace: header + small}.under("fcfs")
	slow := trial{T: t, cluster: "machines: {slow: 4}", trace: header + large}.under("fcfs")
	near(t, "the small jobs' mean time", got.BySize[0].MeanSeconds, fast.JobSeconds.Mean, 0)
	near(t, "the large jobs' mean time", got.BySize[1].MeanSeconds, slow.JobSeconds.Mean, 0)
}

func twoKinds(fast, slow float64) string {
	return fmt.Sprintf(`shared: [cpu, disk]
machines:
  x: {resources: {cpu: 1, disk: 1}, speeds: {cpu: %g, disk: %g}}
  y: {resources: {cpu: 1, disk: 1}, speeds: {cpu: %[2]g, disk: %[1]g}}`, fast, slow)
}

func TestThroughputScores(t *testing.T) {
	spec := testkit.Must(clusterfile.Read(testkit.File(t, "c.yaml", twoKinds(0.8, 0.2)), nil, "")).Spec
	near(t, "the job that suits", mismatch(spec, spec.Profile(0, &cluster.Amounts{0.9, 0.1}), 0), 1.625, 0)
	near(t, "the other", mismatch(spec, spec.Profile(0, &cluster.Amounts{0.1, 0.9}), 0), 4.625, 0)
	got := trial{T: t, cluster: twoKinds(0.8, 0.2),
		trace: "job,tasks,duration,cpu,disk A,9,1,0.1,0.9 B,9,1,0.9,0.1"}.under("throughput")
	near(t, "the makespan, of which one task is misplaced each way", got.MakespanSeconds, 4.625+8*1.625, 0)
}

func TestCASHSendsLikeToLike(t *testing.T) {
	mix := trial{T: t, cluster: twoKinds(1, 0.5), trace: "arrival,duration,cpu,disk" +
		strings.Repeat(" 0,1,1,0 0,1,0,1 0,1,0,1 0,1,1,0 0,1,1,0 0,1,1,0 0,1,0,1 0,1,0,1", 200),
		noise: noise.Distribution{Spread: 0.3}}
	near(t, "the throughput of one queue", mix.under("fcfs").Throughput, 4.0/3, 0.06)
	near(t, "the throughput", mix.under("cash").Throughput, 2, 0.03)
}

func matrixOf(rows ...[]float64) *eet.Matrix {
	return &eet.Matrix{TaskTypes: []string{"a", "b"}[:len(rows)], MachineTypes: []string{"x", "y", "z"}[:len(rows[0])],
		Seconds: rows}
}

func TestCOSHHFollowsAShiftingMix(t *testing.T) {
	even := trial{T: t, matrix: matrixOf([]float64{1, 2}, []float64{2, 1}),
		trace: "type,arrival" + strings.Repeat(" a,0 b,0", 500)}
	near(t, "the throughput, against the program's", even.under("coshh").Throughput, 2, 0.01)

	// Either half is too much for the machine that an even mix would give it, where the mean latency would be 200 s.
	shift := trial{T: t, matrix: matrixOf([]float64{1, 1.1}, []float64{1.1, 1}), trace: "type,n,arrival"}
	for i := range 2000 {
		shift.trace += fmt.Sprintf(" %c,,%g", 'a'+i/1000, 0.6*float64(i))
	}
	near(t, "the mean latency", shift.under("coshh").Latency.Mean, shift.under("fcfs").Latency.Mean, 0.5)
}

const powers = "machines: {x: {count: 2, watts: 10}, y: {count: 2, watts: 20}}\n"

func TestEESched(t *testing.T) {
	mix := trial{T: t, matrix: matrixOf([]float64{1, 4}, []float64{4, 1}), cluster: powers,
		trace: "job,type,tasks,arrival" + rows(10, 0, "a%d,a,2,%g") + rows(10, 0, "b%d,b,2,%g")}
	plain := mix.under("eesched")
	near(t, "the energy, with two tasks misplaced at the start", *plain.Joules, 2*80+18*10+2*40+18*20, 0)
	mix.cluster += "storage: {replicas: 4}"
	everywhere := mix.under("eesched+locality")
	near(t, "the energy with data on every machine", *everywhere.Joules, *plain.Joules, 0)
	near(t, "the job time with data on every machine", everywhere.JobSeconds.Mean, plain.JobSeconds.Mean, 0)
	mix.cluster = powers + "storage: {replicas: 1}\nsettings: {delay: 1000}"
	near(t, "the local share", *mix.under("energy-local").LocalShare, 1, 0)
}

func TestRoWKeepsReducesOnWimpyMachines(t *testing.T) {
	got := trial{T: t, cluster: powers, trace: "job,stage,tasks,duration A,map,8,1 A,reduce,8,1"}.under("row")
	same(t, "maps", got.machines(func(s cluster.Span) bool { return s.Stage == "map" }), 0, 1, 2, 3)
	same(t, "reduces", got.machines(func(s cluster.Span) bool { return s.Stage == "reduce" }), 0, 1)
}

func TestMECTWaitsForTheFasterMachine(t *testing.T) {
	got := trial{T: t, matrix: matrixOf([]float64{1, 10}), trace: "job,tasks A,9"}.under("mect")
	same(t, "the machines", got.machines(ofJob("A")), 0)
}
