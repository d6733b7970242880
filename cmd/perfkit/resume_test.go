package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/perfkit/perfkit/internal/needs"
)

const longProfile = "sizes: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]"

// expectEveryRunOnce compares the results with the function's own log, in which each call
// has different seconds. Only a call that was under way at an interruption may be missing.
func (r *rig) expectEveryRunOnce(underWay ...int) {
	r.Helper()
	rows := map[float64]int{}
	for _, curve := range r.curves() {
		if curve.Setup.Provenance.Stopped == "" {
			r.Errorf("target %s is not finished", curve.Target)
		}
		for _, s := range curve.Samples {
			rows[s.Seconds]++
		}
	}
	for i, call := range r.calls() {
		excused := false
		for _, calls := range underWay {
			excused = excused || i == calls-1
		}
		if count := rows[call.Seconds]; count > 1 || count == 0 && !excused {
			r.Errorf("call %d has %d rows (interrupted after %v calls)", i, count, underWay)
		}
		delete(rows, call.Seconds)
	}
	if len(rows) > 0 {
		r.Errorf("rows with no call: %v", rows)
	}
	if _, err := os.Stat(r.path(resultsFile + ".journal")); err == nil {
		r.Error("the journal is left")
	}
}

func TestAnInterruptedProfileLeavesNothingRunningAndResumes(t *testing.T) {
	notInShort(t)
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			everywhere(t, allPlaces, func(r *rig, worker bool) {
				r.spec(worker, "-report 0.01 -sleep 20ms -daemon", longProfile)
				s := r.start("profile")
				r.awaitCalls(4)
				r.must(syscall.Kill(-s.Process.Pid, signal)) // the whole group, as a terminal does
				if signal == syscall.SIGINT {
					r.expect(r.finish(s, 1), `interrupted the \d+ finished runs are kept.*--resume`)
					r.expectNothingLeft()
				} else {
					r.finish(s, -1)
					r.expectNothingRunning()
				}
				underWay := len(r.calls())
				r.expect(r.perfkit(2, "profile"), `holds \d+ runs.*--resume.*--force`)
				r.expect(r.perfkit(0, "profile", "--resume"), `Reused \d+ runs`)
				r.expectEveryRunOnce(underWay)
			})
		})
	}
}

func TestKillingPerfkitEndsAHungFunction(t *testing.T) {
	t.Parallel()
	everywhere(t, allPlaces, func(r *rig, worker bool) {
		r.spec(worker, "-hang-above 0 -daemon", "sizes: [1]\ntimeout: 1h")
		s := r.start("profile")
		r.awaitCalls(1)
		r.must(s.Process.Kill())
		r.finish(s, -1)
		r.expectNothingRunning()
		r.spec(worker, "-report 1", "sizes: [1]")
		r.perfkit(0, "profile") // removes the stopped container
	})
}

func TestProfilesKilledAtRandomMomentsLoseAndDoubleNothing(t *testing.T) {
	notInShort(t)
	t.Parallel()
	for _, test := range []struct {
		at       place
		profiles int
	}{{asProcess, 100}, {inDocker, 8}} {
		random := rand.New(rand.NewPCG(4, 2))
		var length time.Duration // of an undisturbed profile, so that the kills cover all of one
		for i := range test.profiles + 1 {
			t.Run(fmt.Sprint(test.at.name, i), func(t *testing.T) {
				r := newRig(t, test.at)
				r.spec(true, "-report 0.01 -sleep 200us", longProfile+"\ntargets: {a: {}, b: {}}")
				var underWay []int
				for range min(i, 1+i%2) { // every other one is killed again while it resumes
					s := r.start("profile", "--resume")
					time.Sleep(time.Duration(random.Int64N(int64(length))))
					_ = s.Process.Kill()
					_ = s.Wait()
					r.expectNothingRunning()
					underWay = append(underWay, len(r.calls()))
				}
				began := time.Now()
				r.perfkit(0, "profile", "--resume")
				if i == 0 {
					length = time.Since(began)
				}
				r.expectEveryRunOnce(underWay...)
			})
		}
	}
}

