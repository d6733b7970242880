package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/units"
)

type jmhResult struct {
	Benchmark, Mode string
	Threads         int
	Params          map[string]looseText
	PrimaryMetric   *jmhMetric
}

type jmhMetric struct {
	Score            looseNumber
	ScoreUnit        string
	RawData          [][]looseNumber      // by fork and iteration
	RawDataHistogram [][][][2]looseNumber // by fork and iteration: a value and its count
}

// readJMH reads -rf json.
func (r *reading) readJMH(data []byte) error {
	r.Format = "JMH"
	var results []jmhResult
	if err := store.DecodeJSON(r.Path, data, &results); err != nil {
		return err
	}
	total := 0
	for _, result := range results {
		if result.PrimaryMetric == nil {
			return r.unknownJSON()
		}
		threads := max(result.Threads, 1)
		s := series{name: result.Benchmark, parameters: append(namedParameters(result.Params),
			parameter{"threads", strconv.Itoa(threads), setting}, parameter{"mode", result.Mode, setting})}
		per, isRate := strings.CutPrefix(result.PrimaryMetric.ScoreUnit, "ops/")
		unit, err := units.ParseTimeUnit(strings.TrimSuffix(per, "/op"))
		if err != nil {
			return input.At(r.Path, 0, "scoreUnit of %q: %w", result.Benchmark, err)
		}
		values := result.PrimaryMetric.values()
		for _, value := range values {
			if isRate && value != 0 {
				value = float64(threads) / value // a rate is the sum over the threads
			}
			s.addTime(value, unit)
		}
		if total += len(values); total > MaxSamples {
			return input.At(r.Path, 0, "%w", errTooManySamples)
		}
		if result.Mode != "sample" && result.Mode != "ss" {
			r.warnOfBatches()
		}
		r.series = append(r.series, s)
	}
	return nil
}

// values returns the iterations, or else the sampled calls, or else the score alone.
func (m *jmhMetric) values() []float64 {
	var values []float64
	for _, fork := range m.RawData {
		for _, value := range fork {
			values = append(values, float64(value))
		}
	}
	var bins [][2]looseNumber
	for _, fork := range m.RawDataHistogram {
		for _, iteration := range fork {
			bins = append(bins, iteration...)
		}
	}
	if values = append(values, expandHistogram(bins)...); len(values) == 0 {
		return []float64{float64(m.Score)}
	}
	return values
}

// maxHistogramRuns bounds the runs made from one histogram, which may count billions of calls.
const maxHistogramRuns = 10_000

// expandHistogram repeats each value by its count. A larger histogram gives evenly spaced quantiles.
func expandHistogram(bins [][2]looseNumber) []float64 {
	slices.SortFunc(bins, func(a, b [2]looseNumber) int { return cmp.Compare(a[0], b[0]) })
	var total, passed float64
	for _, bin := range bins {
		total += max(0, float64(bin[1]))
	}
	stride := max(1, total/maxHistogramRuns)
	var values []float64
	for _, bin := range bins {
		passed += max(0, float64(bin[1]))
		for (float64(len(values))+0.5)*stride < passed {
			values = append(values, float64(bin[0]))
		}
	}
	return values
}
