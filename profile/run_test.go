package profile_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/profile"
)

// fake is a function and its instance in one. The target's name up to a dash is its machine.
type fake struct {
	target harness.Target
	during func(target string) error
}

var fakeClock atomic.Int64

func (f fake) Start(context.Context) (profile.Instance, error) { return f, nil }
func (fake) Stage(context.Context, harness.Call) error         { return nil }
func (fake) Fingerprint() string                               { return "same" }
func (fake) Close() error                                      { return nil }

func (f fake) Describe() harness.Description {
	return harness.Description{Machine: strings.Split(f.target.Name, "-")[0], Fingerprint: "same"}
}

func (f fake) Call(_ context.Context, call harness.Call) (harness.Result, error) {
	detail := &datasets.Detail{Start: time.Unix(fakeClock.Add(1), 0), WallSeconds: 1}
	return harness.Result{Sample: datasets.Sample{Size: call.Size, Seconds: 1, Detail: detail}}, f.during(f.target.Name)
}

func runFakes(
	path string, existing profile.Existing, during func(string) error, targets ...string,
) ([]profile.Outcome, error) {
	spec := &profile.Spec{Name: "f", Sizes: []int64{1, 2, 3}}
	for _, name := range targets {
		spec.Targets = append(spec.Targets, profile.TargetSpec{Target: harness.Target{Name: name, Command: []string{"f"}}})
	}
	open := func(_ context.Context, target harness.Target) (profile.Function, error) {
		return fake{target, during}, nil
	}
	return profile.Run(context.Background(), []*profile.Spec{spec},
		profile.Options{Output: path, Existing: existing, Open: open})
}

func TestOnlyTargetsOnDifferentMachinesRunAtOnce(t *testing.T) {
	t.Parallel()
	var onA sync.Mutex
	meeting, met := make(chan struct{}), map[byte]*sync.Once{'a': {}, 'b': {}}
	_, err := runFakes(filepath.Join(t.TempDir(), "r.parquet"), profile.Refuse, func(target string) (err error) {
		if target[0] == 'a' {
			if !onA.TryLock() {
				return errors.New("two calls at once on one machine")
			}
			defer onA.Unlock()
			time.Sleep(time.Millisecond)
		}
		met[target[0]].Do(func() { // each machine's first call waits for the other's
			select {
			case meeting <- struct{}{}:
			case <-meeting:
			case <-time.After(30 * time.Second):
				err = errors.New("the machines took turns")
			}
		})
		return err
	}, "a-1", "a-2", "b")
	if err != nil {
		t.Fatal(err)
	}
}

func TestALostTargetDoesNotStopTheOthers(t *testing.T) {
	t.Parallel()
	outcomes, err := runFakes(filepath.Join(t.TempDir(), "r.parquet"), profile.Refuse, func(target string) error {
		if target == "a-lost" {
			return errors.New("gone")
		}
		return nil
	}, "a-lost", "a-fine")
	if err == nil || len(outcomes) != 1 || outcomes[0].Setup.Provenance.Stopped == "" {
		t.Fatalf("%v, %+v", err, outcomes)
	}
}

// A crash can cut the journal anywhere, and can come after the results file was written.
func TestAJournalCutAnywhereResumesWithoutDoubles(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "r.parquet")
	var journal []byte
	_, err := runFakes(path, profile.Refuse, func(string) (err error) {
		journal, err = os.ReadFile(path + profile.JournalSuffix)
		return err
	}, "a")
	finished, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	journal = bytes.TrimRight(journal, "\n")
	for cut := 0; cut < len(journal); cut += 37 {
		for _, fileWasWritten := range []bool{false, true} {
			path := filepath.Join(t.TempDir(), "r.parquet")
			err := os.WriteFile(path+profile.JournalSuffix, append(journal[:cut:cut], "\n\n\n"...), 0o644)
			if fileWasWritten {
				err = errors.Join(err, os.WriteFile(path, finished, 0o644))
			}
			outcomes, runErr := runFakes(path, profile.Resume, func(string) error { return nil }, "a")
			curves, _, readErr := formats.Read([]string{path}, formats.Options{})
			if err := errors.Join(err, runErr, readErr); err != nil {
				t.Fatalf("cut at %d: %v", cut, err)
			}
			starts := map[int64]bool{}
			for _, sample := range curves[0].Samples {
				starts[sample.Detail.Start.Unix()] = true
			}
			whole := bytes.Count(journal[:cut], []byte("}}\n"))
			if len(starts) != len(curves[0].Samples) || outcomes[0].Reused < whole {
				t.Errorf("cut at %d: %d rows of %d runs, %d reused of %d", cut, len(curves[0].Samples), len(starts),
					outcomes[0].Reused, whole)
			}
		}
	}
}

func TestAVersion1JournalStillResumes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	outcomes, err := runFakes(filepath.Join(dir, "r.parquet"), profile.Resume, func(string) error { return nil }, "a")
	if err != nil || outcomes[0].Reused != 3 || outcomes[0].Samples[2].Detail.Start.Unix() != 3 {
		t.Fatalf("%v, %+v", err, outcomes)
	}
}

func ExampleRun() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()

	spec := profile.ForTarget("echo", harness.Target{Command: []string{"echo", "perfkit: seconds={size}e-3"}})
	spec.Sizes = []int64{250}
	outcomes, err := profile.Run(context.Background(), []*profile.Spec{spec},
		profile.Options{Output: filepath.Join(dir, "results.parquet")})
	if err != nil {
		panic(err)
	}
	fmt.Println(outcomes[0].Target, outcomes[0].Samples[0].Seconds)
	// Output: local 0.25
}

func TestAnInterruptedProfileSaysThatItWasCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	spec := profile.ForTarget("f", harness.Target{Command: []string{"f"}})
	spec.Sizes = []int64{1}
	open := func(_ context.Context, target harness.Target) (profile.Function, error) {
		return fake{target, func(string) error { cancel(); return nil }}, nil
	}
	opts := profile.Options{Output: filepath.Join(t.TempDir(), "r.parquet"), Open: open}
	if _, err := profile.Run(ctx, []*profile.Spec{spec}, opts); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
