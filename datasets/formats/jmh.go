package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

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
	var results []jmhResult
	if err := r.decode(data, &results); err != nil {
		return err
	}
	total := 0
	for _, result := range results {
		if result.PrimaryMetric == nil {
			return r.unknownJSON()
		}
		values := result.PrimaryMetric.values()
		total += len(values)
		if total > MaxSamples {
			return r.errorf(0, "%w", errTooManySamples)
		}
		if err := r.addJMH(result, values, 0); err != nil {
			return err
		}
	}
	return nil
}

var jmhCSVHeader = header("Threads", "Benchmark", "Mode", "Samples", "Unit")

// jmhParam starts the title of a parameter's column.
const jmhParam = "Param: "

// readJMHCSV reads -rf csv and -rf scsv, which have each benchmark's score and not its iterations.
func (r *reading) readJMHCSV(data []byte) error {
	if _, err := r.chooseMetric("Score", "Mean"); err != nil {
		return err
	}
	r.warnOfSummaries("score", "-rf json")
	return r.eachToolRow(data, jmhCSVHeader, func(row toolRow) error {
		if strings.Contains(row.text("Benchmark"), ":") { // a profiler's figure, a percentile or a part of a group
			return nil
		}
		result := jmhResult{Benchmark: row.text("Benchmark"), Mode: row.text("Mode"), Params: map[string]looseText{}}
		result.PrimaryMetric = &jmhMetric{ScoreUnit: row.text("Unit")}
		for _, column := range row.columns {
			label, key, _ := strings.Cut(column.Title, " ")
			if strings.EqualFold(label+" ", jmhParam) && row.Text(column) != "" {
				result.Params[key] = looseText(row.Text(column))
			}
		}
		score, scoreErr := row.figure(cmp.Or(row.column("Score"), row.column("Mean")))
		threads, threadsErr := row.Count(row.column("Threads"))
		if err := cmp.Or(scoreErr, threadsErr); err != nil {
			return err
		}
		if score < 1e-4 {
			r.warnOfFile("JMH's CSV keeps six decimals, which is coarse for some of these scores: use -rf json")
		}
		result.Threads = threads
		return r.addJMH(result, []looseNumber{looseNumber(score)}, row.Line)
	})
}

func (r *reading) addJMH(result jmhResult, scores []looseNumber, line int) error {
	threads := max(result.Threads, 1)
	s := series{name: result.Benchmark, line: line, parameters: append(namedParameters(result.Params),
		parameter{"threads", strconv.Itoa(threads), setting}, parameter{"mode", result.Mode, setting})}
	per, isRate := strings.CutPrefix(result.PrimaryMetric.ScoreUnit, "ops/")
	unit, err := units.ParseTimeUnit(strings.TrimSuffix(per, "/op"))
	if err != nil {
		return r.errorf(line, "the unit of %q: %w", result.Benchmark, err)
	}
	for _, score := range scores {
		if isRate && score != 0 {
			score = looseNumber(threads) / score // a rate is the sum over the threads
		}
		s.addTime(float64(score), unit)
	}
	if result.Mode != "sample" && result.Mode != "ss" {
		r.warnOfBatches()
	}
	r.series = append(r.series, s)
	return nil
}

// values returns the iterations, or else the sampled calls, or else the score alone.
func (m *jmhMetric) values() []looseNumber {
	bins := slices.Concat(slices.Concat(m.RawDataHistogram...)...)
	if values := append(slices.Concat(m.RawData...), expandHistogram(bins)...); len(values) > 0 {
		return values
	}
	return []looseNumber{m.Score}
}

// maxHistogramRuns bounds the runs made from one histogram, which may count billions of calls.
const maxHistogramRuns = 10_000

// expandHistogram repeats each value by its count. A larger histogram gives evenly spaced quantiles.
func expandHistogram(bins [][2]looseNumber) (values []looseNumber) {
	slices.SortFunc(bins, func(a, b [2]looseNumber) int { return cmp.Compare(a[0], b[0]) })
	var total, passed float64
	for _, bin := range bins {
		total += max(0, float64(bin[1]))
	}
	stride := max(1, total/maxHistogramRuns)
	for _, bin := range bins {
		passed += max(0, float64(bin[1]))
		for (float64(len(values))+0.5)*stride < passed {
			values = append(values, bin[0])
		}
	}
	return values
}
