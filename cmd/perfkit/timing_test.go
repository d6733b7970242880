package main

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/needs"
	"github.com/perfkit/perfkit/model"
)

var processAndDocker = []place{asProcess, inDocker, inPodman}

func needsLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		needs.Missing(t, "pinning cores and reading a worker's memory need Linux")
	}
}

func TestSetUpIsNotInAReportedTime(t *testing.T) {
	t.Parallel()
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		r.spec(worker, "-sleep 30ms -report 0.002", "sizes: [5]")
		output := r.perfkit(0, "profile")
		for _, s := range r.curves()[0].Samples {
			if math.Abs(s.Seconds-0.002) > 1e-6 || s.Detail.WallSeconds < 0.03 || s.Detail.Timer != datasets.TimedByFunction {
				r.Errorf("got %v s by the %s in %v s of wall time", s.Seconds, s.Detail.Timer, s.Detail.WallSeconds)
			}
		}
		if warned := strings.Contains(output, "may not be waiting for its device"); warned != worker {
			r.Errorf("warned of its device: %v\n%s", warned, output)
		}
	})
}

func TestHarnessTimesAFunctionThatReportsNothing(t *testing.T) {
	notInShort(t)
	t.Parallel()
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		r.spec(worker, "-sleep 5ms", "sizes: [5]\nbudget: 1s")
		r.perfkit(0, "profile")
		samples, calls := r.curves()[0].Samples, r.calls()
		if len(samples) != len(calls) {
			r.Fatalf("%d rows for %d calls", len(samples), len(calls))
		}
		for i, s := range samples {
			inside := calls[i].End.Sub(calls[i].Start).Seconds()
			if s.Seconds < inside || s.Detail.Timer != datasets.TimedByHarness {
				r.Errorf("run %d: %v s by the %s, and %v s inside the function", i, s.Seconds, s.Detail.Timer, inside)
			}
		}
	})
}

func TestSlowFirstCallsAreWarmUp(t *testing.T) {
	notInShort(t)
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.spec(worker, "-report 10 -slow-first 5", "sizes: 1..1000")
		r.perfkit(0, "profile")
		curve := r.curves()[0]
		for i, s := range curve.Samples[:5] {
			if s.Status != datasets.Warmup {
				r.Errorf("call %d is %v", i, s.Status)
			}
		}
		if len(withStatus(curve, datasets.OK)) < 5 {
			r.Error("hardly any run is left after the warm-up")
		}
	})
}

func TestColdStartIsMeasuredApart(t *testing.T) {
	notInShort(t)
	t.Parallel()
	for _, at := range processAndDocker {
		t.Run(at.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, at)
			r.spec(true, "-startup 1s -sleep 1ms", "sizes: [1, 2]\nbudget: 3s")
			r.perfkit(0, "profile")
			curve := r.curves()[0]
			if curve.Setup.ColdStartSeconds < 0.9 || curve.Samples[0].Status != datasets.Warmup {
				r.Errorf("cold start %v s, and the first call is %v", curve.Setup.ColdStartSeconds, curve.Samples[0].Status)
			}
		})
	}
}

func TestSizesAreInterleaved(t *testing.T) {
	notInShort(t)
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.spec(worker, "-report 0.01", "sizes: [4, 5, 6, 7, 8]")
		r.perfkit(0, "profile")
		var stretches []int64 // the size of each unbroken stretch of runs
		for _, s := range r.curves()[0].Samples {
			stretches = append(stretches, s.Size)
		}
		stretches = slices.Compact(stretches)
		if len(stretches) < 10 {
			r.Errorf("five sizes ran in the order %v", stretches)
		}
	})
}

func TestTwinTargetsTakeTurnsAndAgreeUnderDrift(t *testing.T) {
	notInShort(t)
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		// A made-up time near a call's real one would have the call's wait for a core taken off, though it has none.
		r.spec(worker, "-sleep 1ms -report 1 -drift 0.002", "sizes: 1..1000\nbudget: 5s\ntargets: {a: {}, b: {}}")
		r.perfkit(0, "profile")
		calls := r.calls()
		for i := 1; i < len(calls); i++ {
			if calls[i].Start.Before(calls[i-1].End) {
				r.Fatalf("calls %d and %d overlap", i-1, i)
			}
		}
		set, err := model.Fit(r.curves(), model.Options{})
		r.must(err)
		for _, size := range []int64{1, 30, 1000} {
			if a, b := set.Models[0].Predict(size).Seconds, set.Models[1].Predict(size).Seconds; math.Abs(a/b-1) > 0.03 {
				r.Errorf("size %d: twins take %v and %v s", size, a, b)
			}
		}
	})
}

