package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/units"
)

var (
	ncclHeader = sign("busbw", `\bsize\s+count\s+type\s.*time\s+algbw\s+busbw`)
	// ncclRank is what mpirun --tag-output and srun --label put before each line.
	ncclRank   = lazy.Regexp(`^\s*(\[[\d,]+\]<stdout>:|\d+: )`)
	ncclName   = lazy.Regexp(`^# Collective test starting: (\S+)`)
	ncclDevice = lazy.Regexp(`^#\s+Rank\s+(\d+) .*\[\S+\] (.+)$`)
	ncclUnit   = lazy.Regexp(`^#?\s*\(B\)\s+\(elements\)\s+\((\S+)\)`)
)

// ncclTest is the output of one of the nccl-tests, as far as it has been read.
type ncclTest struct {
	name, device string
	ranks        int
	columns      []string
	time         int // the column
	unit         float64
}

// readNCCL reads the output of one or more of the nccl-tests, or of rccl-tests, which has their layout.
func (r *reading) readNCCL(data []byte) error {
	metric, err := r.chooseMetric("out-of-place", "in-place")
	if err != nil {
		return err
	}
	r.warnOfBatches()
	var test ncclTest
	for number, raw := range numberedLines(data) {
		line := strings.TrimSpace(ncclRank().ReplaceAllString(string(raw), ""))
		cells := strings.Fields(line)
		if match := ncclName().FindStringSubmatch(line); match != nil {
			test = ncclTest{name: match[1]}
		} else if match := ncclDevice().FindStringSubmatch(line); match != nil {
			rank, _ := strconv.Atoi(match[1])
			test.ranks, test.device = rank+1, match[2]
		} else if match := ncclUnit().FindStringSubmatch(line); match != nil {
			test.unit, err = units.ParseTimeUnit(match[1])
			if err != nil {
				return r.errorf(number, "%w", err)
			}
		} else if ncclHeader.matches(raw) {
			test.setColumns(strings.Fields(line[max(0, strings.Index(line, "size")):]), metric == "in-place")
		} else if test.columns != nil && len(cells) > 2 && isNumeric(cells[0]) && isNumeric(cells[1]) {
			r.addNCCLRow(test, cells, number)
		}
	}
	if len(r.series) == 0 {
		return r.errorf(0, "no row of results is under the header of nccl-tests")
	}
	r.warnOfRepeatedTables()
	return nil
}

// setColumns finds the time, which comes before algbw: first out of place, then in place.
func (t *ncclTest) setColumns(titles []string, inPlace bool) {
	t.columns, t.time, t.unit = titles, 0, 1e-6
	for i, title := range titles {
		if title == "algbw" && (t.time == 0 || inPlace) {
			t.time = i - 1
		}
	}
}

func (r *reading) addNCCLRow(test ncclTest, cells []string, line int) {
	value, whole := r.timeInRow(cells, test.time, len(cells) == len(test.columns), line)
	if !whole {
		return
	}
	s := series{name: cmp.Or(test.name, r.unnamed), machine: test.device, line: line, sized: true,
		parameters: []parameter{{key: "size", value: cells[0]}, {"ranks", strconv.Itoa(test.ranks), setting}}}
	for _, key := range []string{"type", "redop", "root"} {
		if at := slices.Index(test.columns, key); at >= 0 {
			s.parameters = append(s.parameters, parameter{key, cells[at], setting})
		}
	}
	at := test.time + 3 // past the two bandwidths
	if at < len(cells) && test.columns[at] == "#wrong" && cells[at] != "0" && cells[at] != "N/A" {
		s.addFailure(cells[at] + " elements of the result were wrong")
	} else {
		s.addTime(value, test.unit)
	}
	r.series = append(r.series, s)
}
