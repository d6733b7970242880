package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/units"
)

type googleRow struct {
	Name      string
	RunName   string      `json:"run_name"`
	RunType   string      `json:"run_type"`
	Aggregate string      `json:"aggregate_name"`
	RealTime  looseNumber `json:"real_time"`
	TimeUnit  string      `json:"time_unit"`
	Threads   int
	Failed    bool   `json:"error_occurred"`
	Error     string `json:"error_message"`
	Skipped   bool
}

// readGoogleBenchmark reads --benchmark_format=json: the real time of each repetition,
// or the median where only statistics were kept.
func (r *reading) readGoogleBenchmark(data []byte) error {
	r.Format = "Google Benchmark"
	var file struct {
		Context struct {
			Host    string `json:"host_name"`
			Version string `json:"library_version"`
		}
		Benchmarks []googleRow
	}
	if err := store.DecodeJSON(r.Path, data, &file); err != nil {
		return err
	}
	r.warnOfBatches()
	repeated := map[string]bool{}
	for _, row := range file.Benchmarks {
		repeated[row.RunName] = repeated[row.RunName] || row.RunType != "aggregate"
	}
	for _, row := range file.Benchmarks {
		if row.RunType == "aggregate" {
			if repeated[row.RunName] || row.Aggregate != "median" {
				continue
			}
			r.warn("%s: some benchmarks have only statistics, so each of their sizes counts as one run at the median", r.Path)
		}
		s := googleSeries(cmp.Or(row.RunName, row.Name))
		s.machine = file.Context.Host
		unit, err := units.ParseTimeUnit(row.TimeUnit)
		switch {
		case row.Failed:
			s.addFailure(row.Error)
		case row.Skipped:
			s.addTime(0, 1)
		case err != nil:
			return input.At(r.Path, 0, "time_unit of %q: %w", row.Name, err)
		default:
			s.addTime(float64(row.RealTime), unit)
		}
		if row.Threads > 1 && dividesByThreads(file.Context.Version) {
			r.warn("%s: Google Benchmark before 1.9 divides real_time by the number of threads, and this file may be that old: "+
				"times are taken as written, so a call on 4 threads may take 4 times as long", r.Path)
		}
		r.series = append(r.series, s)
	}
	return nil
}

// googleSeries splits a name such as BM_copy/4096/iterations:50/real_time/threads:2.
func googleSeries(name string) series {
	parts := strings.Split(name, "/")
	var arguments, clocks []string
	threads := "1"
	for _, part := range parts[1:] {
		switch key, value, _ := strings.Cut(part, ":"); {
		case key == "threads":
			threads = value
		case slices.Contains([]string{"process_time", "real_time", "manual_time"}, part):
			clocks = append(clocks, part)
		case !slices.Contains([]string{"min_time", "min_warmup_time", "iterations", "repeats"}, key):
			arguments = append(arguments, part)
		}
	}
	return series{name: parts[0], parameters: append(pathParameters(arguments, ":"),
		parameter{"threads", threads, setting}, parameter{"clock", cmp.Or(strings.Join(clocks, "+"), "default"), setting})}
}

// dividesByThreads is true for a version before 1.9, and for one that is not stated.
func dividesByThreads(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(strings.TrimPrefix(version, "v"), "%d.%d", &major, &minor)
	return err != nil || major < 1 || major == 1 && minor < 9
}
