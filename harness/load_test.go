package harness

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfkit/perfkit/internal/testkit"
)

func mustLoad(t testing.TB, instance *Instance, load Load) LoadResult {
	t.Helper()
	result, err := instance.Load(t.Context(), load)
	if err == nil {
		err = result.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAWindowKeepsItsCallsInFlight(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	now, most, slots := 0, 0, make(chan struct{}, 2)
	change := func(by int) { mu.Lock(); now += by; most = max(most, now); mu.Unlock() }
	instance := start(t, running(t, HTTP{}, func(http.ResponseWriter, *http.Request) {
		change(1)
		slots <- struct{}{}
		time.Sleep(20 * time.Millisecond)
		<-slots
		change(-1)
	}))
	got := mustLoad(t, instance, Load{Call: Call{Size: 1}, Concurrency: 6, Calls: 30})
	inFlight := got.Throughput() * got.Latency.Mean // by Little's law
	mu.Lock()
	defer mu.Unlock()
	if most != 6 || now != 0 || got.Calls < 30 || got.Throughput() > 110 || math.Abs(inFlight-6) > 1.2 ||
		got.FirstByte.Mean > got.Latency.Mean || !got.FirstByte.Valid() {
		t.Errorf("at most %d in flight, %.1f on average, %d left: %+v", most, inFlight, now, got)
	}
}

func TestAStarvedCallerAddsNoThroughput(t *testing.T) {
	t.Parallel()
	var favourite atomic.Pointer[string]
	var served atomic.Int64
	instance := start(t, running(t, HTTP{}, func(_ http.ResponseWriter, r *http.Request) {
		if !favourite.CompareAndSwap(nil, &r.RemoteAddr) && *favourite.Load() != r.RemoteAddr {
			for last := int64(-1); served.Load() != last; time.Sleep(300 * time.Millisecond) {
				last = served.Load()
			}
		}
		time.Sleep(10 * time.Millisecond)
		served.Add(1)
	}))
	if got := mustLoad(t, instance, Load{Call: Call{Size: 1}, Concurrency: 4, Calls: 20}); got.Throughput() > 105 {
		t.Errorf("one caller of 10 ms calls made %.0f a second", got.Throughput())
	}
}

func TestFailuresUnderLoad(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	refusing := start(t, running(t, HTTP{}, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1)%4 == 0 {
			http.Error(w, "busy", http.StatusTooManyRequests)
		}
	}))
	got := mustLoad(t, refusing, Load{Call: Call{Size: 1}, Concurrency: 3, Calls: 400})
	if math.Abs(float64(got.Failed)/float64(got.Calls)-0.25) > 0.02 || !strings.HasSuffix(got.Cause, "Requests: busy") {
		t.Errorf("%+v", got)
	}
	target := ownServer(HTTP{URL: "/{size}"})
	target.Timeout, target.StartTimeout = 2*time.Second, time.Minute
	instance := start(t, target)
	for size, cause := range map[int64]string{2: "the server died", 3: "no reply in 2s"} {
		got := mustLoad(t, instance, Load{Call: Call{Size: size}, Concurrency: 4, Duration: time.Hour})
		if got.Failed != got.Calls || (got.TimedOut > 0) != (size == 3) || !strings.Contains(got.Cause, cause) {
			t.Errorf("%+v", got)
		}
	}
	if got := mustLoad(t, instance, Load{Call: Call{Size: 1}, Concurrency: 4, Calls: 20}); got.Failed > 0 {
		t.Errorf("afterwards: %+v", got)
	}
}

func TestAWindowSaysWhatOtherProgramsTookOfItsCores(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	var done atomic.Bool
	defer done.Store(true)
	for range runtime.NumCPU() {
		go func() {
			for !done.Load() {
				runtime.Gosched()
			}
		}()
	}
	load := Load{Call: Call{Size: 1}, Concurrency: 2, Duration: 300 * time.Millisecond}
	if got := mustLoad(t, start(t, Target{Command: shell("sleep 0.05 # {size}")}), load); got.Busy < 0.1 {
		t.Errorf("on full cores: %v", got.Busy)
	}
}

// meeting is a script that ends only once several copies of it have begun.
func meeting(t *testing.T, copies int) string {
	const script = `touch '%[1]s'/$$; while [ $(ls '%[1]s' | wc -l) -lt %d ]; do sleep 0.01; done`
	return fmt.Sprintf(script, t.TempDir(), copies)
}

func TestCallsAtOnceGetTheirOwnCopiesAndReplies(t *testing.T) {
	t.Parallel()
	const copies = 5
	for _, target := range []Target{
		{Command: shell(meeting(t, copies) + "; cat # {size}")},
		{Worker: true, Command: shell(meeting(t, copies) + `; while read -r r; do echo "$r" | sed s/input/output/; done`)},
	} {
		instance := start(t, target)
		var calling sync.WaitGroup
		for caller := range copies {
			calling.Go(func() {
				for n := range 10 {
					input := strconv.Itoa(100*caller + n)
					got, err := instance.Call(t.Context(), Call{Size: 1, Input: []byte(input), KeepOutput: true})
					if err != nil || string(got.Output) != input {
						t.Errorf("sent %s, got %+v, %v", input, got, err)
					}
				}
			})
		}
		calling.Wait()
	}
}

func TestCopiesOfAWorkerStayBetweenWindowsAndEndWithTheInstance(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "pids")
	instance := start(t, Target{Worker: true, Command: shell(fmt.Sprintf("echo $$ >> '%s'; exec cat", log))})
	for _, calls := range []int{4, 2, 3} {
		mustLoad(t, instance, Load{Call: Call{Size: 1}, Concurrency: calls, Calls: 20})
	}
	_ = instance.Close()
	pids := strings.Fields(string(testkit.Must(os.ReadFile(log))))
	for _, pid := range pids {
		if _, err := os.Stat("/proc/" + pid); err == nil || len(pids) != 4 {
			t.Errorf("of %v, process %s: %v", pids, pid, err)
		}
	}
}

func TestProcessesAtOnceDoNotShareAnInput(t *testing.T) {
	t.Parallel()
	load := Load{Call: Call{Size: 1, File: testkit.File(t, "input", "x")}, Concurrency: 4, Calls: 20}
	instance := start(t, Target{Command: shell("mkdir {input}.out && sleep 0.01 && test -d {input}.out")})
	if got := mustLoad(t, instance, load); got.Failed > 0 {
		t.Error(got.Cause)
	}
	_, err := start(t, Target{Command: []string{"rm", "{input}"}}).Load(t.Context(), load)
	testkit.WantBadInput(t, err, "changes or deletes its input")
}