func TestAFullDiskLosesNoRun(t *testing.T) {
	notInShort(t)
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		disk := r.path("disk")
		r.must(os.Mkdir(disk, 0o755))
		if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=40k", "tmpfs", disk).CombinedOutput(); err != nil {
			needs.Missing(r.T, "mounting a small disk needs root on Linux: "+string(out))
		}
		r.Cleanup(func() { _ = exec.Command("umount", disk).Run() })
		r.spec(worker, "-report 0.01", longProfile)
		output := filepath.Join(disk, resultsFile)
		r.expect(r.perfkit(1, "profile", "-o", output), `no space left.*finished runs are kept`)
		r.must(exec.Command("mount", "-o", "remount,size=10m", disk).Run())
		r.perfkit(0, "profile", "-o", output, "--resume")
		r.must(os.Symlink(output, r.path(resultsFile)))
		r.expectEveryRunOnce()
	})
}

func TestResumeRefusesOnlyAChangedFunction(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	const spec = "sizes: [1, 2]\ncommand: sh f.sh {size} log\n"
	r.write("f.sh", "echo >> $2; echo perfkit: seconds=1")
	r.write("perfkit.yaml", spec)
	r.perfkit(0, "profile")
	runs := len(r.curves()[0].Samples)

	r.write("perfkit.yaml", "# a comment\nprice: 3/h\n"+spec)
	r.expect(r.perfkit(0, "profile", "--resume"), "Reused")
	if curve := r.curves()[0]; len(curve.Samples) != runs || *curve.Setup.USDPerHour != 3 {
		r.Errorf("%d runs became %d, under %+v", runs, len(curve.Samples), curve.Setup)
	}

	r.expect(r.perfkit(2, "profile", "--resume", "--sizes", "1,3"), "sizes or inputs have changed")
	r.write("perfkit.yaml", spec+"env: {LEVEL: 9}")
	r.expect(r.perfkit(2, "profile", "--resume"), "settings or image have changed")
	r.write("perfkit.yaml", spec)
	r.write("notes.txt", "another file")
	r.expect(r.perfkit(2, "profile", "--resume"), "notes.txt is new")
	r.write(".perfkitignore", "*.txt")
	r.expect(r.perfkit(0, "profile", "--resume"), "Reused")
	r.write("f.sh", "exit 1")
	r.expect(r.perfkit(2, "profile", "--resume"), "f.sh has changed")
	r.perfkit(1, "profile", "--force")
	if len(r.curves()[0].Samples) != runs {
		r.Error("a forced profile that measured nothing replaced the results")
	}
}

func TestAFileOfFailuresAloneIsReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.perfkit(1, "profile", "--sizes", "600", "--timeout", "10ms", "--", "sleep")
	r.expect(r.curves()[0].Samples[0].Status.String(), "timeout")
	r.perfkit(0, "profile", "--sizes", "1", "--", "echo", "perfkit: seconds={size}")
	if curves := r.curves(); len(curves) != 1 || curves[0].Function != "echo" {
		r.Errorf("%+v", curves)
	}
}

func TestForceWithATargetKeepsTheOtherTargets(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.spec(true, "-report 0.01", "sizes: [1]\ntargets: {a: {}, b: {}}")
	r.perfkit(0, "profile")
	before := r.curves()
	r.perfkit(0, "profile", "--force", "--target", "b")
	after := r.curves()
	if after[0].Samples[0].Seconds != before[0].Samples[0].Seconds ||
		after[1].Samples[0].Seconds == before[1].Samples[0].Seconds {
		r.Errorf("before %+v, after %+v", before, after)
	}
}

func TestTwoProfilesCannotWriteOneFile(t *testing.T) {
	t.Parallel()
	everywhere(t, processAndDocker, func(r *rig, worker bool) {
		r.spec(worker, "-hang-above 0", "sizes: [1]")
		first := r.start("profile")
		r.awaitCalls(1)
		r.expect(r.perfkit(1, "profile", "--force"), "another profile is writing it")
		r.must(first.Process.Signal(os.Interrupt))
		r.finish(first, 1)
	})
}
