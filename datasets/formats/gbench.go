package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/units"
)

// googleRow is a row's fields by name. The JSON and the CSV have the same ones, and users add their own as counters.
type googleRow struct {
	fields map[string]looseText
	line   int
}

func (row googleRow) get(name string) string { return string(row.fields[name]) }

// googleFields are the library's own.
var googleFields = []string{
	"name", "run_name", "run_type", "family_index", "per_family_instance_index", "repetitions", "repetition_index",
	"threads", "iterations", "real_time", "cpu_time", "time_unit", "bytes_per_second", "items_per_second", "label",
	"aggregate_name", "aggregate_unit", "error_occurred", "error_message", "skipped", "skip_message",
}

type googleContext struct {
	Host    string `json:"host_name"`
	Version string `json:"library_version"`
}

// readGoogleJSON reads --benchmark_format=json.
func (r *reading) readGoogleJSON(data []byte) error {
	var file struct {
		Context    googleContext
		Benchmarks []map[string]looseText
	}
	if err := r.decode(data, &file); err != nil {
		return err
	}
	rows := make([]googleRow, len(file.Benchmarks))
	for i, fields := range file.Benchmarks {
		rows[i].fields = fields
	}
	return r.addGoogleRows(rows, file.Context)
}

var googleCSVHeader = header("real_time", "cpu_time", "name", "iterations")

// readGoogleCSV reads --benchmark_format=csv.
func (r *reading) readGoogleCSV(data []byte) error {
	var rows []googleRow
	err := r.eachToolRow(data, googleCSVHeader, func(row toolRow) error {
		fields := map[string]looseText{}
		for _, column := range row.columns {
			name := column.Title
			if lower := strings.ToLower(name); slices.Contains(googleFields, lower) {
				name = lower
			}
			fields[name] = looseText(row.Text(column))
		}
		for _, title := range []string{"real_time", "cpu_time"} {
			value, err := row.figure(row.column(title))
			if err != nil {
				return err
			}
			fields[title] = looseText(strconv.FormatFloat(value, 'g', -1, 64))
		}
		rows = append(rows, googleRow{fields, row.Line})
		return nil
	})
	if err != nil {
		return err
	}
	return r.addGoogleRows(rows, googleContext{})
}

// addGoogleRows takes the time of each repetition, or else the median, or else the mean.
func (r *reading) addGoogleRows(rows []googleRow, context googleContext) error {
	metric, err := r.chooseMetric("real_time", "cpu_time")
	if err != nil {
		return err
	}
	r.warnOfBatches()
	runs, has := googleRuns(rows), map[googleRun]bool{}
	for _, run := range runs {
		has[run] = true
	}
	for i, row := range rows {
		best := googleRun{name: runs[i].name}
		for _, statistic := range []string{"median", "mean"} {
			if !has[best] {
				best.statistic = statistic
			}
		}
		if runs[i] != best {
			continue
		}
		if best.statistic != "" {
			r.warnOfFile("some benchmarks have only statistics, so each of their sizes counts as one run at the %s", best.statistic)
		}
		s := googleSeries(best.name)
		s.machine, s.line = context.Host, row.line
		if err := row.addTo(&s, metric); err != nil {
			return r.errorf(row.line, "%q: %w", best.name, err)
		}
		if s.value("threads") != "1" && dividesByThreads(context.Version) {
			r.warnOfFile("Google Benchmark before 1.9 divides real_time by the number of threads, and this file may be " +
				"that old: times are taken as written, so a call on 4 threads may take 4 times as long")
		}
		r.series = append(r.series, s)
	}
	return nil
}

func (row googleRow) addTo(s *series, metric string) error {
	counters := map[string]looseText{}
	for name, value := range row.fields {
		if value != "" && !slices.Contains(googleFields, name) {
			counters[name] = value
		}
	}
	s.setCounters(namedParameters(counters))
	switch {
	case strings.EqualFold(row.get("error_occurred"), "true"):
		s.addFailure(row.get("error_message"))
		return nil
	case row.get("skipped") == "true" || row.get(metric) == "":
		s.addTime(0, 1)
		return nil
	}
	unitName, stated := row.fields["time_unit"]
	if !stated && row.get("run_type") == "" { // the first versions knew only one
		unitName = "ns"
	}
	unit, unitErr := units.ParseTimeUnit(string(unitName))
	var value looseNumber
	err := cmp.Or(unitErr, value.UnmarshalJSON([]byte(row.get(metric))))
	s.addTime(float64(value), unit)
	return err
}

// googleRun says what a row describes: a repetition of a benchmark, or a statistic of its repetitions.
type googleRun struct{ name, statistic string }

// googleRuns describes each row. The CSV, and the JSON before 2019, mark a statistic only by the end of its name.
// A benchmark of the user's own may be called BM_mean, but the library's statistics always come with a _stddev.
func googleRuns(rows []googleRow) []googleRun {
	summarised := map[string]bool{}
	for _, row := range rows {
		for _, suffix := range []string{"_stddev", "_RMS"} {
			if name, ok := strings.CutSuffix(row.get("name"), suffix); ok {
				summarised[name] = true
			}
		}
	}
	runs := make([]googleRun, len(rows))
	for i, row := range rows {
		name := row.get("name")
		runs[i].name = cmp.Or(row.get("run_name"), name)
		switch {
		case row.get("run_type") == "aggregate" && row.get("aggregate_name") != "":
			runs[i].statistic = row.get("aggregate_name")
		case row.get("run_type") != "iteration" && !summarised[name]:
			for at := range name {
				if name[at] == '_' && summarised[name[:at]] && !strings.Contains(name[at:], "/") {
					runs[i] = googleRun{name[:at], name[at+1:]}
				}
			}
		}
	}
	return runs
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
	return series{name: parts[0], parameters: pathParameters(arguments, ":", parameter{"threads", threads, setting},
		parameter{"clock", cmp.Or(strings.Join(clocks, "+"), "default"), setting})}
}

// dividesByThreads is true for a version before 1.9, and for one that is not stated.
func dividesByThreads(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(strings.TrimPrefix(version, "v"), "%d.%d", &major, &minor)
	return err != nil || major < 1 || major == 1 && minor < 9
}
