package timer

import (
	"math"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestLoadGoesByIdleTime(t *testing.T) {
	start := time.Now()
	before := reading{at: start, cores: parseCoreTimes([]byte("cpu  0 0 0 0 0 0 0 0\n" +
		"cpu0 5 0 0 100 0 0 0 0 0 0\ncpu2 5 0 0 100 0 0 0 10 0 0\nintr 1 2 3\n"))}
	after := reading{start.Add(time.Second), parseCoreTimes([]byte(
		"cpu0 5 0 0 190 10 0 0 0 0 0\ncpu2 5 0 0 100 0 0 0 30 0 0\n")), 300 * time.Millisecond}
	if got := after.loadSince(before, []int{0, 7}); got != (load{}) {
		t.Errorf("an idle core has %+v", got)
	}
	if got := after.loadSince(before, []int{2}); math.Abs(got.others-0.49) > 1e-9 || got.stolen != 0.2 {
		t.Errorf("a busy core has %+v", got)
	}
}

// crowded returns a core that two other processes want for as long as the test lasts.
func crowded(t *testing.T) []int {
	if !keepsWaits() {
		t.Skip("this kernel does not count waits for a core")
	}
	core := allowedCores()[:1]
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unpin, err := pinThread(core)
	if err != nil {
		t.Fatal(err)
	}
	defer unpin()
	for range 2 {
		neighbour := exec.Command("sh", "-c", "while kill -0 $PPID; do :; done")
		if err := neighbour.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = neighbour.Process.Kill(), neighbour.Wait() })
	}
	return core
}

func TestAWaitForACoreIsSeenAndASleepIsNot(t *testing.T) {
	const count = `i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done`
	core := crowded(t)
	share := func(setup Setup, run Run) float64 {
		setup.Cores = core
		s := startTimer(t, nil).setUp(setup)
		var shares []float64
		for range 3 {
			reply := s.ask(Request{Run: &run})
			shares = append(shares, reply.Waited.Seconds()/reply.Wall.Seconds())
		}
		slices.Sort(shares)
		return shares[1]
	}
	worker := Setup{Worker: true, Command: shell(`while read line; do ` + count + `; echo "$line"; done`)}
	for name, got := range map[string]float64{
		"a process": share(Setup{}, Run{Command: shell(count)}),
		"its child": share(Setup{}, Run{Command: shell("(" + count + "); true")}),
		"a worker":  share(worker, Run{Size: 1}),
	} {
		if !(got > 0.25 && got < 1) {
			t.Errorf("%s waited for %.2f of its time beside two neighbours", name, got)
		}
	}
	reply := startTimer(t, nil).setUp(Setup{Cores: core}).run("exec sleep 0.3")
	if slept := reply.Wall - reply.Waited; reply.Waited == 0 || slept < 250*time.Millisecond {
		t.Errorf("a sleep of 0.3 s took %v, and waited %v", reply.Wall, reply.Waited)
	}
}

func medianMicroseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1e6
}

// watching times the given parts of each turn, less what they return, and reports the median.
func watching(b *testing.B, turn func(timed func(part func() time.Duration))) {
	var costs []time.Duration
	for b.Loop() {
		var cost time.Duration
		turn(func(part func() time.Duration) {
			began := time.Now()
			free := part()
			cost += time.Since(began) - free
		})
		costs = append(costs, cost)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMicroseconds(costs), "µs/run")
}

// BenchmarkWatchingAProcess counts all that is done only to learn a run's waits. What is done while the process
// runs is shown apart if it can have a core that the process does not want.
func BenchmarkWatchingAProcess(b *testing.B) {
	for _, c := range []struct {
		name  string
		cores []int
		wall  time.Duration // that the run seems to have taken
	}{
		{"pinned", allowedCores()[:1], 0},
		{"unpinned", nil, 0},
		{"pinned_and_asleep", allowedCores()[:1], time.Second},
	} {
		b.Run(c.name, func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			var crowd crowd
			var beside []time.Duration
			watching(b, func(timed func(func() time.Duration)) {
				var process child
				timed(func() time.Duration { crowd.begin(c.cores); return 0 })
				pid, err := syscall.ForkExec("/bin/true", []string{"true"}, nil)
				if err != nil {
					b.Fatal(err)
				}
				awaitExit(pid)
				timed(func() time.Duration {
					during := process.waits.untilExit(pid, c.cores, time.Now().Add(-c.wall)) - c.wall
					if c.name == "pinned" {
						during = 0
					}
					beside = append(beside, during)
					return during
				})
				_, _ = syscall.Wait4(pid, nil, 0, nil)
				timed(func() time.Duration { crowd.ofProcess(&process, time.Millisecond, process.waits.first.ran); return 0 })
			})
			b.ReportMetric(medianMicroseconds(beside), "µs/beside")
		})
	}
}

func BenchmarkWatchingAWorker(b *testing.B) {
	cat := exec.Command("cat")
	stdin, _ := cat.StdinPipe()
	stdout, _ := cat.StdoutPipe()
	if err := cat.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() { _, _ = stdin.Close(), cat.Wait() }()
	var c crowd
	var last time.Duration
	r, line := &resident{child: &child{}}, []byte("{}\n")
	r.pid.Store(int64(cat.Process.Pid))
	defer r.waits.close()
	watching(b, func(timed func(func() time.Duration)) {
		timed(func() time.Duration { c.begin(nil); r.waits.beforeCall(); return 0 })
		_, _ = stdin.Write(line)
		_, _ = stdout.Read(line)
		cpu := cpuTime(cat.Process.Pid)
		timed(func() time.Duration { c.ofCall(r, time.Millisecond, cpu-last); return 0 })
		last = cpu
	})
}

func TestWithoutStatisticsOnlyAProcessThatNeverSleptIsKnown(t *testing.T) {
	defer func(was func() bool) { keepsWaits = was }(keepsWaits)
	keepsWaits = func() bool { return false }
	waited := func(sleeps int64) time.Duration {
		var c crowd
		c.begin([]int{0})
		waited, _ := c.ofProcess(&child{usage: syscall.Rusage{Nivcsw: 9, Nvcsw: sleeps}}, 3*time.Second, time.Second)
		return waited.Round(time.Millisecond)
	}
	if awake, asleep := waited(1), waited(5); awake != 2*time.Second || asleep != 0 {
		t.Errorf("got %v and %v", awake, asleep)
	}
}
