package formats

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// series is the runs of one benchmark at one value of each parameter, as an importer lists them.
type series struct {
	name       string // may hold "{key}" where a parameter's value belongs
	parameters []parameter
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

func (s *series) value(key string) string {
	for _, p := range s.parameters {
		if p.key == key {
			return p.value
		}
	}
	return ""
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
		parameters = append(parameters, p)
	}
	return parameters
}

// resolveSeries turns the series of all files into curves. The files are taken together
// because each may hold one size, or one machine.
func resolveSeries(readings []*reading, opts *Options) error {
	families := groupFamilies(readings)
	if len(families) == 0 {
		return nil
	}
	if err := chooseKeys(families, opts); err != nil {
		return err
	}
	machines := map[string]bool{}
	for _, f := range families {
		for _, m := range f.members {
			if m.machine != "" {
				machines[m.machine] = true
			}
		}
	}
	b := curveBuilder{opts: opts, at: map[placedCurve]int{}, nameMachines: len(machines) > 1 && opts.Target == ""}
	b.settings = varyingSettings(families, b.nameMachines)
	for _, f := range families {
		if m := f.members[0]; opts.TargetKey == "" && b.settings[[2]string{m.name, goProcs}] {
			m.file.warn("each GOMAXPROCS is a function of its own: to compare them as targets, pass --target-key %s", goProcs)
		}
		for _, m := range f.members {
			if err := b.add(f, m); err != nil {
				return err
			}
		}
	}
	b.warnOfLeftOut()
	return nil
}

// varyingSettings finds the settings that have several values among benchmarks of one name.
// Where machines are the targets, each one's number of processors is a part of it, and no setting.
func varyingSettings(families []*family, byMachine bool) map[[2]string]bool {
	first, varies := map[[3]string]string{}, map[[2]string]bool{}
	for _, f := range families {
		for _, m := range f.members {
			for _, p := range m.parameters {
				which := [3]string{m.name, p.key}
				if byMachine && p.key == goProcs {
					which[2] = m.machine
				}
				if value, seen := first[which]; !seen {
					first[which] = p.value
				} else if value != p.value {
					varies[[2]string{m.name, p.key}] = true
				}
			}
		}
	}
	return varies
}

type placedCurve struct {
	file *reading
	name curveName
}

type curveBuilder struct {
	opts         *Options
	settings     map[[2]string]bool
	nameMachines bool
	at           map[placedCurve]int
	leftOut      []member
}

func (b *curveBuilder) add(f *family, m member) error {
	text := m.value(f.sizeKey)
	if f.sizeKey == "" || !isNumeric(text) || isZero(text) {
		m.file.NoSize += len(m.samples)
		if !isZero(text) {
			b.leftOut = append(b.leftOut, m)
		}
		return nil
	}
	size, err := parseSize(text, cmp.Or(b.opts.SizeBase, m.sizeBase))
	if err != nil {
		return input.At(m.file.Path, m.line, "%s of %q: %w", f.sizeKey, m.name, err)
	}
	place := placedCurve{m.file, b.name(f, m)}
	for _, sample := range m.samples {
		if !(sample.Seconds >= 0) || math.IsInf(sample.Seconds, 0) {
			return input.At(m.file.Path, m.line, "%q at size %s: a time of %g s is not possible", m.name, text, sample.Seconds)
		}
		if sample.Seconds == 0 && sample.Status == datasets.OK {
			m.file.NoTime++
			continue
		}
		at, ok := b.at[place]
		if !ok {
			at, b.at[place] = len(m.file.curves), len(m.file.curves)
			setup := datasets.Setup{Provenance: datasets.Provenance{Machine: m.machine}}
			m.file.curves = append(m.file.curves, datasets.Curve{Function: place.name.function, Target: place.name.target, Setup: setup})
		}
		sample.Size = size
		m.file.curves[at].Samples = append(m.file.curves[at].Samples, sample)
	}
	return nil
}

// name puts every parameter but the size into the function's or the target's name.
func (b *curveBuilder) name(f *family, m member) curveName {
	function, target := m.name, m.target
	for _, p := range m.parameters {
		placeholder := "{" + p.key + "}"
		switch {
		case slices.Contains(f.sizeKeys, p.key):
		case strings.EqualFold(p.key, b.opts.TargetKey):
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
	names := map[*reading][]string{}
	for _, m := range b.leftOut {
		if name := strconv.Quote(m.name); len(names[m.file]) == mostNamed {
			names[m.file] = append(names[m.file], "more")
		} else if len(names[m.file]) < mostNamed && !slices.Contains(names[m.file], name) {
			names[m.file] = append(names[m.file], name)
		}
	}
	for file, list := range names {
		file.warn("%s: no size was found for %s: a size is a number that varies, or the parameter that --size-key names",
			file.Path, strings.Join(list, ", "))
	}
}

var numericPattern = regexp.MustCompile(`^[+-]?(\d[\d_]*\.?\d*|\.\d+)([eE][+-]?\d+)? ?([kKMGTP]i?)?(B|[Bb]ytes?)?$`)

// isNumeric accepts all that is meant as a quantity, including what is no valid size, such as 0.5.
func isNumeric(text string) bool { return numericPattern.MatchString(text) }

func parseSize(text string, base int64) (int64, error) {
	for _, word := range []string{"Bytes", "bytes", "Byte", "byte"} {
		text = strings.TrimSuffix(text, word)
	}
	return units.ParseSizeBase(text, base)
}
