package formats

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
)

// goRun is a line of results, or a failure.
type goRun struct {
	name, pkg, cpu string
	line           int
	sample         datasets.Sample
	megabytes      float64 // a second
}

const goFail = "--- FAIL: "

var (
	goCrash = regexp.MustCompile(`^(panic: |fatal error: |signal: |exit status \d|\*\*\* Test killed|SIG[A-Z]+: )`)
	goFrame = regexp.MustCompile(`^\S*?\.(Benchmark\w*)[.(]`)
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
	case g.running != "" && g.awaited && g.readValues(rest):
	case g.running == "" && strings.Contains(rest, "\t") && goValues(rest) != nil: // results that no name came before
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
	case goCrash.MatchString(rest):
		g.crash = cmp.Or(g.crash, rest)
	case g.crash != "" && g.inStack == "" && goFrame.MatchString(rest):
		g.inStack = goFrame.FindStringSubmatch(rest)[1]
	case afterFailure && strings.Contains(words[0], ".go:"):
		g.runs[len(g.runs)-1].sample.Detail.Cause = rest
	}
}

// configure sets the package or the processor. They are printed with the first result, which a failure may precede.
func (g *goLog) configure(key, value string) {
	if key == "pkg" {
		g.pkg = value
	} else {
		g.cpu = value
	}
	for i := len(g.runs) - 1; i >= g.first && g.runs[i].sample.Status.Failed(); i-- {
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
	name := strings.Fields(line[at:])[0]
	rest := strings.TrimLeft(line[at+len(name):], " ")
	isResult := len(rest) > 0 && isDigit(rest[0]) && goValues(rest) != nil // the tabs have become spaces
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
func goValues(text string) []string {
	words := strings.Fields(text)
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

// readValues takes the results of the running benchmark, if the text holds them.
func (g *goLog) readValues(text string) bool {
	words := goValues(text)
	if len(words) == 0 {
		return false
	}
	run := goRun{name: g.running, pkg: g.pkg, cpu: g.cpu, line: g.line}
	for i := 1; i+1 < len(words); i += 2 {
		switch value, _ := strconv.ParseFloat(words[i], 64); words[i+1] {
		case "ns/op":
			run.sample.Seconds = finiteOrZero(value) / 1e9
		case "sec/op":
			run.sample.Seconds = finiteOrZero(value)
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
	g.runs, g.running = append(g.runs, run), ""
	return true
}

// fail records a failure, unless it is that of a benchmark whose sub-benchmark has failed.
func (g *goLog) fail(name, cause string) {
	for i := len(g.runs) - 1; i >= g.first && strings.HasPrefix(g.runs[i].name, name+"/"); i-- {
		if g.runs[i].sample.Status.Failed() {
			return
		}
	}
	sample := datasets.Sample{Status: datasets.Error, Detail: &datasets.Detail{Cause: cause}}
	if strings.Contains(cause, "test timed out") || strings.Contains(cause, "Test killed") {
		sample.Status = datasets.Timeout
	} else if strings.Contains(cause, "out of memory") {
		sample.Status = datasets.OutOfMemory
	}
	g.runs, g.failed = append(g.runs, goRun{name: name, pkg: g.pkg, cpu: g.cpu, line: g.line, sample: sample}), true
}

func (g *goLog) endPackage() {
	name := cmp.Or(g.unwound, g.running)
	switch {
	case g.crash != "" && cmp.Or(name, g.inStack) != "":
		if name == "" {
			g.warn("%s: %s crashed before go test had printed which of its sizes was running: -v prints that",
				g.Path, g.inStack)
		}
		g.fail(cmp.Or(name, g.inStack), g.crash)
	case g.crash != "" && !strings.HasPrefix(g.crash, "exit status 1"):
		g.warn("%s: go test ended early, so benchmarks may be missing: %s", g.Path, g.crash)
	case g.running != "":
		g.warn("%s: %s has no result: the file may be cut short", g.Path, g.running)
	}
	g.first, g.running, g.unwound, g.crash, g.inStack, g.failed = len(g.runs), "", "", "", "", false
}
