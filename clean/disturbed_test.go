package clean_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
)

// watched is a run that took so long by its own work, and waited for a core besides.
func watched(size int64, own, waited float64) datasets.Sample {
	return datasets.Sample{Size: size, Seconds: own + waited,
		Detail: &datasets.Detail{WallSeconds: own + waited, WaitedSeconds: waited + 1e-9}}
}

func TestWait(t *testing.T) {
	for name, c := range map[string]struct{ seconds, wall, waited, stolen, want float64 }{
		"half":                         {1, 1, 0.3, 0.2, 0.5},
		"a little":                     {1, 1, 0.02, 0, 0},
		"the harness's own":            {400e-6, 400e-6, 200e-6, 0, 0},
		"before its own clock started": {1e-3, 5e-3, 4e-3, 0, 0},
		"also while it set up":         {1, 2.01, 1.01, 0, 0.5},
		"on a simulator's clock":       {5, 1, 0.5, 0, 0},
	} {
		detail := datasets.Detail{WallSeconds: c.wall, WaitedSeconds: c.waited, StolenSeconds: c.stolen}
		if got := clean.Wait(datasets.Sample{Seconds: c.seconds, Detail: &detail}); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestDisturbedRunsGiveWayOrLeaveADoubt(t *testing.T) {
	var samples []datasets.Sample
	for _, waited := range []float64{1, 1.5, 0.5, 2} {
		samples = append(samples, watched(1, 1, waited), watched(2, 2, 2*waited))
	}
	got := clean.Curve(append(samples, watched(1, 1.01, 0)))
	quiet, busy, d := got.Points[0], got.Points[1], got.Disturbance
	if quiet.Seconds != 1.01 || quiet.Doubt != 0 || d.SetAside != 4 || len(got.Dropped) > 0 {
		t.Errorf("with an undisturbed run: %+v, %+v", quiet, d)
	}
	if math.Abs(busy.Seconds/2-1) > 0.02 || busy.Doubt < 0.05 || !slices.Equal(got.Repeat, []int64{2}) {
		t.Errorf("without one: %+v, to repeat %v", busy, got.Repeat)
	}
	if !strings.Contains(d.Warning(), "at size 2, runs waited for a core 56% of the time") {
		t.Errorf("got %q", d.Warning())
	}
}

func TestASizeIsRepeatedOnceTheMachineHasCalmedDown(t *testing.T) {
	samples := slices.Repeat([]datasets.Sample{watched(1, 1, 1)}, 10)
	if got := clean.Curve(samples).Repeat; got != nil {
		t.Errorf("after ten tries under load it repeats %v", got)
	}
	if got := clean.Curve(append(samples, watched(2, 2, 0))).Repeat; !slices.Equal(got, []int64{1}) {
		t.Errorf("after an undisturbed run it repeats %v", got)
	}
}

func TestAWaitThatAddsNothingIsLeftAlone(t *testing.T) {
	var samples []datasets.Sample
	for _, waited := range []float64{0.5, 0.7, 0.3, 0.6, 0.2} {
		samples = append(samples, watched(1, 1-waited, waited)) // it spins until a second has passed
	}
	got := clean.Curve(samples)
	if p := got.Points[0]; math.Abs(p.Seconds-1) > 1e-9 || p.Doubt != 0 || got.Disturbance.Busy() {
		t.Errorf("got %+v", got)
	}
}

func TestTheWaitSaysWhoseAStallWas(t *testing.T) {
	mean := func(stalled datasets.Sample) float64 {
		var samples []datasets.Sample
		for i := range 60 {
			samples = append(samples, watched(1, 0.01+1e-5*float64(i%7), 0))
			if i%10 == 0 {
				samples[i] = stalled
			}
		}
		return clean.Curve(samples).Points[0].Seconds
	}
	machines, own, both := mean(watched(1, 0.01, 0.1)), mean(watched(1, 0.11, 0)), mean(watched(1, 0.11, 0.05))
	if math.Abs(machines-0.01) > 1e-4 || math.Abs(own-0.02) > 1e-3 || math.Abs(both-0.02) > 2e-3 {
		t.Errorf("the mean is %v with the machine's stalls, %v with its own and %v with both", machines, own, both)
	}
}

func TestOnlyEvidenceBlamesTheMachine(t *testing.T) {
	for _, d := range []clean.Disturbance{{}, {Watched: 50, Waited: 0.01}} {
		if text := d.String() + d.Warning() + d.OfNoise() + d.OfSpikes(); strings.Contains(text, "busy") {
			t.Errorf("%+v says %q", d, text)
		}
	}
	if text := (clean.Disturbance{Watched: 50, Waited: 0.6}).OfNoise(); !strings.Contains(text, "60% of the time") {
		t.Errorf("got %q", text)
	}
}

func TestDriftIsTheChangeOfSpeedBeyondNoise(t *testing.T) {
	drift := func(rise float64) float64 {
		random := rand.New(rand.NewPCG(1, 0))
		var samples []datasets.Sample
		for i := range 300 {
			s := watched(int64(1+i%3), math.Exp(0.05*random.NormFloat64()+rise*float64(i)/300), 0)
			s.Detail.Start = time.Unix(int64(i), 0)
			samples = append(samples, s)
		}
		return clean.Curve(samples).Disturbance.Drift
	}
	if steady, rising := drift(0), drift(0.2); steady > 0.012 || math.Abs(rising-0.06) > 0.015 {
		t.Errorf("a steady machine drifts by %v, and one that slows by 20%% by %v", steady, rising)
	}
}

func TestAWaitComesOffOnlyATimeForTheWholeCall(t *testing.T) {
	for seconds, want := range map[float64]float64{0.1: 0.04, 1e-5: 1e-5} {
		s := datasets.Sample{Seconds: seconds, Detail: &datasets.Detail{WallSeconds: 0.1, WaitedSeconds: 0.06}}
		if got := clean.LessWait(s); math.Abs(got/want-1) > 1e-9 {
			t.Errorf("%g s less the wait is %g s, want %g s", seconds, got, want)
		}
	}
}
