package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
)

func start(t testing.TB, target Target) *Instance {
	t.Helper()
	function, err := Open(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = function.Close() })
	instance, err := function.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = instance.Close() })
	return instance
}

func mustCall(t testing.TB, instance *Instance, call Call) Result {
	result, err := instance.Call(context.Background(), call)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestWhatAProcessPrints(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]float64{
		`echo perfkit: seconds=$PERFKIT_SIZE`:                                        7,
		`echo perfkit: seconds=1; echo perfkit: seconds=2; echo done`:                2,
		`echo perfkit: seconds=3 >&2`:                                                3,
		`printf 'log\r\nperfkit: seconds=4e-3\r\n'`:                                  0.004,
		`printf 'perfkit: sec'; sleep 0.05; printf onds=5`:                           5,
		`seq 300000; echo perfkit: seconds=6; seq 300000; echo a perfkit: seconds=9`: 6,
	} {
		if got := mustCall(t, start(t, Target{Command: shell(script)}), Call{Size: 7}).Sample; got.Seconds != want {
			t.Errorf("%s: got %+v, want %v s", script, got, want)
		}
	}
}

func TestWhatAWorkerReplies(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{
		`{"id":1,"seconds":2,"output":{"a":[1]}}`:                    `ok function {"a":[1]}`,
		`log\n{"level":"info"}\n{"id":9,"seconds":5}\n {"id":1.0}\r`: `ok harness`,
		`{"id":1,"seconds":0,"error":null}`:                          `ok harness`,
		`{"id":1,"error":"no kernel"}`:                               `error it replied: no kernel`,
		`{"id":1,"error":"CUDA out of memory"}`:                      `oom it replied: CUDA out of memory`,
		`{"id":1,"seconds":"soon"}`:                                  `error it reported`,
	} {
		instance := start(t, Target{Worker: true, Command: shell(fmt.Sprintf(`read request; printf '%s\n'`, reply))})
		result := mustCall(t, instance, Call{Size: 1, KeepOutput: true})
		detail := result.Sample.Detail
		got := fmt.Sprintf("%v %s%s %s", result.Sample.Status, detail.Timer, detail.Cause, result.Output)
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", reply, got, want)
		}
	}
}

func TestAWorkerThatNeverReadsTimesOutAndStartsAgain(t *testing.T) {
	t.Parallel()
	instance := start(t, Target{Worker: true, Command: []string{"sleep", "600"}, Timeout: 50 * time.Millisecond})
	large, _ := json.Marshal(strings.Repeat("x", 4<<20))
	for range 2 {
		result := mustCall(t, instance, Call{Size: 1, Input: large})
		if result.Sample.Status != datasets.Timeout || !result.Cold {
			t.Fatalf("%+v", result)
		}
	}
}

func TestAProcessGetsItsInputAndGivesItsOutput(t *testing.T) {
	t.Parallel()
	instance := start(t, Target{Command: shell(`cat; echo; echo perfkit: seconds=1`)})
	got := mustCall(t, instance, Call{Size: 1, Input: []byte(`{"a":1}`), KeepOutput: true}).Output
	if string(got) != `{"a":1}` {
		t.Errorf("output %s", got)
	}
}

func TestBinaryOutputComesBackWhole(t *testing.T) {
	t.Parallel()
	instance := start(t, Target{Command: shell(`printf '\377\000a'`)})
	if got := mustCall(t, instance, Call{Size: 1, KeepOutput: true}).Output; string(got) != `{"base64":"/wBh"}` {
		t.Errorf("output %s", got)
	}
}

