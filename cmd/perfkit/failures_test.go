package main

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/perfkit/perfkit/datasets"
)

// expectLimit checks that the largest working size is found to within 25%, with few failed runs of the given kind.
func (r *rig) expectLimit(curve datasets.Curve, status datasets.Status, from, to int64) {
	r.Helper()
	var largest int64
	for _, s := range withStatus(curve, datasets.OK) {
		largest = max(largest, s.Size)
	}
	failed := len(withStatus(curve, status))
	if failed == 0 || failed > 12 || float64(largest) < 0.75*float64(from) || largest > to {
		r.Errorf("the largest size that worked is %d, after %d runs of status %v", largest, failed, status)
	}
}

func TestAHangIsAResultAndOtherTargetsFinish(t *testing.T) {
	notInShort(t)
	t.Parallel()
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		r.spec(worker, "-report 0.01", "sizes: [1, 10, 1000]\ntargets:\n  good: {}\n  hangs:\n    timeout: 1s\n    command: "+
			r.fn(worker, "-report 0.01 -daemon -hang-above 100"))
		r.expect(r.perfkit(0, "profile"), `target hangs: \d+ of \d+ runs timed out.* size 1000`)
		curves := r.curves()
		r.expectLimit(curves[1], datasets.Timeout, 10, 10)
		if len(withStatus(curves[0], datasets.Timeout, datasets.Error)) > 0 {
			r.Error("the good target failed too")
		}
	})
}

func TestACrashLimitIsFoundAndThePlanAvoidsIt(t *testing.T) {
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.spec(worker, "-report 0.01",
			"sizes: 1..100k\nobjective: 1s\ntargets:\n  dear: {price: 2/h}\n  cheap:\n    price: 1/h\n    command: "+
				r.fn(worker, "-report 0.01 -crash-above 3000"))
		r.expect(r.perfkit(0, "run", "-o", "."), `target cheap: .* size \d+: .*status 7.*boom at \d+`)
		r.expectLimit(r.curves()[1], datasets.Error, 3000, 3000)
		r.expect(r.perfkit(0, "segment", "--json"),
			`"min": 1, "max": (2\d\d\d|3000), "target": "cheap".*"max": 100000, "target": "dear"`)
		r.expect(r.perfkit(0, "predict", "--size", "5000", "--json"), `"seconds": null`)
	})
}

func TestRunningOutOfMemoryIsAResult(t *testing.T) {
	notInShort(t)
	t.Parallel()
	needsLinux(t)
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		r.spec(worker, "-report 0.01 -allocate", "sizes: 1..400\nmemory: 64Mi")
		r.expect(r.perfkit(0, "profile"), "ran out of memory \\(raise `memory`")
		r.expectLimit(r.curves()[0], datasets.OutOfMemory, 52, 64)
	})
}

func TestOnlyTheHostsMemoryCanBeRaised(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("f.sh", `[ $1 = 1 ] && echo perfkit: seconds=1 && exit; echo 'CUDA out of memory' >&2; exit 1`)
	r.write("perfkit.yaml", "sizes: [1, 2]\nmemory: 1Gi\ncommand: sh f.sh")
	r.expect(r.perfkit(0, "profile"), "ran out of memory, the smallest at size 2: .*CUDA")
}

func TestOneFlakyRunCondemnsNoSize(t *testing.T) {
	notInShort(t)
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.spec(worker, "-report 0.01 -crash-call 12", "sizes: 1..1000")
		r.perfkit(0, "run", "-o", ".")
		failed := withStatus(r.curves()[0], datasets.Error)
		if len(failed) != 1 {
			r.Fatalf("%d failed runs", len(failed))
		}
		r.expect(r.perfkit(0, "predict", "--size", fmt.Sprint(failed[0].Size), "--json"), `"seconds": 0.01`)
	})
}

func TestAFunctionThatNeverWorksLeavesOnlyAMessage(t *testing.T) {
	t.Parallel()
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		r.spec(worker, "-crash-above 0", "sizes: 4..1000")
		r.expect(r.perfkit(1, "profile"),
			`target local: every run of f failed, the first at size 4: .*status 7.*starting up boom at 4`)
		r.expectFiles("calls", "perfkit.yaml", "tmp")
	})
}

func TestNonsenseIsNamed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		worker     bool
		line, want string
	}{
		{false, "perfkit: seconds=fast", `reported "fast" as its seconds`},
		{false, "perfkit: seconds=-1", `reported "-1" as its seconds`},
		{true, `{"id":1,"seconds":NaN}`, `reply is not valid JSON`},
	} {
		r := newRig(t, asProcess)
		args := []string{"profile", "--sizes", "1", "--", binDir + "/fn", "-say", test.line}
		if test.worker {
			args = []string{"profile", "--sizes", "1", "--worker", "--", "sh", "-c",
				"while read line; do echo '" + test.line + "'; done"}
		}
		r.expect(r.perfkit(1, args...), test.want)
	}
}

// The kernel starts perfkit's peak at that of the tests' own process, so this one goes before the parallel ones.
func TestAFloodOfOutputTakesBoundedMemory(t *testing.T) {
	notInShort(t)
	needsLinux(t)
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.spec(worker, "-report 0.01 -flood 200", "sizes: [1]\nmemory: 64Mi")
		s := r.start("profile")
		r.finish(s, 0)
		// The figure covers perfkit and a local timer; in a container the limit covers the timer.
		if kib := s.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; kib > 150<<10 {
			r.Errorf("peak of %d MiB", kib>>10)
		}
		curve := r.curves()[0]
		if len(withStatus(curve, datasets.OK, datasets.Warmup)) != len(curve.Samples) || curve.Samples[0].Seconds != 0.01 {
			r.Errorf("samples: %+v", curve.Samples)
		}
	})
}

func TestMissingHardwareStopsTheProfileBeforeItStarts(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/dev/nvidia0"); err == nil {
		t.Skip("this machine has the GPU that the test needs to be missing")
	}
	needsLinux(t)
	for _, at := range []place{asProcess, inDocker, viaLauncher} {
		for keys, want := range map[string]string{
			"gpus: 1":              `GPU`,
			"devices: [/dev/card]": `device.* is missing.*load its driver`,
			"cpus: 8000":           `asks for 8000 cpus`,
			"command: ./nothing":   `command "./nothing" not found`,
		} {
			t.Run(at.name+"/"+keys[:4], func(t *testing.T) {
				t.Parallel()
				r := newRig(t, at)
				r.spec(false, "", "sizes: [1]\ntargets:\n  cpu: {}\n  card: {"+keys+"}")
				r.expect(r.perfkit(2, "profile"), "target card: .*"+want, "on cpu, card --target chooses")
				r.expectFiles("perfkit.yaml", "tmp")
				r.expectNothingLeft()
			})
		}
	}
}
