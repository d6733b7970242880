package formats

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

var (
	osuTitle = sign("# OSU ", `^# OSU \S`)
	osuName  = lazy.Regexp(`^# OSU (.+?)(?: Test)?(?: v[\d.]+\S*)?$`)
	// osuGap parts the titles of columns, which hold single spaces.
	osuGap  = lazy.Regexp(`\s{2,}|\t`)
	osuTime = lazy.Regexp(`^(.*?) ?\((us|MB/s)\)$|^(MB/s)$`)
	// osuSettings match the comments that tell one run of a test from another.
	osuSettings = []struct {
		key     string
		pattern func() *regexp.Regexp
	}{
		{"datatype", lazy.Regexp(`^# Datatype: (\w+)`)},
		{"buffers", lazy.Regexp(`^# .* on \w+ \((\w+)\) and .* on \w+ \((\w+)\)`)},
		{"pairs", lazy.Regexp(`^# \[ pairs: (\d+) \]`)},
		{"window", lazy.Regexp(`^# Window creation: (\w+)`)},
		{"synchronization", lazy.Regexp(`^# Synchronization: (\S+)`)},
	}
)

// osuTest is the output of one of the OSU Micro-Benchmarks, as far as it has been read.
type osuTest struct {
	name     string
	settings []parameter
	columns  []string
	time     int // the column
}

// readOSU reads the output of one or more of the OSU Micro-Benchmarks.
func (r *reading) readOSU(data []byte) error {
	r.warnOfBatches()
	var test osuTest
	for number, raw := range numberedLines(data) {
		line := strings.TrimSpace(string(raw))
		switch {
		case osuTitle.matches(raw):
			test = osuTest{name: osuName().FindStringSubmatch(line)[1]}
			for _, s := range osuSettings {
				test.settings = append(test.settings, parameter{s.key, "", setting})
			}
		case test.name == "":
		case strings.HasPrefix(line, "# Size"):
			test.columns = osuGap().Split(strings.Replace(line, "# Size ", "Size  ", 1), -1)
			if err := r.findOSUTime(&test, number); err != nil {
				return err
			}
		case strings.HasPrefix(line, "#"):
			for i, s := range osuSettings {
				if match := s.pattern().FindStringSubmatch(line); match != nil {
					test.settings[i].value = strings.Join(match[1:], "-")
				}
			}
		case test.columns != nil && line != "" && isDigit(line[0]):
			r.addOSURow(test, strings.Fields(line), number)
		}
	}
	if len(r.series) == 0 {
		return r.errorf(0, `no OSU test here has a "# Size" column with results under it`)
	}
	r.warnOfRepeatedTables()
	return nil
}

// findOSUTime chooses among the columns that are times. That of a non-blocking
// collective is "Pure Comm.", because "Overall" includes a made-up computation.
func (r *reading) findOSUTime(test *osuTest, line int) error {
	var names []string
	at := map[string]int{}
	for i, title := range test.columns {
		if match := osuTime().FindStringSubmatch(title); match != nil {
			name := cmp.Or(match[1], match[3])
			names, at[name] = append(names, name), i
		}
	}
	if len(names) == 0 {
		return r.errorf(line, "no column is a latency in us or a bandwidth in MB/s")
	}
	if i := slices.Index(names, "Pure Comm."); i > 0 {
		names[0], names[i] = names[i], names[0]
	}
	name, err := r.chooseMetric(names...)
	test.time = at[name]
	return err
}

func (r *reading) addOSURow(test osuTest, cells []string, line int) {
	size, sizeErr := strconv.ParseUint(cells[0], 10, 64)
	value, whole := r.timeInRow(cells, test.time, sizeErr == nil && len(cells) >= len(test.columns), line)
	if !whole {
		return
	}
	s := series{name: test.name, line: line, sized: true}
	s.parameters = append([]parameter{{key: "size", value: cells[0]}}, test.settings...)
	switch {
	case slices.Contains(cells, "Fail"): // in the column Validation
		s.addFailure("validation failed")
	case strings.Contains(test.columns[test.time], "MB/s") && value != 0:
		s.addTime(float64(size)/value, 1e-6)
		r.warnOfFile("a bandwidth is read as size / bandwidth: the time for each of many messages in flight, " +
			"which is less than the latency of one")
	default:
		s.addTime(value, 1e-6)
	}
	r.series = append(r.series, s)
}

// timeInRow reads a cell of a row in a log, or warns that the row is not whole.
func (r *reading) timeInRow(cells []string, column int, whole bool, line int) (float64, bool) {
	if whole {
		if value, err := strconv.ParseFloat(cells[column], 64); err == nil {
			return finiteOrZero(value), true
		}
	}
	r.warnOfLine(line)
	return 0, false
}

// warnOfRepeatedTables notices a test that is in a log twice. Its output does not say all that it ran on.
func (r *reading) warnOfRepeatedTables() {
	seen := map[string]bool{}
	for _, s := range r.series {
		row := s.name + s.machine
		for _, p := range s.parameters {
			row += "\xff" + p.value
		}
		if seen[row] && s.parameters[0].value != "0" {
			r.warnOfFile("%q is here more than once, and all count as repeats: if they ran on different processes or "+
				"machines, save each in a file of its own and import it with Options.Target", s.name)
		}
		seen[row] = true
	}
}
