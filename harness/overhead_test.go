package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/needs"
)

// tinyProgram returns at once, sleeps for 5 ms, or as a worker echoes each request.
const tinyProgram = `#include <unistd.h>
int main(int count, char **words) {
	char line[4096];
	if (words[1][0] == 's') usleep(5000);
	if (words[1][0] == 'w') for (long n; (n = read(0, line, sizeof line)) > 0 && write(1, line, n) == n;);
	return 0;
}`

// tinyTargets builds the program, and returns a local target and a scratch container for one of its modes.
func tinyTargets(t testing.TB, mode string) (local, container Target) {
	compiler, dir := needs.Program(t, "musl-gcc", "musl-tools"), t.TempDir()
	for name, content := range map[string]string{"tiny.c": tinyProgram, "Dockerfile": "FROM scratch\nCOPY tiny /tiny\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.Command(compiler, "-static", "-O2", "-o", dir+"/tiny",
		dir+"/tiny.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return Target{Command: []string{dir + "/tiny", mode}, Worker: mode == "work"},
		Target{Command: []string{"/tiny", mode}, Worker: mode == "work", Dir: dir, Dockerfile: "Dockerfile"}
}

func startContainer(t testing.TB, target Target) *Instance {
	if exec.Command("docker", "info").Run() != nil {
		needs.Missing(t, "no Docker engine answers `docker info`")
	}
	t.Cleanup(func() {
		filter := "reference=" + buildRepository + ":" + digest.Of(target.Dir+"/Dockerfile") + "*"
		tags, _ := exec.Command("docker", "images", "--filter", filter, "--format", "{{.Repository}}:{{.Tag}}").Output()
		_ = exec.Command("docker", append([]string{"rmi"}, strings.Fields(string(tags))...)...).Run()
	})
	return start(t, target)
}

// sleeps times the same sleep locally and in a container, turn about.
func sleeps(t testing.TB, more func() bool) (local, contained []float64) {
	process, container := tinyTargets(t, "sleep")
	here, there := start(t, process), startContainer(t, container)
	for more() {
		local = append(local, mustCall(t, here, Call{Size: 1}).Sample.Seconds)
		contained = append(contained, mustCall(t, there, Call{Size: 1}).Sample.Seconds)
	}
	return local, contained
}

// It compares the fastest runs, which a busy machine does not move.
func TestAContainerAddsNothingToARun(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program and an image")
	}
	runs := 0
	local, contained := sleeps(t, func() bool { runs++; return runs <= 200 })
	if here, there := slices.Min(local), slices.Min(contained); here < 0.005 || there < 0.005 || there-here > 0.001 {
		t.Errorf("a 5 ms sleep reads %v s here and %v s in a container", here, there)
	}
}

func BenchmarkSleepInAContainer(b *testing.B) {
	local, contained := sleeps(b, b.Loop)
	b.ReportMetric(1e3*list.Median(local), "ms/local")
	b.ReportMetric(1e3*list.Median(contained), "ms/container")
}

// BenchmarkProcessAgainstHyperfine has both time a program that does nothing, in alternating batches.
func BenchmarkProcessAgainstHyperfine(b *testing.B) {
	const batch = 200
	hyperfine, export := needs.Program(b, "hyperfine", "hyperfine"), filepath.Join(b.TempDir(), "times.json")
	target, _ := tinyTargets(b, "return")
	instance := start(b, target)
	var ours, theirs []float64
	for b.Loop() {
		for range batch {
			ours = append(ours, mustCall(b, instance, Call{Size: 1}).Sample.Seconds)
		}
		err := exec.Command(hyperfine, "-N", "--style=none", "--runs", strconv.Itoa(batch), "--export-json", export,
			JoinCommand(target.Command)).Run()
		data, _ := os.ReadFile(export)
		var times struct{ Results []struct{ Times []float64 } }
		if err != nil || json.Unmarshal(data, &times) != nil {
			b.Fatal("hyperfine failed: ", err)
		}
		theirs = append(theirs, times.Results[0].Times...)
	}
	b.ReportMetric(1e6*list.Median(ours), "µs/perfkit")
	b.ReportMetric(1e6*list.Median(theirs), "µs/hyperfine")
}

// BenchmarkWorkerRoundTrip gives the medians of a whole Call, and of the part that enters a figure.
func BenchmarkWorkerRoundTrip(b *testing.B) {
	local, container := tinyTargets(b, "work")
	measure := func(b *testing.B, instance *Instance) {
		var whole, counted []float64
		for b.Loop() {
			began := time.Now()
			counted = append(counted, mustCall(b, instance, Call{Size: 1}).Sample.Seconds)
			whole = append(whole, time.Since(began).Seconds())
		}
		b.ReportMetric(1e6*list.Median(whole), "µs/call")
		b.ReportMetric(1e6*list.Median(counted), "µs/counted")
	}
	b.Run("local", func(b *testing.B) { measure(b, start(b, local)) })
	b.Run("docker", func(b *testing.B) { measure(b, startContainer(b, container)) })
}
