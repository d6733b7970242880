package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/lazy"
)

// goRun is the consecutive results of one benchmark, or a failure.
type goRun struct {
	name, pkg, cpu string
	line           int
	samples        []datasets.Sample
	megabytes      float64 // a second, in the last of them
}

func (r goRun) failed() bool { return r.samples[0].Status.Failed() }

const goFail = "--- FAIL: "

var (
	goCrash = lazy.Regexp(`^(panic: |fatal error: |signal: |exit status \d|\*\*\* Test killed|SIG[A-Z]+: )`)
	goFrame = lazy.Regexp(`^\S*?\.(Benchmark\w*)[.(]`)
)

// goLog follows go test's output. That prints a name, runs the benchmark and then prints
// its results, so a benchmark's own output, or the end of the program, may come between the two.
type goLog struct {
	*reading
	runs     []goRun
	first    int // the first run of this package
	pkg, cpu string
	line     int
	running  string // named, and without a result yet
	awaited  bool   // its line was begun, so results are next; -v also prints a name on a line of its own
	unwound  string // ended after no iterations: it skipped, or its panic is about to be printed
	crash    string // why the program ended, unless more results follow
	inStack  string // the benchmark in the crash's stack trace
	failed   bool   // the line before was a failure, whose message may follow
}

func (g *goLog) read(text []byte) {
	g.pkg = ""
	for number, line := range numberedLines(text) {
		g.line = number
		g.readLine(strings.TrimLeft(string(line), " \t"))
	}
	g.endPackage()
}

func (g *goLog) readLine(line string) {
	afterFailure := g.failed
	g.failed = false
	if key, value, ok := strings.Cut(line, ": "); ok && (key == "pkg" || key == "cpu") {
		g.configure(key, strings.TrimSpace(value))
		return
	}
	rest := g.cutName(line)
	_, failure, isFailure := strings.Cut(rest, goFail+"Benchmark")
	switch words := strings.Fields(rest); {
	case len(words) == 0:
	case isFailure:
		name, _, _ := strings.Cut("Benchmark"+failure, " ")
		g.fail(name, "the benchmark failed")
		g.running, g.unwound = "", ""
	case g.running != "" && g.awaited && g.readValues(goValues(words)):
	case g.running == "" && strings.Contains(rest, "\t") && goValues(words) != nil: // results that no name came before
		g.warnOfLine(g.line)
	case strings.HasPrefix(rest, "--- SKIP: "), strings.HasPrefix(rest, "--- BENCH: "):
		g.running, g.unwound = "", ""
	case len(words) > 2 && (words[0] == "ok" || words[0] == "FAIL") && strings.Contains(rest, "\t"):
		g.configure("pkg", cmp.Or(g.pkg, words[1]))
		if strings.HasSuffix(rest, "failed]") {
			g.warn("%s:%d: the package %s did not build, so none of its benchmarks ran", g.Path, g.line, words[1])
		}
		g.endPackage()
		g.pkg = ""
	case rest == "PASS" || rest == "FAIL": // the program got to its end
		g.running, g.unwound, g.crash = "", "", ""
	case goCrash().MatchString(rest):
		g.crash = cmp.Or(g.crash, rest)
	case g.crash != "" && g.inStack == "" && goFrame().MatchString(rest):
		g.inStack = goFrame().FindStringSubmatch(rest)[1]
	case afterFailure && strings.Contains(words[0], ".go:"):
		g.runs[len(g.runs)-1].samples[0].Detail.Cause = rest
	}
}

// configure sets the package or the processor. They are printed with the first result, which a failure may precede.
func (g *goLog) configure(key, value string) {
	if key == "pkg" {
		g.pkg = value
	} else {
		g.cpu = value
	}
	for i := len(g.runs) - 1; i >= g.first && g.runs[i].failed(); i-- {
		if run := &g.runs[i]; run.pkg == "" || run.pkg == g.pkg {
			run.pkg, run.cpu = g.pkg, g.cpu
		}
	}
}

