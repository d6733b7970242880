package formats

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// series is the runs of one benchmark at one value of each parameter, as an importer lists them.
type series struct {
	name       string // may hold "{key}" where a parameter's value belongs
	parameters []parameter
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

// value returns that of a parameter or a counter.
func (s *series) value(key string) string {
	for _, list := range [][]parameter{s.parameters, s.counters} {
		for _, p := range list {
			if p.key == key {
				return p.value
			}
		}
	}
	return ""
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
	s.samples = append(s.samples, datasets.Sample{Seconds: table.InSeconds(value, unit)})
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

var sizeInPart = regexp.MustCompile(`^(?i)(size|n|len|length|bytes)[-_ ]?(\d.*)$`)

// pathParameters reads the parts after the first in a name such as Sort/quick/size=64 or BM_copy/64/batch:8.
func pathParameters(parts []string, separator string) []parameter {
	var parameters []parameter
	for i, part := range parts {
		p := parameter{key: "arg" + strconv.Itoa(i+1), value: part, kind: bare}
		if key, value, ok := strings.Cut(part, separator); ok && key != "" && !strings.HasPrefix(value, ":") {
			p = parameter{key: key, value: value}
		} else if match := sizeInPart.FindStringSubmatch(part); match != nil {
			p = parameter{key: match[1], value: match[2]}
		}
		if padless := strings.Trim(p.value, "_ "); isNumeric(padless) { // go test prints a space as _
			p.key, p.value = strings.TrimRight(p.key, "_ "), padless
		}
		parameters = append(parameters, p)
	}
	return parameters
}

// member is a series on its way into a curve.
type member struct {
	*series
	file    *reading
	size    string // as written; "" until it is found
	sizeKey string
	advice  string // the flags that would give it a size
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
	var members []*member
	machines := map[string]bool{}
	for _, f := range families {
		for _, m := range f {
			members, machines[m.machine] = append(members, m), true
		}
	}
	delete(machines, "")
	settleBases(members)
	keepShapesApart(members)
	b := curveBuilder{opts: opts, at: map[placedCurve]int{}, nameMachines: len(machines) > 1 && opts.Target == ""}
	b.findVaryingSettings(members)
	for _, m := range members {
		if opts.TargetKey == "" && b.settings[[2]string{m.name, goProcs}] {
			m.file.warn("each GOMAXPROCS is a function of its own: to compare them as targets, pass Options.TargetKey=%s",
				goProcs)
		}
		if err := b.add(m); err != nil {
			return err
		}
	}
	b.warnOfLeftOut()
	return nil
}

type placedCurve struct {
	file *reading
	name curveName
}

type curveBuilder struct {
	opts         *Options
	settings     map[[2]string]bool // by benchmark and key: whether it varies
	nameMachines bool
	at           map[placedCurve]int
	leftOut      []*member
}

// findVaryingSettings finds the settings that have several values among the sized benchmarks of one name.
// Where machines are the targets, each one's number of processors is a part of it, and no setting.
func (b *curveBuilder) findVaryingSettings(members []*member) {
	b.settings = map[[2]string]bool{}
	first := map[[4]string]string{}
	for _, m := range members {
		var target string
		if at := slices.IndexFunc(m.parameters, b.isTarget); at >= 0 {
			target = m.parameters[at].value
		}
		for _, p := range m.parameters {
			which := [4]string{m.name, p.key, target}
			if b.nameMachines && p.key == goProcs {
				which[3] = m.machine
			}
			if value, seen := first[which]; m.size != "" && !seen {
				first[which] = p.value
			} else if m.size != "" && value != p.value {
				b.settings[[2]string{m.name, p.key}] = true
			}
		}
	}
}

func (b *curveBuilder) isTarget(p parameter) bool { return strings.EqualFold(p.key, b.opts.TargetKey) }

func (b *curveBuilder) add(m *member) error {
	if m.size == "" || isZero(m.size) {
		failed := len(m.failures())
		m.file.Failed += failed
		m.file.NoSize += len(m.samples) - failed
		if m.size == "" {
			b.leftOut = append(b.leftOut, m)
		}
		return nil
	}
	size, err := units.ParseSizeBase(m.size, cmp.Or(b.opts.SizeBase, m.sizeBase))
	if err != nil {
		return input.At(m.file.Path, m.line, "%s of %q: %w", m.sizeKey, m.name, err)
	}
	place := placedCurve{m.file, b.name(m)}
	for _, sample := range m.samples {
		if !(sample.Seconds >= 0) || math.IsInf(sample.Seconds, 0) {
			return input.At(m.file.Path, m.line, "%q at size %s: a time of %g s is not possible",
				m.name, m.size, sample.Seconds)
		}
		if sample.Seconds == 0 && sample.Status == datasets.OK {
			m.file.NoTime++
			continue
		}
		at, ok := b.at[place]
		if !ok {
			at, b.at[place] = len(m.file.curves), len(m.file.curves)
			curve := datasets.Curve{Function: place.name.function, Target: place.name.target}
			curve.Setup.Provenance.Machine = m.machine
			m.file.curves = append(m.file.curves, curve)
		}
		sample.Size = size
		m.file.curves[at].Samples = append(m.file.curves[at].Samples, sample)
	}
	return nil
}

func (s *series) failures() []datasets.Sample {
	return slices.DeleteFunc(slices.Clone(s.samples), func(run datasets.Sample) bool { return !run.Status.Failed() })
}

// name puts the parameters that are left beside the size into the function's or the target's name.
func (b *curveBuilder) name(m *member) curveName {
	function, target := m.name, m.target
	for _, p := range m.parameters {
		placeholder := "{" + p.key + "}"
		switch {
		case b.isTarget(p):
			target = targetName(p.key, p.value)
		case strings.Contains(m.name, placeholder):
			function = strings.ReplaceAll(function, placeholder, p.value)
		case p.kind == bare:
			function += "/" + p.value
		case p.kind == named || b.settings[[2]string{m.name, p.key}]:
			function += "/" + p.key + "=" + p.value
		}
	}
	if b.nameMachines && m.machine != "" {
		target = strings.TrimSuffix(m.machine+"/"+target, "/")
	}
	return curveName{cmp.Or(function, m.file.unnamed), cmp.Or(target, DefaultTarget)}
}

// targetName names a target after a parameter: "gpu", but "threads=4", as a 4 alone says nothing.
func targetName(key, value string) string {
	if isNumeric(value) {
		return key + "=" + value
	}
	return value
}

func (b *curveBuilder) warnOfLeftOut() {
	const mostNamed = 5
	names, advice := map[*reading][]string{}, map[*reading]string{}
	for _, m := range b.leftOut {
		name := strconv.Quote(m.name)
		if failures := m.failures(); len(failures) > 0 {
			m.file.warn("%s: %s failed, at no size that the file tells: %s",
				m.file.Path, name, failures[0].Detail.Cause)
			continue
		}
		advice[m.file] = cmp.Or(advice[m.file], m.advice)
		if list := names[m.file]; len(list) <= mostNamed && !slices.Contains(list, name) {
			names[m.file] = append(list, name)
		}
	}
	for file, list := range names {
		if len(list) > mostNamed {
			list[mostNamed] = "more"
		}
		file.warn("%s: no size was found for %s: %s", file.Path, strings.Join(list, ", "),
			cmp.Or(advice[file], "a size is a number that varies, or the parameter that Options.SizeKeys names"))
	}
}
