package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// series is the runs of one benchmark at one value of each parameter, as an importer lists them.
type series struct {
	name       string            // may hold "{key}" where a parameter's value belongs
	parameters []parameter       // its own: they are changed in place
	counters   []parameter       // figures that the benchmark reported; one may be the size, and none is in a name
	work       float64           // the bytes or elements of one call, where the file tells; 0 otherwise
	workError  float64           // how far rounding may have moved work, as a share of it
	target     string            // only if the format names one
	machine    string            // only if the file describes one
	sizeBase   int64             // what the tool means by a bare k; 0 when that is up to the user
	sized      bool              // the format fixes the first parameter as the size
	line       int               // 0 when unknown
	samples    []datasets.Sample // without sizes
}

type parameter struct {
	key, value string
	kind       parameterKind
}

// parameterKind says how a parameter shows in a function's name.
type parameterKind uint8

const (
	named   parameterKind = iota // as key=value
	bare                         // as its value: the key is only its position
	setting                      // as key=value, and only if it varies; never taken for the size unasked
)

// find returns the first parameter, or else counter, whose key passes the test. Its key is "" if there is none.
func (s *series) find(test func(key string) bool) parameter {
	for _, all := range [...][]parameter{s.parameters, s.counters} {
		if at := slices.IndexFunc(all, func(p parameter) bool { return test(p.key) }); at >= 0 {
			return all[at]
		}
	}
	return parameter{}
}

func (s *series) value(key string) string {
	return s.find(func(own string) bool { return own == key }).value
}

// setCounters takes the figures that a benchmark reported. The first that is called a size is also its work.
func (s *series) setCounters(counters []parameter) {
	s.counters = counters
	if at := slices.IndexFunc(counters, func(p parameter) bool { return isSizeWord(p.key) }); at >= 0 {
		s.work = magnitude(counters[at].value, 0)
	}
}

// addTime adds a run of the given time, whose unit is so many seconds.
func (s *series) addTime(value, unit float64) {
	s.samples = append(s.samples, datasets.Sample{Seconds: units.InSeconds(value, unit)})
}

func (s *series) addTimes(values []looseNumber, unit float64) {
	for _, value := range values {
		s.addTime(float64(value), unit)
	}
}

func (s *series) addFailure(cause string) {
	s.samples = append(s.samples, datasets.Sample{Status: datasets.Error, Detail: &datasets.Detail{Cause: cause}})
}

// warnOfBatches says that a tool's values are means.
func (r *reading) warnOfBatches() {
	r.warn("%s values are means of many calls, so they understate the spread of single calls: "+
		"expected times hold, but predicted ranges will be too narrow for a deadline on one call", r.Format)
}

// warnOfSummaries says that a file has one statistic for all the runs of a size, and which flag of the tool keeps them.
func (r *reading) warnOfSummaries(statistic, flag string) {
	r.warn("%s has only statistics, so each size counts as one run at the %s: %s keeps every run",
		r.Path, statistic, flag)
}

var sizeInPart = lazy.Regexp(`^(?i)(size|n|len|length|bytes)[-_ ]?(\d.*)$`)

// pathParameters reads the parts after the first in a name such as Sort/quick/size=64 or BM_copy/64/batch:8.
// The settings follow them.
func pathParameters(parts []string, separator string, settings ...parameter) []parameter {
	parameters := make([]parameter, 0, len(parts)+len(settings))
	for i, part := range parts {
		p := parameter{key: "arg" + strconv.Itoa(i+1), value: part, kind: bare}
		if key, value, ok := strings.Cut(part, separator); ok && key != "" && !strings.HasPrefix(value, ":") {
			p = parameter{key: key, value: value}
		} else if match := sizeInPart().FindStringSubmatch(part); match != nil {
			p = parameter{key: match[1], value: match[2]}
		}
		if padless := strings.Trim(p.value, "_ "); isNumeric(padless) { // go test prints a space as _
			p.key, p.value = strings.TrimRight(p.key, "_ "), padless
		}
		parameters = append(parameters, p)
	}
	return append(parameters, settings...)
}

// member is a series on its way into a curve.
type member struct {
	*series
	file    *reading
	size    string // as written; "" until it is found
	sizeKey string
	advice  string // the options that would give it a size

	params datasets.Params // in place of the size
	point  []string        // their values, as written
}

func (m *member) hasInput() bool { return m.size != "" || m.params != nil }

func (m *member) errorf(format string, args ...any) error {
	return m.file.errorf(m.line, format, args...)
}

// resolveSeries turns the series of all files into curves. The files are taken together
// because each may hold one size, or one machine.
func resolveSeries(readings []*reading, opts *Options) error {
	families := groupFamilies(readings)
	if len(families) == 0 {
		return nil
	}
	if err := findSizes(families, opts); err != nil {
		return err
	}
	members := slices.Concat(families...)
	settleBases(members)
	keepShapesApart(members)
	machines := list.Distinct(members, func(m *member) string { return m.machine })
	b := curveBuilder{opts: opts, at: map[inFile[datasets.Key]]int{}}
	b.nameMachines = distinct(machines) > 1 && opts.Target == ""
	b.findVaryingSettings(members)
	for _, m := range members {
		if opts.TargetKey == "" && b.varies[[2]string{m.name, goProcs}] {
			m.file.warn("each GOMAXPROCS is a function of its own: to compare them as targets, " +
				"pass Options.TargetKey=" + goProcs)
		}
		if err := b.add(m); err != nil {
			return err
		}
	}
	warnOfLeftOut(list.Where(members, func(m *member) bool { return !m.hasInput() }))
	return nil
}

// warnOfLeftOut names the benchmarks that have no size.
func warnOfLeftOut(members []*member) {
	const mostNamed = 5
	for _, own := range list.GroupBy(members, func(m *member) *reading { return m.file }) {
		var names []string
		var advice string
		for _, m := range own {
			if failures := m.failures(); len(failures) > 0 {
				m.file.warnOfFile("%q failed, at no size that the file tells: %s", m.name, failures[0].Detail.Cause)
				continue
			}
			advice = cmp.Or(advice, m.advice)
			if name := strconv.Quote(m.name); len(names) <= mostNamed && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if len(names) > mostNamed {
			names[mostNamed] = "more"
		}
		if names != nil {
			own[0].file.warnOfFile("no size was found for %s: %s", strings.Join(names, ", "),
				cmp.Or(advice, "a size is a number that varies, or the parameter that Options.SizeKeys names"))
		}
	}
}
