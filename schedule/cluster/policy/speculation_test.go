package policy

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/schedule/cluster"
)

func TestHadoopsScoreAndRule(t *testing.T) {
	var got float64
	trial{T: t, cluster: "machines: {m: 1}\ntasks: {task: {phases: {copy: 6, sort: 2, reduce: 2}}}",
		trace: "job,duration A,100"}.run(
		Named("probe", 0, func(c *cluster.Cluster) *Scheduler {
			c.NewTimer(func() { got = score(c, slices.Collect(c.Runs())[0]) }).Set(90)
			return Hadoop(c)
		}))
	near(t, "the score half-way through the last phase", got, 5.0/6, 0)

	// Nine tasks are done when the tenth has the score of its machine's speed.
	backups := func(speed, seconds float64) float64 {
		return float64(trial{T: t, trace: fmt.Sprintf("job,tasks,duration A,10,%g", seconds),
			cluster: fmt.Sprintf("machines: {m: 9, slow: {speed: %g}}\nsettings: {heartbeat: 1s}",
				speed)}.under("hadoop").Backups)
	}
	near(t, "the backups of a straggler", backups(0.7, 100), 1, 0)
	near(t, "the backups of a task above 0.8", backups(0.81, 100), 0, 0)
	near(t, "the backups within a minute", backups(0.2, 10), 0, 0)
}

// At 160 s only a slow machine is free. A backup there would end at 320 s.
func TestBackupsAvoidSlowMachines(t *testing.T) {
	for _, x := range []float64{160, 174} {
		stragglers := trial{T: t, matrix: matrixOf([]float64{60, x, 600}), cluster: "machines: {x: 10, y: 1, z: 1}",
			trace: "type,arrival" + strings.Repeat(" a,0", 32)}
		near(t, "the makespan with no backups", stragglers.under("fcfs").MakespanSeconds, 600, 0)
		for _, name := range []string{"late", "samr", "hat", "esamr"} {
			got := stragglers.under(name)
			near(t, name+"'s makespan", got.MakespanSeconds, 240, 0)
			near(t, name+"'s wasted time", got.WastedSeconds, 240, 0)
		}
		rash := stragglers.run(Named("rash", 0, func(c *cluster.Cluster) *Scheduler {
			return FCFS(c).Speculate(Speculation{TimeLeft: byScore(c)})
		}))
		near(t, "the makespan without the rule", rash.MakespanSeconds, 2*x, 0)
	}
}

func TestLATECapsItsBackups(t *testing.T) {
	got := trial{T: t, cluster: "machines: {m: 16, slow: {count: 4, speed: 0.01}}",
		trace: "job,tasks,duration A,20,10"}.under("late")
	near(t, "the makespan of four backups, two at a time", got.MakespanSeconds, 30, 0)
}

func TestUpperQuartileIsTheSortedOne(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		drawn := rapid.SliceOfN(rapid.IntRange(0, 20), 1, 40).Draw(t, "figures")
		figures := list.Map(drawn, func(n int) float64 { return float64(n) })
		want := stat.Quantile(0.75, stat.LinInterp, slices.Sorted(slices.Values(figures)), nil)
		if got := upperQuartile(figures); math.Abs(got-want) > 1e-12 {
			t.Errorf("%g, want %g", got, want)
		}
	})
}

func TestSAMRAndHATLearnPhaseWeights(t *testing.T) {
	second := trial{T: t, cluster: "machines: {m: 1}\ntasks: {task: {phases: {a: 0.6, b: 0.2, c: 0.2}}}",
		trace: "job,tasks,duration A,2,100"}
	near(t, "LATE's time left", second.probe(LATE, 160), 120, 1e-6)
	near(t, "SAMR's", second.probe(SAMR, 160), 40, 1e-6)
	near(t, "HAT's", second.probe(HAT, 160), 40, 1e-6)
	near(t, "SAMR's, with no history", second.probe(SAMR, 60), 120, 1e-6)
}

func TestOnlySAMRCapsTheSlowMachines(t *testing.T) {
	halfSlow := []float64{1, 1, 1, 1, 1, 5, 6, 7, 8, 9}
	near(t, "SAMR's threshold", cappedSlowness(halfSlow), 6, 0)
	near(t, "HAT's", clearlySlow(halfSlow), 4.8, 0)
}

func TestESAMRTellsJobsApart(t *testing.T) {
	// The last task has done its first phase, of 80 s, at 380 s.
	mix := trial{T: t, trace: "job,type,tasks,duration A,a,1,100 B,b,1,100 C,a,2,100",
		cluster: "machines: {m: 1}\nsettings: {clusters: 2}\ntasks: {a: {phases: {x: 8, y: 2}}, b: {phases: {x: 2, y: 8}}}"}
	near(t, "ESAMR's time left", mix.probe(ESAMR, 380), 20, 1e-6)
	near(t, "the same before the job has a finished task", mix.probe(ESAMR, 280), 80, 1e-6) // the mean is (0.5, 0.5)
	if left := mix.probe(SAMR, 380); left < 30 {
		t.Errorf("SAMR, which blends the two, says %g s", left)
	}
}

func TestATAS(t *testing.T) {
	near(t, "the time left", trial{T: t, cluster: "machines: {m: 1}", trace: "job,duration A,40"}.probe(ATAS, 10), 30, 0)
	phases := trial{T: t, cluster: "machines: {m: 1}\ntasks: {task: {phases: {a: 9, b: 1}}}", trace: "job,duration A,100"}
	near(t, "the time left in a last phase, at its own rate", phases.probe(ATAS, 95), 5, 0)

	const machines = "machines: {quick: 2, slow: {speed: 0.4}, stuck: {speed: 0.001}}\nsettings: {heartbeat: 30s}"
	idle := trial{T: t, cluster: machines, trace: "job,tasks,duration,arrival A,4,10,0"}.under("atas")
	same(t, "the backup, with a quick machine idle", idle.machines(isBackup), 0)
	busy := trial{T: t, cluster: machines, trace: "job,tasks,duration,arrival,estimate A,4,10,0,10 B,2,500,10,500"}
	same(t, "the backup, with none", busy.under("atas").machines(isBackup), 2)
}