func TestEveryRunFindsItsInputUntouched(t *testing.T) {
	t.Parallel()
	original := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(original, []byte("abc"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, harm := range []string{"rm {input}", "printf cba > {input}", "mkdir {input}.out", "mv {input} {input}.gz"} {
		const untouched = `test "$(ls $(dirname {input}))" = input && test "$(cat {input})" = abc && `
		instance := start(t, Target{Command: shell(untouched + harm)})
		for run := range 3 {
			if got := mustCall(t, instance, Call{Size: 3, File: original}).Sample; got.Status != datasets.OK {
				t.Errorf("%s, run %d: %s", harm, run, got.Detail.Cause)
			}
		}
	}
}

func TestAnInputsNameStaysOneWordAndTheOriginalSurvives(t *testing.T) {
	t.Parallel()
	call := Call{Size: 1, File: filepath.Join(t.TempDir(), "a b;exit 1.txt")}
	if err := os.WriteFile(call.File, []byte("a"), 0o644); err != nil {
		t.Fatal(err)
	}
	var host Host
	defer host.Close()
	remove := shell("rm {input}")
	if err := host.Run(t.Context(), remove, call); err != nil {
		t.Error(err)
	}
	if got := mustCall(t, start(t, Target{Command: remove}), call).Sample; got.Status != datasets.OK {
		t.Error(got.Detail.Cause)
	}
}

func TestTheFingerprintSeesProgramsBehindWrappers(t *testing.T) {
	t.Parallel()
	for script, counts := range map[string]bool{
		"nice ./prog|cat": true, "PATH=. true --with=./prog": true, "true -o prog": false,
	} {
		dir := t.TempDir()
		fingerprint := func(content string) string {
			if err := os.WriteFile(filepath.Join(dir, "prog"), []byte(content), 0o755); err != nil {
				t.Fatal(err)
			}
			return start(t, Target{Dir: dir, Command: shell(script)}).Describe().Fingerprint
		}
		if changed := fingerprint("old") != fingerprint("new"); changed != counts {
			t.Errorf("%s: changed is %v", script, changed)
		}
	}
}

func TestSplitUndoesJoin(t *testing.T) {
	t.Parallel()
	testkit.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOf(rapid.SampledFrom([]rune("ab '\"\\|;>$(`{é"))), 1, 5).Draw(t, "words")
		if got, err := SplitCommand(JoinCommand(words)); err != nil || !slices.Equal(got, words) {
			t.Fatalf("%s gave %q, %v", JoinCommand(words), got, err)
		}
	})
}

func TestBaseImages(t *testing.T) {
	t.Parallel()
	got := baseImages(`# syntax=frontend:1
ARG VERSION=12 FLAVOUR="slim"
ARG BASE=runtime:${VERSION}${FLAVOUR:+-}$FLAVOUR
FROM --platform=$BUILDPLATFORM compiler:${VERSION} AS Build
ARG VERSION=13
FROM build as test
from $UNKNOWN
FROM $BASE
FROM ${MIRROR:-team}/tool:${VERSION:-1}
FROM base-${TARGETARCH:-none}
FROM scratch
COPY --from=build /a /a
COPY --from=tools/box:2 /b /b
`)
	want := []string{"frontend:1", "compiler:12", "runtime:12-slim", "team/tool:12", "tools/box:2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// No GPU or CDI engine is at hand, so this checks the requests against the Engine API's documented form.
func TestDeviceRequests(t *testing.T) {
	t.Parallel()
	_, host := containerConfig(Target{GPUs: GPUs{IDs: []string{"1"}},
		Devices: []string{"vendor.com/fpga=0", "/dev/a:r"}}, "image")
	got := fmt.Sprintf("%v %v", host.DeviceRequests, host.Devices)
	if want := "[{ 0 [1] [[gpu]] map[]} {cdi 0 [vendor.com/fpga=0] [] map[]}] [{/dev/a /dev/a r}]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestSrunOptions(t *testing.T) {
	t.Parallel()
	srun, err := slurmLauncher(Target{
		Name: "t", CPUs: 4, GPUs: GPUs{Count: 2},
		Image: "team/fn:1", Container: Container{Mounts: []Mount{{"/a", "/b", true}}},
		Slurm: &Slurm{Partition: "gpu", TimeLimit: 90 * time.Second, Exclusive: true},
	})
	want := "srun --ntasks=1 --nodes=1 --job-name=perfkit-t --partition=gpu --gres=gpu:2 --cpus-per-task=4 " +
		"--threads-per-core=1 --time=2 --exclusive --container-image=team/fn:1 --container-mounts=/a:/b:ro"
	if got := JoinCommand(srun.prefix); got != want || err != nil {
		t.Errorf("got %s", got)
	}
}

func TestCorePoolSpreadsInstances(t *testing.T) {
	t.Parallel()
	var pool CorePool
	first, release := pool.take("m", []int{0, 2, 1}, 2)
	second, _ := pool.take("m", []int{0, 2, 1}, 1)
	release()
	third, _ := pool.take("m", []int{0, 2, 1}, 1)
	if got := fmt.Sprint(first, second, third); got != "[0 2] [1] [0]" {
		t.Errorf("got %s", got)
	}
}

func Example() {
	ctx := context.Background()
	function, err := Open(ctx, Target{Name: "local", Command: []string{"sh", "-c", "echo no room for {size} >&2; exit 3"}})
	if err != nil {
		panic(err)
	}
	defer function.Close()
	instance, err := function.Start(ctx)
	if err != nil {
		panic(err)
	}
	defer instance.Close()

	result, _ := instance.Call(ctx, Call{Size: 4096})
	fmt.Println(result.Sample.Status, result.Sample.Detail.Cause)
	// Output:
	// error exit status 3; its stderr ends:
	// no room for 4096
}
