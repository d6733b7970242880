package browser_test

import (
	"regexp"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/report"
)

// study has a CPU, a simulated card that overtakes it, a size at which the CPU fails, and a matrix.
func study() report.Input {
	cpu, card := datasets.Curve{Function: "blur", Target: "cpu"}, datasets.Curve{Function: "blur", Target: "card"}
	card.Setup.Provenance.Simulated = "a formula"
	for size := int64(64); size <= 1<<20; size *= 2 {
		for run := range 9 {
			n, noise := float64(size), 1+0.002*float64(run-4)
			cpu.Samples = append(cpu.Samples, datasets.Sample{Size: size, Seconds: (1e-5 + 1e-6*n) * noise})
			card.Samples = append(card.Samples, datasets.Sample{Size: size, Seconds: (2e-3 + 2e-8*n) * noise})
		}
	}
	cpu.Samples = append(cpu.Samples, datasets.Sample{Size: 2 << 20, Status: datasets.Error, Detail: &datasets.Detail{}})
	return report.Input{Curves: []datasets.Curve{cpu, card}, Matrix: &eet.Matrix{
		TaskTypes: []string{"small", "large"}, MachineTypes: []string{"card", "cpu"}, Seconds: [][]float64{{2, 1}, {4, 11}},
	}}
}

func wantMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?s)" + pattern).MatchString(text) {
		t.Errorf("no %q in %.300q", pattern, text)
	}
}
