package formats

import (
	"strings"

	"github.com/perfkit/perfkit/internal/store"
)

// readPytest reads --benchmark-json, or a run saved with --benchmark-save.
func (r *reading) readPytest(data []byte) error {
	r.Format = "pytest-benchmark"
	var file struct {
		Machine    struct{ Node string } `json:"machine_info"`
		Benchmarks []struct {
			Name, Fullname string
			Params         map[string]looseText
			Stats          struct {
				Data       []looseNumber // one a round, already divided by Iterations
				Mean       looseNumber
				Iterations int
			}
		}
	}
	if err := store.DecodeJSON(r.Path, data, &file); err != nil {
		return err
	}
	for _, benchmark := range file.Benchmarks {
		name, _, _ := strings.Cut(benchmark.Name, "[")
		module := strings.TrimSuffix(benchmark.Fullname, "::"+benchmark.Name)
		s := series{name: name, machine: file.Machine.Node,
			parameters: append(namedParameters(benchmark.Params), parameter{"module", module, setting})}
		for _, seconds := range benchmark.Stats.Data {
			s.addTime(float64(seconds), 1)
		}
		if len(s.samples) == 0 {
			s.addTime(float64(benchmark.Stats.Mean), 1)
			r.warn("%s has only statistics, so each size counts as one run at the mean: save with --benchmark-save-data", r.Path)
		}
		if benchmark.Stats.Iterations > 1 {
			r.warnOfBatches()
		}
		r.series = append(r.series, s)
	}
	return nil
}
