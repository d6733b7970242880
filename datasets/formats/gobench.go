package formats

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/perfkit/perfkit/internal/input"
)

// goProcs is the parameter that a name's final -8 gives.
const goProcs = "gomaxprocs"

var goResultSign = regexp.MustCompile(`(?m)^(Benchmark\S*\s+\d+\s+[\d.e+-]+ \S+/op|goos: \w+\r?$)`)

func isGoBenchmark(start []byte) bool {
	return (bytes.Contains(start, []byte("/op")) || bytes.Contains(start, []byte("goos: "))) && goResultSign.Match(start)
}

// readGoBenchmarks reads the output of go test -bench. Sizes follow benchstat: 1k is 1000 and 1Ki is 1024.
func (r *reading) readGoBenchmarks(data []byte) error {
	r.Format = "Go benchmark"
	if err := r.checkUTF8(data); err != nil {
		return err
	}
	r.warnOfBatches()
	reader := benchfmt.NewReader(bytes.NewReader(data), r.Path)
	at := map[[3]string]int{}
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			r.warn("%s:%d: a line was left out: %s", r.Path, record.Line, record.Msg)
		case *benchfmt.Result:
			which := [3]string{record.Name.String(), record.GetConfig("pkg"), record.GetConfig("cpu")}
			if _, ok := at[which]; !ok {
				at[which] = len(r.series)
				r.series = append(r.series, goSeries(record))
			}
			seconds, _ := record.Value("sec/op")
			r.series[at[which]].addTime(seconds, 1)
		}
	}
	if err := reader.Err(); err != nil {
		return input.Unreadable(r.Path, err)
	}
	if bytes.Contains(data, []byte("--- FAIL: Benchmark")) {
		r.warn(`%s: some benchmarks failed and have no time: see its "--- FAIL" lines`, r.Path)
	}
	return nil
}

// readGoTestEvents reads go test -json, which holds the usual text in pieces.
func (r *reading) readGoTestEvents(data []byte) error {
	var text []byte
	err := eachJSONLine(r, data, func(_ int, event struct{ Output string }) error {
		text = append(text, event.Output...)
		return nil
	})
	if err != nil {
		return err
	}
	return r.readGoBenchmarks(text)
}

func goSeries(result *benchfmt.Result) series {
	base, rest := result.Name.Parts()
	var parts []string
	procs := "1" // go test prints no suffix for 1
	for _, part := range rest {
		if part[0] == '-' {
			procs = string(part[1:])
		} else {
			parts = append(parts, string(part[1:]))
		}
	}
	_, line := result.Pos()
	return series{
		name: cmp.Or(string(base), "Benchmark"), machine: strings.TrimSpace(result.GetConfig("cpu")), sizeBase: 1000, line: line,
		parameters: append(pathParameters(parts, "="),
			parameter{goProcs, procs, setting}, parameter{"pkg", strings.TrimSpace(result.GetConfig("pkg")), setting}),
	}
}
