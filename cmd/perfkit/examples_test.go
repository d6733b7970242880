package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/needs"
	"github.com/perfkit/perfkit/segment"
)

// runExamples runs perfkit in examples/. A slow machine may miss an objective, so exit 3 passes.
func runExamples(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.Command(binary(), args...)
	command.Dir = "../../examples"
	out, err := command.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != exitAnswerNo) {
		t.Fatalf("perfkit %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// checkedCurves wants a time at each size and no failure, since an example fails a call whose answer is wrong.
func checkedCurves(t *testing.T, path string, sizes ...int64) []datasets.Curve {
	t.Helper()
	curves, _, err := formats.Read([]string{path}, formats.Options{})
	if err != nil || len(curves) == 0 {
		t.Fatalf("%d curves, error %v", len(curves), err)
	}
	for _, curve := range curves {
		for _, s := range curve.Samples {
			if s.Status.Failed() {
				t.Errorf("%s on %s failed at size %d: %+v", curve.Function, curve.Target, s.Size, s.Detail)
			}
		}
		for _, size := range sizes {
			if !slices.ContainsFunc(withStatus(curve, datasets.OK), func(s datasets.Sample) bool { return s.Size == size }) {
				t.Errorf("%s on %s has no time at size %d", curve.Function, curve.Target, size)
			}
		}
	}
	return curves
}

func profileExample(t *testing.T, spec, target string) datasets.Curve {
	t.Helper()
	results := filepath.Join(t.TempDir(), resultsFile)
	out := runExamples(t, "profile", spec, "--target", target, "--sizes", "80,1024", "--accuracy", "50%", "--budget",
		"2min", "-o", results)
	curve := checkedCurves(t, results, 80, 1024)[0]
	simulated := curve.Setup.Provenance.Simulated != ""
	if simulated != (target != "local") || simulated != strings.Contains(out, "simulated") {
		t.Errorf("the results say simulated: %q, and the output:\n%s", curve.Setup.Provenance.Simulated, out)
	}
	return curve
}

// The choice rests on memory. The long deadline and budget keep the machine's speed out of it.
func TestTheQuickStartSavesAQuarter(t *testing.T) {
	notInShort(t)
	t.Parallel()
	if runtime.NumCPU() < 2 {
		needs.Missing(t, "the quick start needs two cores")
	}
	out := runExamples(t, "run", "quickstart", "-o", t.TempDir(), "--objective", "1min", "--budget", "2min",
		"--accuracy", "50%")
	var saving int
	_, line, _ := strings.Cut(out, "\nSaving")
	_, err := fmt.Sscanf(line, "%d%% against the best single target, large", &saving)
	if err != nil || saving < 25 || !strings.Contains(out, "rotate: Use small for sizes 300k to") {
		t.Errorf("the saving is %d%% (%v):\n%s", saving, err, out)
	}
}

func TestExamplePython(t *testing.T) {
	notInShort(t)
	t.Parallel()
	needs.Program(t, "python3", "python3")
	profileExample(t, "python", "local")
}

func TestExampleC(t *testing.T) {
	notInShort(t)
	t.Parallel()
	needs.Program(t, "cc", "gcc")
	profileExample(t, "c", "local")
}

func TestExampleOpenCL(t *testing.T) {
	notInShort(t)
	t.Parallel()
	needs.Program(t, "cc", "gcc")
	for path, debianPackage := range map[string]string{
		"/etc/OpenCL/vendors/pocl.icd": "pocl-opencl-icd", "/usr/include/CL/cl.h": "ocl-icd-opencl-dev",
	} {
		if _, err := os.Stat(path); err != nil {
			needs.Missing(t, path+" is missing (Debian package "+debianPackage+")")
		}
	}
	profileExample(t, "nbody/opencl.yaml", "opencl")
}

func TestExampleRTLReportsCyclesAtItsClock(t *testing.T) {
	notInShort(t)
	t.Parallel()
	for _, program := range []string{"verilator", "make", "g++"} {
		needs.Program(t, program, program)
	}
	// A read that matches takes one of 8 lanes 131 cycles, and one in four ends early.
	for _, s := range profileExample(t, "align/rtl.yaml", "rtl").Samples {
		if cycles := s.Seconds * 200e6 / float64(s.Size); s.Size == 1024 && (cycles < 0.75*131/8 || cycles > 131.0/8) {
			t.Errorf("a read took %.1f cycles", cycles)
		}
	}
}

func TestExampleCaseStudiesGiveOnePlanAndOneMatrix(t *testing.T) {
	notInShort(t)
	t.Parallel()
	if runtime.NumCPU() < 2 {
		needs.Missing(t, "the case studies need two cores")
	}
	out, names := t.TempDir(), []string{"nbody", "align", "adpredictor"}
	runExamples(t, slices.Concat([]string{"run", "--sizes", "256,512,1024", "--accuracy", "50%", "--budget", "2min",
		"-o", out}, names)...)
	if curves := checkedCurves(t, filepath.Join(out, resultsFile), 256, 512, 1024); len(curves) != 6 {
		t.Errorf("%d curves, want 3 functions on 2 targets", len(curves))
	}
	plan, err := segment.Load(filepath.Join(out, planFile))
	if err != nil {
		t.Fatal(err)
	}
	matrix, err := eet.Read(filepath.Join(out, eetFile), eet.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(out, reportFile))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		_, err := plan.Function(name)
		inMatrix := slices.ContainsFunc(matrix.TaskTypes, func(task string) bool { return strings.HasPrefix(task, name+"@") })
		if err != nil || !inMatrix || !strings.Contains(string(page), name+": time of a call") {
			t.Errorf("%s is missing from the plan (%v), the matrix (%q) or the report", name, err, matrix.TaskTypes)
		}
	}
	if !slices.Equal(matrix.MachineTypes, []string{"cpu1", "cpu2"}) {
		t.Errorf("the machine types are %q", matrix.MachineTypes)
	}
}
