package formats

import (
	"html"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/table"
)

type dotNetBenchmark struct {
	DisplayInfo, Namespace, Type, Method string
	Parameters                           string // N=100&Kind=Sorted
	Statistics                           *struct {
		OriginalValues []looseNumber
		Mean           looseNumber
	}
	Measurements []struct {
		IterationMode, IterationStage string
		Operations, Nanoseconds       looseNumber
	}
}

var (
	// dotNetJob finds the job in "Sorts.Quick: ShortRun(LaunchCount=1) [N=100]".
	dotNetJob = lazy.Regexp(`: (.*?)(?: \[.*\])?$`)
	// dotNetJobID is the name that BenchmarkDotNet makes up for a job, which can change between runs.
	dotNetJobID = lazy.Regexp(`^Job-[A-Z]{6}`)
)

// readDotNetJSON reads BenchmarkDotNet's --exporters json, brief or full. Its times are in nanoseconds.
func (r *reading) readDotNetJSON(data []byte) error {
	var file struct {
		HostEnvironmentInfo struct{ ProcessorName string }
		Benchmarks          []dotNetBenchmark
	}
	if err := r.decode(data, &file); err != nil {
		return err
	}
	r.warnOfBatches()
	for _, b := range file.Benchmarks {
		s := series{name: strings.TrimPrefix(b.Type+"."+b.Method, "."), machine: file.HostEnvironmentInfo.ProcessorName}
		job := ""
		if match := dotNetJob().FindStringSubmatch(b.DisplayInfo); match != nil {
			job = dotNetJobID().ReplaceAllString(match[1], "")
		}
		s.parameters = pathParameters(strings.FieldsFunc(b.Parameters, func(c rune) bool { return c == '&' }), "=",
			parameter{"Job", job, setting}, parameter{"Namespace", b.Namespace, setting})
		r.addDotNetRuns(&s, b)
		r.series = append(r.series, s)
	}
	return nil
}

func (r *reading) addDotNetRuns(s *series, b dotNetBenchmark) {
	if b.Statistics == nil {
		s.addFailure("BenchmarkDotNet has no result")
		return
	}
	s.addTimes(b.Statistics.OriginalValues, 1e-9)
	if len(s.samples) > 0 {
		return
	}
	for _, m := range b.Measurements {
		if m.IterationStage == "Result" || m.IterationMode == "Result" {
			s.addBatches([]looseNumber{m.Nanoseconds}, []looseNumber{m.Operations}, 1e-9)
		}
	}
	if len(s.samples) == 0 {
		s.addTime(float64(b.Statistics.Mean), 1e-9)
		r.warnOfSummaries("mean", "--exporters fulljson")
	}
}

var (
	dotNetHeader = sign("Method", `(^|[,;\t|])[" ]*Method[" ]*[,;\t|]`+
		`([" ]*Job[" ]*[,;\t].*\bMean\b|(.*[,;\t|])?[" ]*Mean( \[\S+\])?[" ]*[,;\t|][" ]*(Error|StdErr)\b)`)
	// dotNetTime tells BenchmarkDotNet's table from a sheet with the same titles, whose numbers are bare.
	dotNetTime = lazy.Regexp(`\d[ \x{a0}][nuµμm]?s\b[^\n]*\d[ \x{a0}][nuµμm]?s\b|` +
		`Mean \[|AnalyzeLaunchVariance|\bNA *[,;|] *NA\b`)
)

func isDotNetTable(o opening) bool { return dotNetHeader.opens(o) && dotNetTime().Match(o.text) }

// dotNetSettings are the columns that describe a job. Any other column before Mean is a parameter.
var dotNetSettings = strings.Fields(`Job Namespace Categories AnalyzeLaunchVariance EvaluateOverhead MaxAbsoluteError
	MaxRelativeError MaxStdErrRelative MinInvokeCount MinIterationTime OutlierMode RemoveOutliers Affinity
	EnvironmentVariables Jit LargeAddressAware Platform PowerPlanMode Runtime AllowVeryLargeObjects Concurrent CpuGroups
	Force HeapAffinitizeMask HeapCount NoAffinitize RetainVm Server Arguments BuildConfiguration Clock EngineFactory
	NuGetReferences Toolchain IsMutator IsBaseline InvocationCount IterationCount IterationTime LaunchCount TargetCount
	MaxIterationCount MaxWarmupIterationCount MaxTargetIterationCount MemoryRandomization MinIterationCount
	MinWarmupIterationCount MinTargetIterationCount RunStrategy UnrollFactor WarmupCount`)

// readDotNetTable reads BenchmarkDotNet's summary: its -report.csv, or the table in its Markdown and on its console.
func (r *reading) readDotNetTable(data []byte) error {
	metric, err := r.chooseMetric("Mean", "Median")
	if err != nil {
		return err
	}
	r.warnOfBatches()
	r.warnOfSummaries(strings.ToLower(metric), "--exporters json")
	// Methods of different classes may share a name, and only the name of each file tells the class.
	class, _, isReport := strings.Cut(stem(r.Path), "-report")
	if !isReport {
		class = ""
	}
	tables, last := 0, (*table.Column)(nil)
	return r.eachToolRow(data, dotNetHeader, func(row toolRow) error {
		if row.columns[0] != last {
			tables, last = tables+1, row.columns[0]
		}
		s := r.dotNetSeries(row)
		s.parameters = append(s.parameters,
			parameter{"class", class, setting}, parameter{"table", strconv.Itoa(tables), setting})
		at := slices.IndexFunc(row.columns, func(c *table.Column) bool { return c.Name == metric })
		if at < 0 {
			return row.Errorf("Options.Metric=%s: the table has no such column", metric)
		}
		if row.Text(row.columns[at]) == "NA" {
			s.addFailure("BenchmarkDotNet has no result")
		} else {
			seconds, err := row.Seconds(row.columns[at], r.opts.Unit)
			if err != nil {
				return err
			}
			s.addTime(seconds, 1)
		}
		r.series = append(r.series, s)
		return nil
	})
}

func (r *reading) dotNetSeries(row toolRow) series {
	s := series{line: row.Line}
	for _, column := range row.columns {
		switch key, value := column.Title, html.UnescapeString(row.Text(column)); {
		case column.Name == "Mean":
			return s
		case key == "Method" || key == "Type" && s.name == "": // after Method, it is a parameter
			s.name = strings.TrimPrefix(s.name+"."+strings.Trim(value, "'"), ".")
		case value == "?": // another method's parameter
		case key == "Job" && !strings.EqualFold(r.opts.TargetKey, key) &&
			(dotNetJobID().MatchString(value) || value == row.text("Runtime")): // the other columns say what it is
		case slices.Contains(dotNetSettings, key):
			s.parameters = append(s.parameters, parameter{key, value, setting})
		default:
			s.parameters = append(s.parameters, parameter{key, value, named})
		}
	}
	return s
}
