package perfkit

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/segment"
)

func TestReadManifest(t *testing.T) {
	t.Parallel()
	got, err := ReadManifest(testkit.File(t, "app.yaml",
		"functions:\n  align:\n    sizes: 1k..1M\n    objective: 5s\n    min_instances: {cpu: 2}\n"+
			"  nbody: {min_instances: 0}\n  blur:\n"))
	want := []segment.Requirement{
		{Function: "align", MinSize: 1e3, MaxSize: 1e6, ObjectiveSeconds: 5, MinInstances: map[string]int{"cpu": 2}},
		{Function: "nbody", MinInstances: map[string]int{"": 0}},
		{Function: "blur", MinInstances: map[string]int{}},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(segment.Requirement{}, "File", "Line")); diff != "" || err != nil {
		t.Error(err, diff)
	}
	const start = "functions:\n  f:\n    "
	for want, text := range map[string]string{
		`:3: unknown key "objectve": did you mean "objective"?`: start + "objectve: 1s",
		":3: objective: the duration 5 needs a unit":            start + "objective: 5",
		":3: objective: ":                       start + "objective: 0s",
		":3: sizes: the range 9..1 is empty":    start + "sizes: 9..1",
		`:3: "-1" is not a number of instances`: start + "min_instances: {cpu: -1}",
		":4: `f` is already given":              start + "objective: 1s\n  f:",
		":1: expected lines":                    "functions: [f]",
		"lists no functions":                    "",
	} {
		_, err := ReadManifest(testkit.File(t, "app.yaml", text))
		testkit.WantBadInput(t, err, want)
	}
}
