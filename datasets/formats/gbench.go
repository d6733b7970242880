package formats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/jsonlite"

	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// googleRow is a row of the JSON or the CSV. They have the same fields, and users add their own as counters.
type googleRow struct {
	name, runName, runType, aggregate string
	real, cpu, unit, message          string
	failed, skipped                   bool
	counters                          []parameter
	line                              int
}

func (row *googleRow) set(field, value string) {
	switch strings.ToLower(field) {
	case "name":
		row.name = value
	case "run_name":
		row.runName = value
	case "run_type":
		row.runType = value
	case "aggregate_name":
		row.aggregate = value
	case "real_time":
		row.real = value
	case "cpu_time":
		row.cpu = value
	case "time_unit":
		row.unit = value
	case "error_message":
		row.message = value
	case "error_occurred":
		row.failed = strings.EqualFold(value, "true")
	case "skipped":
		row.skipped = value == "true"
	case "family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations",
		"bytes_per_second", "items_per_second", "label", "aggregate_unit", "skip_message":
	default:
		if value != "" {
			row.counters = append(row.counters, parameter{key: field, value: value})
		}
	}
}

// readGoogleJSON reads --benchmark_format=json. A row's keys are not known beforehand, and with a map for each
// from encoding/json this takes twice as long.
func (r *reading) readGoogleJSON(data []byte) error {
	if !json.Valid(data) { // it also bounds the nesting, which jsonlite does not
		return r.decode(data, new(json.RawMessage))
	}
	file, err := jsonlite.Parse(string(data))
	if err != nil {
		return r.errorf(0, "not valid JSON: %w", err)
	}
	results, context := file.Lookup("benchmarks"), jsonlite.As[map[string]string](file.Lookup("context"))
	if results == nil || results.Kind() != jsonlite.Array {
		return r.unknownJSON()
	}
	rows := make([]googleRow, 0, results.Len())
	for result := range results.Array {
		if result.Kind() != jsonlite.Object {
			return r.unknownJSON()
		}
		var row googleRow
		for field, value := range result.Object {
			if value.Kind() != jsonlite.Null {
				row.set(field, value.String())
			}
		}
		rows = append(rows, row)
	}
	return r.addGoogleRows(rows, context["host_name"], context["library_version"])
}

var googleCSVHeader = header("real_time", "cpu_time", "name", "iterations")

// readGoogleCSV reads --benchmark_format=csv.
func (r *reading) readGoogleCSV(data []byte) error {
	var rows []googleRow
	err := r.eachToolRow(data, googleCSVHeader, func(row toolRow) error {
		own := googleRow{line: row.Line}
		for _, column := range row.columns {
			own.set(column.Title, row.Text(column))
		}
		wall, wallErr := row.figure(row.column("real_time"))
		cpu, cpuErr := row.figure(row.column("cpu_time"))
		own.real, own.cpu = table.Float(wall), table.Float(cpu)
		rows = append(rows, own)
		return cmp.Or(wallErr, cpuErr)
	})
	if err != nil {
		return err
	}
	return r.addGoogleRows(rows, "", "")
}

// addGoogleRows takes the time of each repetition, or else the median, or else the mean.
func (r *reading) addGoogleRows(rows []googleRow, host, version string) error {
	metric, err := r.chooseMetric("real_time", "cpu_time")
	if err != nil {
		return err
	}
	r.warnOfBatches()
	runs, has, divided := googleRuns(rows), map[googleRun]bool{}, dividesByThreads(version)
	r.series = slices.Grow(r.series, len(rows))
	for _, run := range runs {
		has[run] = true
	}
	for i, row := range rows {
		best := googleRun{name: runs[i].name}
		for _, statistic := range []string{"median", "mean"} {
			if runs[i] != best && !has[best] {
				best.statistic = statistic
			}
		}
		if runs[i] != best {
			continue
		}
		if best.statistic != "" {
			r.warnOfFile("some benchmarks have only statistics, so each of their sizes counts as one run at the %s",
				best.statistic)
		}
		s := googleSeries(best.name)
		s.machine, s.line = host, row.line
		if err := row.addTo(&s, metric); err != nil {
			return r.errorf(row.line, "%q: %w", best.name, err)
		}
		if divided && s.value("threads") != "1" {
			r.warnOfFile("Google Benchmark before 1.9 divides real_time by the number of threads, and this file may be " +
				"that old: times are taken as written, so a call on 4 threads may take 4 times as long")
		}
		r.series = append(r.series, s)
	}
	return nil
}

func (row googleRow) addTo(s *series, metric string) error {
	slices.SortFunc(row.counters, func(a, b parameter) int { return strings.Compare(a.key, b.key) })
	s.setCounters(row.counters)
	time := row.real
	if metric == "cpu_time" {
		time = row.cpu
	}
	switch {
	case row.failed:
		s.addFailure(row.message)
		return nil
	case row.skipped || time == "":
		s.addTime(0, 1)
		return nil
	case row.unit == "" && row.runType == "": // the first versions knew only one
		row.unit = "ns"
	}
	unit, unitErr := units.ParseTimeUnit(row.unit)
	var value looseNumber
	err := cmp.Or(unitErr, value.UnmarshalJSON([]byte(time)))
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
			if name, ok := strings.CutSuffix(row.name, suffix); ok {
				summarised[name] = true
			}
		}
	}
	runs := make([]googleRun, len(rows))
	for i, row := range rows {
		name := row.name
		runs[i].name = cmp.Or(row.runName, name)
		switch {
		case row.runType == "aggregate" && row.aggregate != "":
			runs[i].statistic = row.aggregate
		case row.runType != "iteration" && !summarised[name]:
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
