package formats

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
)

// goProcs is the parameter that a name's final -8 gives.
const goProcs = "gomaxprocs"

var goSigns = []lineSign{
	sign("/op", `^Benchmark\S*\s+\d+\s+[\d.e+-]+ \S+/op`), sign("goos: ", `^goos: \w+$`),
	sign(goFail, `--- FAIL: Benchmark`), sign("testing.(*B).", `^testing\.\(\*B\)\.runN\(`),
}

// readGoTestEvents reads go test -json, which holds the usual text of each package in pieces.
func (r *reading) readGoTestEvents(data []byte) error {
	type event struct{ Package, Output string }
	events, err := decodeLines[event](r, data)
	log := goLog{reading: r}
	for _, own := range list.GroupBy(events, func(e onLine[event]) string { return e.value.Package }) {
		log.read([]byte(strings.Join(list.Map(own, func(e onLine[event]) string { return e.value.Output }), "")))
	}
	r.addGoRuns(log.runs)
	return err
}

// readGoBenchmarks reads the output of go test -bench. As in benchstat 1k is 1000, unless a line's MB/s says otherwise.
func (r *reading) readGoBenchmarks(data []byte) error {
	log := goLog{reading: r}
	log.read(data)
	r.addGoRuns(log.runs)
	return nil
}

func (r *reading) addGoRuns(runs []goRun) {
	r.warnOfBatches()
	names := newGoNames(runs)
	at := map[[4]string]int{}
	for _, run := range runs {
		for _, name := range names.split(run) {
			which := [4]string{name.path, name.procs, run.pkg, run.cpu}
			if _, ok := at[which]; !ok {
				parts := strings.Split(strings.TrimPrefix(name.path, "Benchmark"), "/")
				at[which], r.series = len(r.series), append(r.series, series{
					name: cmp.Or(parts[0], "Benchmark"), machine: run.cpu, sizeBase: 1000, line: run.line,
					parameters: pathParameters(parts[1:], "=",
						parameter{goProcs, name.procs, setting}, parameter{"pkg", run.pkg, setting}),
				})
			}
			s := &r.series[at[which]]
			s.samples = append(s.samples, run.samples...)
			if run.megabytes > 0 {
				s.work = run.megabytes * 1e6 * run.samples[len(run.samples)-1].Seconds
				s.workError = 0.005/run.megabytes + 0.005 // MB/s has two decimals, and ns/op three digits or more
			}
		}
	}
}

// goName is a benchmark's name, and the GOMAXPROCS that it ran with.
type goName struct{ path, procs string }

// cutProcs splits a name as benchstat does. go test prints no suffix for 1.
func cutProcs(name string) goName {
	rest := strings.TrimRight(name, "0123456789")
	if path, ok := strings.CutSuffix(rest, "-"); ok && rest != name {
		return goName{path, name[len(rest):]}
	}
	return goName{name, "1"}
}

// goNames tells from all the results whether the end of one name is GOMAXPROCS.
type goNames struct {
	suffixes map[string]map[string]bool // of each path that ends in a word such as size
	procs    map[string]map[string]bool // of each top-level benchmark, and under "" of all
}

func newGoNames(runs []goRun) goNames {
	n := goNames{map[string]map[string]bool{}, map[string]map[string]bool{}}
	for _, run := range runs {
		if name := cutProcs(run.name); endsInSizeWord(name.path) {
			made(n.suffixes, name.path)[name.procs] = true
		} else if !run.failed() {
			made(n.procs, "")[name.procs] = true
		}
	}
	for _, run := range runs {
		if !run.failed() {
			name := n.split(run)[0]
			top, _, _ := strings.Cut(name.path, "/")
			made(n.procs, top)[name.procs] = true
		}
	}
	return n
}

func endsInSizeWord(path string) bool {
	at := strings.LastIndexByte(path, '/')
	return at >= 0 && isSizeWord(path[at+1:])
}

// split returns a run's name. A benchmark that fails in its first call is printed
// without GOMAXPROCS, and is then not run at all, so that is a failure at each.
func (n goNames) split(run goRun) []goName {
	name := cutProcs(run.name)
	suffixes := n.suffixes[name.path]
	if len(suffixes) > 1 && !suffixes["1"] && !maps.Equal(suffixes, n.procs[""]) {
		name = goName{run.name, "1"} // Put/size-100 and Put/size-200
	}
	if !run.failed() {
		return []goName{name}
	}
	top, _, _ := strings.Cut(name.path, "/")
	used := n.procs[top]
	if used == nil {
		used = n.procs[""]
	}
	if used == nil || name.path != run.name && used[name.procs] {
		return []goName{name}
	}
	return list.Map(slices.Sorted(maps.Keys(used)), func(procs string) goName { return goName{run.name, procs} })
}
