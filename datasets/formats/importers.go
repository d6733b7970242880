package formats

import (
	"bytes"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

// importer reads one layout of one tool. Its reader lists a [series] for each benchmark,
// and leaves the choice of the size to the step that all importers share.
type importer struct {
	name      string
	recognise func(opening) bool
	read      func(*reading, []byte) error
}

// importers lists the layouts in the order in which they are tried.
// Criterion's folder is not among them, as it is no file.
func importers() []importer {
	return []importer{
		{"hyperfine", hasKeys("results["), (*reading).readHyperfine},
		{"Google Benchmark", hasKeys("context", "benchmarks"), (*reading).readGoogleJSON},
		{"Google Benchmark", googleCSVHeader.opens, (*reading).readGoogleCSV},
		{"Go benchmark", hasKeys("action"), (*reading).readGoTestEvents},
		{"Go benchmark", hasAny(goSigns...), (*reading).readGoBenchmarks},
		{"JMH", hasKeys(topLevelArray), (*reading).readJMH},
		{"JMH", jmhCSVHeader.opens, (*reading).readJMHCSV},
		{"pytest-benchmark", hasKeys("machine_info", "benchmarks"), (*reading).readPytest},
		{"asv", hasKeys("commit_hash", "results{"), (*reading).readASV},
		{criterion, hasKeys("reason"), (*reading).readCargoCriterion},
		{criterion, criterionCSVHeader.opens, (*reading).readCriterionCSV},
		{"BenchmarkDotNet", hasKeys("hostenvironmentinfo", "benchmarks"), (*reading).readDotNetJSON},
		{"BenchmarkDotNet", isDotNetTable, (*reading).readDotNetTable},
		{"nvbench", hasKeys("devices", "benchmarks"), (*reading).readNVBench},
		{"OSU", osuTitle.opens, (*reading).readOSU},
		{"nccl-tests", ncclHeader.opens, (*reading).readNCCL},
		{"Extra-P", hasKeys("parameters", "measurements["), (*reading).readExtraPWithIDs},
		{"Extra-P", hasKeys("parameters", "measurements"), (*reading).readExtraPJSON},
		{"Extra-P", hasKeys("params", "value"), (*reading).readExtraPLines},
		{"Extra-P", isExtraPText, (*reading).readExtraPText},
		{"StarPU", isStarPU, (*reading).readStarPU},

		// Summaries that round or drop what the tool's other output holds.
		advise("hyperfine", "run it with --export-json FILE",
			sign("Time (", `^Time \((mean|abs) `), header("stddev", "command", "system"),
			sign("| Relative", `^\| Command +\| +Mean `)),
		advise("Google Benchmark", "run it with --benchmark_format=json",
			sign("Iterations", `^Benchmark\s+Time(\(\w+\))?\s+CPU(\(\w+\))?\s+Iterations`)),
		advise("Go benchmark", "give it what go test -bench printed, and not benchstat's table",
			sign("/op", `^(name\s+(old )?time/op|│\s+sec/op\s+│)`)),
		advise("JMH", "run it with -rf json",
			sign("Mode", `^Benchmark\s.*\bMode\s+(Thr\s+)?(Cnt|Samples)?\s+(Score|Mean)\s`), sign("# JMH", `^# JMH `)),
		advise("pytest-benchmark", "run it with --benchmark-json FILE",
			sign("Name (time in", `^Name \(time in \S+\)\s`)),
		advise("asv", "name the JSON file that asv run left in results/MACHINE",
			sign("·", `^(\[ *[\d.]+%\] ··|· Running \d+ total benchmarks)`)),
		advise(criterion, "name the folder target/criterion, or run cargo criterion --message-format=json",
			sign("time:   [", `time:   \[[\d.]+ \S+ [\d.]+ \S+ [\d.]+ \S+\]`)),
		advise("BenchmarkDotNet", "run it with --exporters json, or name its -report.csv",
			sign("Measurement_Value", `^Target.Target_Namespace`), sign("BenchmarkRunner", `^// \*+ BenchmarkRunner`)),
		advise("nvbench", "run it with --json FILE",
			sign("GPU Time", `\|\s+Samples\s+\|\s+CPU Time\s+\|`),
			sign("Device Name", `^Benchmark,Device,Device Name,`)),
	}
}

// advise recognises output that is not read, so as to say what is.
func advise(name, advice string, signs ...lineSign) importer {
	return importer{name, hasAny(signs...), func(r *reading, _ []byte) error {
		return r.errorf(0, "perfkit does not read this kind of %s output: %s", name, advice)
	}}
}

// findImporter returns the first importer that recognises a file.
func findImporter(o opening) (importer, bool) {
	for _, tool := range importers() {
		if tool.recognise(o) {
			return tool, true
		}
	}
	return importer{}, false
}

// opening is what a file is recognised by: its keys if it is JSON, and otherwise the start of its text.
type opening struct {
	text []byte
	keys map[string]bool // of the first object, in lower case; each also with the first character of its value
}

// topLevelArray stands among the keys for JSON that is an array.
const topLevelArray = "["

func hasAny(signs ...lineSign) func(opening) bool {
	return func(o opening) bool { return slices.ContainsFunc(signs, func(s lineSign) bool { return s.opens(o) }) }
}

func hasKeys(keys ...string) func(opening) bool {
	return func(o opening) bool { return !slices.ContainsFunc(keys, func(key string) bool { return !o.keys[key] }) }
}

// lineSign is a line that only one tool prints. Looking for a literal first keeps large tables quick.
type lineSign struct {
	literals []string
	test     func(line []byte) bool
}

func sign(literal, pattern string) lineSign {
	compiled := lazy.Regexp(pattern)
	return lineSign{[]string{literal}, func(line []byte) bool { return compiled().Match(line) }}
}

// header is the sign of a table that has these titles, in any order and letter case. The first is the rarest.
func header(titles ...string) lineSign {
	literals := []string{titles[0], strings.ToLower(titles[0]), strings.ToUpper(titles[0])}
	return lineSign{literals, func(line []byte) bool {
		cells := strings.FieldsFunc(string(line), func(r rune) bool { return strings.ContainsRune(toolSeparators, r) })
		return !slices.ContainsFunc(titles, func(title string) bool {
			return !slices.ContainsFunc(cells, func(cell string) bool {
				return strings.EqualFold(strings.Trim(cell, `" `), title)
			})
		})
	}}
}

func (s lineSign) mayBeIn(text []byte) bool {
	return slices.ContainsFunc(s.literals, func(literal string) bool { return bytes.Contains(text, []byte(literal)) })
}

func (s lineSign) matches(line []byte) bool { return s.mayBeIn(line) && s.test(bytes.TrimSpace(line)) }

func (s lineSign) opens(o opening) bool {
	if s.mayBeIn(o.text) {
		for line := range bytes.Lines(o.text) {
			if s.matches(line) {
				return true
			}
		}
	}
	return false
}