func TestEachRunHasItsOwnPeakMemoryAndCPUTime(t *testing.T) {
	notInShort(t)
	t.Parallel()
	needsLinux(t)
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.spec(worker, "-allocate -report 0.01", "sizes: [300, 1001]") // 300 MiB, and then 1
		r.perfkit(0, "profile")
		samples := r.curves()[0].Samples
		for _, s := range samples {
			mib := s.Detail.PeakBytes >> 20
			if s.Size == 300 && (mib < 295 || mib > 350 || s.Detail.CPUSeconds == 0) || s.Size == 1001 && (mib < 1 || mib > 50) {
				r.Errorf("size %d: peak %d MiB, %v s of CPU", s.Size, mib, s.Detail.CPUSeconds)
			}
		}
		if slices.IndexFunc(samples, func(s datasets.Sample) bool { return s.Size == 1001 }) < 1 {
			r.Error("no tiny run follows a large one")
		}
	})
}

func TestCPUsPinsCoresAndSetsThreadCounts(t *testing.T) {
	t.Parallel()
	needsLinux(t)
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		r.spec(worker, "-report 0.01", "sizes: [1]\ncpus: 1")
		r.perfkit(0, "profile")
		if call := r.calls()[0]; call.Cores != 1 || call.Threads != "1" {
			r.Errorf("the function sees %d cores and OMP_NUM_THREADS=%q", call.Cores, call.Threads)
		}
		r.expect(r.curves()[0].Setup.Provenance.Resources, `pinned to cores \d+`)
	})
}

func TestResultsSayWhatRanButHoldNoSecret(t *testing.T) {
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.env = append(r.env, "TOKEN=hunter2-secret")
		r.spec(worker, "-report 0.01 -crash-above 1", "sizes: [1, 2]\nenv:\n  TOKEN:")
		output := r.perfkit(0, "profile")
		curve := r.curves()[0]
		provenance, cause := curve.Setup.Provenance, withStatus(curve, datasets.Error)[0].Detail.Cause
		r.expect(provenance.Machine, `\d+ cores, \w+/\w+, [\d.]+ GiB`)
		r.expect(provenance.Command, `fn -log`)
		r.expect(cause, `boom at 2 \$TOKEN`)
		if isImage := strings.HasPrefix(provenance.Image, "sha256:"); isImage != r.inContainer() {
			r.Errorf("image %q", provenance.Image)
		}
		if strings.Contains(fmt.Sprint(output, provenance, cause), "hunter2") {
			r.Error("the secret got out")
		}
	})
}

func TestEveryTargetSeesTheSamePreparedInput(t *testing.T) {
	notInShort(t)
	t.Parallel()
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		flags := "-report 0.01 -read {dir}/input {size}"
		if worker {
			flags = "-report 0.01"
		}
		r.spec(worker, flags, "sizes: [10, 3M]\ntargets: {a: {}, b: {}}\n"+
			`prepare: sh -c 'head -c {size} /dev/urandom > {dir}/input; echo $PERFKIT_SIZE >> prepared'`)
		r.perfkit(0, "profile")
		digests := map[string]bool{}
		for _, call := range r.calls() {
			digests[call.Digest] = true
			r.expect(call.Digest, fmt.Sprintf("^%d:", call.Size))
		}
		prepared, _ := os.ReadFile(r.path("prepared"))
		if len(digests) != 2 || string(prepared) != "10\n3000000\n" {
			r.Errorf("%d contents, prepared for %q", len(digests), prepared)
		}
	})
}

func TestInputsGiveTheSizes(t *testing.T) {
	t.Parallel()
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		flags := "-report 0.01 -read {input}"
		if worker {
			flags = "-report 0.01"
		}
		r.write("data/a b", "abc")
		r.write("data/long", strings.Repeat("x", 1000))
		r.spec(worker, flags, "inputs: data/*")
		r.perfkit(0, "profile")
		want := fmt.Sprintf("3:%x", sha256.Sum256([]byte("abc")))
		if !slices.ContainsFunc(r.calls(), func(c loggedCall) bool { return c.Digest == want }) ||
			!slices.ContainsFunc(r.curves()[0].Samples, func(s datasets.Sample) bool { return s.Size == 1000 }) {
			r.Errorf("calls: %v", r.calls())
		}
	})
}

func TestBeforeEachRunsOnceARunAndIsNotTimed(t *testing.T) {
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.spec(worker, "-report 0.01", "sizes: [1]\nbefore_each: "+r.fn(false, "-report 9 77"))
		r.perfkit(0, "profile")
		calls, samples := r.calls(), r.curves()[0].Samples
		if len(calls) != 2*len(samples) {
			r.Fatalf("%d calls for %d runs", len(calls), len(samples))
		}
		for i, s := range samples {
			if calls[2*i].Size != 77 || s.Seconds != calls[2*i+1].Seconds || s.Detail.Start.Before(calls[2*i].End) {
				r.Errorf("run %d: %+v after %+v", i, s, calls[2*i])
			}
		}
	})
}
