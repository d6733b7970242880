package main

import (
	"bytes"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/profile"
)

// The function reports m × n × slowness microseconds, where m comes through a prepared file and n through a variable.
const paramsSpec = `name: f
params: {m: [1, 4, 16], n: 100..10k step 100}
prepare: sh -c 'echo {m} > {dir}/m'
env: {SLOWNESS: "{slowness}"}
command: sh -c 'echo perfkit:\ seconds=$(($(cat {dir}/m) * PERFKIT_N * SLOWNESS))e-6 joules={m}'
vary: {slowness: [1, 20]}
items: "{m}"
memory: 64Mi
price: {gib: 16/h}
objective: 1s
budget: 1min
`

func TestParametersAndSettingsReachTheFunctionAndTheResults(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", paramsSpec)
	r.expect(r.perfkit(0, "profile"), "Measured f at m 1 to 16, n 100 to 10k", "beaten everywhere by local-slowness1")
	for i, curve := range r.curves() {
		slowness, setup := []int64{1, 20}[i], curve.Setup
		if setup.ItemsParam != "m" || setup.MemoryBytes != 64<<20 || *setup.USDPerHour != 1 ||
			len(setup.Settings) != 1 || setup.Params[1].Step != 100 {
			t.Errorf("%s: %+v", curve.Target, setup)
		}
		for _, s := range curve.Samples {
			if at := s.Point(); s.Seconds != float64(at[0]*at[1]*slowness)/1e6 || s.Detail.Joules != float64(at[0]) {
				t.Fatalf("%s at %v: %v s, %+v", curve.Target, at, s.Seconds, s.Detail)
			}
		}
	}
	before := r.curves()
	r.expect(r.perfkit(0, "profile", "--resume"), "Reused", "beaten everywhere by local-slowness1")
	after := r.curves()
	if len(after[0].Samples) != len(before[0].Samples) || len(after[1].Samples) != len(before[1].Samples) {
		t.Error("a finished profile was measured further")
	}
	// With no rival, it is beaten no longer.
	r.perfkit(0, "profile", "--resume", "--target", "local-slowness20")
	if len(r.curves()[1].Samples) <= len(before[1].Samples) {
		t.Error("a beaten combination was not taken up again")
	}
	r.expect(r.perfkit(2, "profile", "--resume", "--params", "n=100..20k"), "sizes or inputs have changed")
	r.expectNothingLeft()
}

func TestAKilledProfileOfSeveralParametersResumes(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "params: {m: 1..64, n: 1..64}\n"+
		`command: sh -c 'sleep 0.01; echo perfkit:\ seconds=$(({m} * {n}))e-3'`)
	running := r.start("profile")
	var journal []byte
	r.eventually(func() string {
		journal, _ = os.ReadFile(r.path(resultsFile + profile.JournalSuffix))
		return complaint(bytes.Count(journal, []byte(`"at":[`)) < 5, "the journal has no runs")
	})
	r.must(running.Process.Signal(syscall.SIGKILL))
	_ = running.Wait()
	if !bytes.HasPrefix(journal, []byte(`{"version":2}`)) {
		t.Errorf("the journal begins %.20s", journal)
	}
	r.expect(r.perfkit(0, "profile", "--resume"), `Reused \d+ runs`)
	wrong := func(s datasets.Sample) bool { return s.At == nil || s.Seconds != float64(s.At[0]*s.At[1])/1e3 }
	if slices.ContainsFunc(r.curves()[0].Samples, wrong) {
		t.Error("a run has lost its point")
	}
}
