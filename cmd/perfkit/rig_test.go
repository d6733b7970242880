package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
)

// rig is a folder in which a test profiles testdata/fn through the real binary.
type rig struct {
	*testing.T
	dir   string
	place place
	env   []string
	host  string // of its container engine; empty for the docker command's own
	pids  []int  // of every perfkit started
}

// place is a kind of target.
type place struct {
	name  string
	setUp func(*rig) (keys string) // returns the spec's keys for it
}

var (
	asProcess   = place{"process", func(*rig) string { return "" }}
	viaLauncher = place{"launcher", func(*rig) string { return "launcher: env\n" }}
	inDocker    = place{"docker", (*rig).imageKeys}
	inPodman    = place{"podman", (*rig).imageKeys}
	underSlurm  = place{"slurm", func(r *rig) string { r.env = append(r.env, slurmCluster(r.T)); return "slurm: {}\n" }}
	allPlaces   = []place{asProcess, inDocker, inPodman, viaLauncher, underSlurm}
)

var buildFn = sync.OnceValue(func() error { return buildStatic("fn") })

// buildStatic puts a program of testdata beside perfkit.
func buildStatic(name string) error {
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(binDir, name), "./testdata/"+name)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

func newRig(t *testing.T, at place) *rig {
	if at.name != asProcess.name {
		notInShort(t)
	}
	r := &rig{T: t, dir: t.TempDir(), place: at}
	r.must(buildFn())
	r.must(os.Mkdir(r.path("tmp"), 0o755))
	r.env = append(os.Environ(), "TMPDIR="+r.path("tmp"), "XDG_CONFIG_HOME="+filepath.Join(binDir, "config"))
	r.env = append(r.env, "PYTHONPATH=") // a change in the folders that it names would end a reuse
	if at.name == "podman" {
		r.host = podman(t).host()
		r.env = append(r.env, "DOCKER_HOST="+r.host)
	}
	return r
}

// everywhere runs a test on each kind of target, as a process a run and as a worker.
func everywhere(t *testing.T, places []place, test func(r *rig, worker bool)) {
	for _, at := range places {
		for _, worker := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/worker=%v", at.name, worker), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, at)
				test(r, worker)
				r.expectNothingLeft()
			})
		}
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name, content string) {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.must(os.WriteFile(r.path(name), []byte(content), 0o644))
}

// fn is the command line of the test function, which logs its calls in the rig's folder.
func (r *rig) fn(worker bool, flags string) string {
	program := filepath.Join(binDir, "fn")
	if r.inContainer() {
		program = "/fn"
	}
	return fmt.Sprintf("%s -log '%s' -worker=%v %s", program, r.path("calls"), worker, flags)
}

// spec writes perfkit.yaml for the test function with the given flags, and more keys.
func (r *rig) spec(worker bool, flags, keys string) {
	r.write("perfkit.yaml", fmt.Sprintf("name: f\nworker: %v\ncommand: %s\n%s%s\n", worker, r.fn(worker, flags),
		r.place.setUp(r), keys))
}

type started struct {
	*exec.Cmd
	output *bytes.Buffer
}

func (r *rig) start(args ...string) started { return r.startProgram(binary(), args...) }

func (r *rig) startProgram(program string, args ...string) started {
	s := started{exec.Command(program, args...), &bytes.Buffer{}}
	s.Dir, s.Env, s.Stdout, s.Stderr = r.dir, r.env, s.output, s.output
	s.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.must(s.Start())
	r.pids = append(r.pids, s.Process.Pid)
	r.Cleanup(func() { _ = s.Process.Kill() })
	return s
}

// finish waits for the exit status, and returns both outputs with lines unwrapped.
func (r *rig) finish(s started, status int) string {
	r.Helper()
	_ = s.Wait()
	if got := s.ProcessState.ExitCode(); got != status {
		r.Fatalf("%v: exit status %d, want %d\n%s", s.Args[1:], got, status, s.output)
	}
	return strings.Join(strings.Fields(s.output.String()), " ")
}

func (r *rig) perfkit(status int, args ...string) string {
	r.Helper()
	return r.finish(r.start(args...), status)
}

func (r *rig) expect(output string, patterns ...string) {
	r.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			r.Errorf("no match for %q in:\n%s", pattern, output)
		}
	}
}

func (r *rig) curves() []datasets.Curve {
	r.Helper()
	curves, _, err := formats.Read([]string{r.path(resultsFile)}, formats.Options{})
	r.must(err)
	return curves
}

func withStatus(curve datasets.Curve, statuses ...datasets.Status) []datasets.Sample {
	other := func(s datasets.Sample) bool { return !slices.Contains(statuses, s.Status) }
	return slices.DeleteFunc(slices.Clone(curve.Samples), other)
}

// loggedCall is the test function's own account of a call.
type loggedCall struct {
	Size, PID, Cores  int
	Start, End        time.Time
	Seconds           float64
	Threads, Digest   string
	Probed, Networked bool
}

func (r *rig) calls() (calls []loggedCall) {
	log, _ := os.ReadFile(r.path("calls"))
	for line := range bytes.Lines(log) {
		var call loggedCall
		if json.Unmarshal(line, &call) == nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// eventually waits until problem has nothing to say.
func (r *rig) eventually(problem func() string) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); problem() != ""; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal(problem())
		}
	}
}

func (r *rig) awaitCalls(count int) {
	r.Helper()
	r.eventually(func() string { return complaint(len(r.calls()) < count, "the function is not being called") })
}

func complaint(wrong bool, text string) string {
	if wrong {
		return text
	}
	return ""
}

// expectNothingRunning waits for every process of the function, container and job to end.
func (r *rig) expectNothingRunning() {
	r.Helper()
	r.eventually(func() string {
		processes, err := exec.Command("ps", "-e", "-ww", "-o", "args").Output()
		r.must(err)
		switch {
		case bytes.Contains(processes, []byte(r.path("calls"))):
			return "a process of the function is still running"
		case r.inContainer() && len(r.containers(false)) > 0:
			return "a container is still running"
		case r.place.name == underSlurm.name:
			folders := strings.Fields(r.slurm("squeue", "--noheader", "--format=%Z"))
			return complaint(slices.Contains(folders, r.dir), "a job is still in the queue")
		}
		return ""
	})
}

func (r *rig) expectNothingLeft() {
	r.Helper()
	r.expectNothingRunning()
	if r.inContainer() && len(r.containers(true)) > 0 {
		r.Error("a container is left")
	}
	r.eventually(func() string {
		left, _ := filepath.Glob(r.path("tmp/*"))
		return strings.Join(left, " is left; ")
	})
}

func (r *rig) expectFiles(want ...string) {
	r.Helper()
	entries, err := os.ReadDir(r.dir)
	r.must(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if !slices.Equal(names, want) {
		r.Errorf("the folder holds %v, want %v", names, want)
	}
}