// cutName notes a benchmark that starts on this line, and returns what follows its name.
func (g *goLog) cutName(line string) string {
	at := strings.Index(line, "Benchmark")
	if at < 0 || strings.HasPrefix(line, "--- ") {
		return line
	}
	name := line[at:]
	if end := strings.IndexAny(name, " \t"); end >= 0 {
		name = name[:end]
	}
	rest := strings.TrimLeft(line[at+len(name):], " ")
	isResult := len(rest) > 0 && isDigit(rest[0]) && goValues(strings.Fields(rest)) != nil // tabs made spaces
	isWord := len(name) > len("Benchmark") && name[len("Benchmark")] >= 'a' && name[len("Benchmark")] <= 'z'
	if isWord || !strings.HasPrefix(rest, "\t") && (at > 0 || rest != "" && !isResult) {
		return line
	}
	if g.running != "" && g.awaited {
		g.warnOfLine(g.line - 1)
	}
	g.running, g.awaited = name, rest != ""
	return strings.TrimSpace(rest)
}

// goValues returns the iterations and then values with their units, or nil. Log output may come before them.
func goValues(words []string) []string {
	if !slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "/op") }) {
		return nil
	}
	for i := 0; i+2 < len(words); i++ {
		if _, err := strconv.ParseFloat(words[i+1], 64); err == nil && isDigit(words[i][len(words[i])-1]) &&
			!isDigit(words[i+2][0]) && strings.Contains(words[i+2], "/") {
			return words[i:]
		}
	}
	return nil
}

// readValues takes the results of the running benchmark, if there are any.
func (g *goLog) readValues(words []string) bool {
	if len(words) == 0 {
		return false
	}
	if n := len(g.runs); n == g.first || g.runs[n-1].name != g.running || g.runs[n-1].failed() ||
		g.runs[n-1].pkg != g.pkg || g.runs[n-1].cpu != g.cpu {
		g.runs = append(g.runs, goRun{name: g.running, pkg: g.pkg, cpu: g.cpu, line: g.line})
	}
	run, seconds := &g.runs[len(g.runs)-1], 0.0
	run.megabytes = 0
	for i := 1; i+1 < len(words); i += 2 {
		switch value, _ := strconv.ParseFloat(words[i], 64); words[i+1] {
		case "ns/op":
			seconds = finiteOrZero(value) / 1e9
		case "sec/op":
			seconds = finiteOrZero(value)
		case "MB/s":
			run.megabytes = finiteOrZero(value)
		}
	}
	g.unwound = ""
	if words[1] == "NaN" {
		g.unwound = g.running
	} else {
		g.crash, g.inStack = "", ""
	}
	run.samples, g.running = append(run.samples, datasets.Sample{Seconds: seconds}), ""
	return true
}

// fail records a failure, unless it is that of a benchmark whose sub-benchmark has failed.
func (g *goLog) fail(name, cause string) {
	for i := len(g.runs) - 1; i >= g.first && strings.HasPrefix(g.runs[i].name, name+"/"); i-- {
		if g.runs[i].failed() {
			return
		}
	}
	sample := datasets.Sample{Status: datasets.Error, Detail: &datasets.Detail{Cause: cause}}
	if strings.Contains(cause, "test timed out") || strings.Contains(cause, "Test killed") {
		sample.Status = datasets.Timeout
	} else if strings.Contains(cause, "out of memory") {
		sample.Status = datasets.OutOfMemory
	}
	run := goRun{name: name, pkg: g.pkg, cpu: g.cpu, line: g.line, samples: []datasets.Sample{sample}}
	g.runs, g.failed = append(g.runs, run), true
}

func (g *goLog) endPackage() {
	name := cmp.Or(g.unwound, g.running)
	switch {
	case g.crash != "" && cmp.Or(name, g.inStack) != "":
		if name == "" {
			g.warnOfFile("%s crashed before go test had printed which of its sizes was running: -v prints that", g.inStack)
		}
		g.fail(cmp.Or(name, g.inStack), g.crash)
	case g.crash != "" && !strings.HasPrefix(g.crash, "exit status 1"):
		g.warnOfFile("go test ended early, so benchmarks may be missing: %s", g.crash)
	case g.running != "":
		g.warnOfFile("%s has no result: the file may be cut short", g.running)
	}
	g.first, g.running, g.unwound, g.crash, g.inStack, g.failed = len(g.runs), "", "", "", "", false
}
