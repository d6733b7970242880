package recorded_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/recorded"
	"github.com/perfkit/perfkit/input"
)

func TestEveryRecordingCanBePlannedAndSaysWhereItIsFrom(t *testing.T) {
	t.Parallel()
	for _, name := range recorded.Names() {
		curves, err := recorded.Curves(name)
		if err != nil || len(curves) < 2 {
			t.Fatalf("%s: %d curves, error %v", name, len(curves), err)
		}
		for _, curve := range curves {
			setup, sizes := curve.Setup, map[datasets.Point]bool{}
			for _, sample := range curve.Samples {
				if sample.Status.Failed() {
					t.Errorf("%s on %s failed at size %d", name, curve.Target, sample.Size)
				} else if sample.Status == datasets.OK {
					sizes[sample.Point()] = true
				}
			}
			if len(sizes) < 4 || setup.USDPerHour == nil || setup.ObjectiveSeconds == 0 || setup.Provenance.Machine == "" {
				t.Errorf("%s on %s has %d sizes and the setup %+v", name, curve.Target, len(sizes), setup)
			}
			if simulated := setup.Provenance.Simulated != ""; simulated == strings.Contains(curve.Target, "cpu") {
				t.Errorf("%s on %s: simulated is %q", name, curve.Target, setup.Provenance.Simulated)
			}
		}
	}
}

func TestAMistypedNameGetsASuggestion(t *testing.T) {
	t.Parallel()
	if _, err := recorded.Curves("nbdy"); !input.Is(err) || !strings.Contains(err.Error(), `"nbody"`) {
		t.Errorf("got %v", err)
	}
}

func ExampleCurves() {
	curves, err := recorded.Curves("nbody")
	if err != nil {
		panic(err)
	}
	for _, curve := range curves {
		fmt.Println(curve.Function, curve.Target, curve.Setup.Work)
	}
	// Output:
	// nbody cpu1 n^2
	// nbody cpu2 n^2
}
