package formats

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	starpuVersion = 45
	anyValues     = -1
)

var starpuDevices = map[int]string{0: "cpu", 1: "cuda", 2: "opencl", 4: "fpga", 7: "hip"}

// isStarPU looks for the comment that StarPU writes, or else for the version and the count that follows it.
func isStarPU(o opening) bool {
	if bytes.Contains(o.text[:min(len(o.text), 200)], []byte("# Performance Model Version")) {
		return true
	}
	lines := 0
	for _, line := range contentLines(o.text) {
		if number, err := strconv.Atoi(string(line)); err != nil || lines == 0 && number != starpuVersion {
			return false
		}
		lines++
		if lines == 2 {
			return true
		}
	}
	return false
}

// starpuReader reads values by position. After the first fault it returns zeros, which ends every loop.
type starpuReader struct {
	*reading
	lines []onLine[[]string]
	line  int
	err   error
}

// readStarPU reads the history of a file named SYMBOL.HOST: a mean time for each size in bytes and each device.
func (r *reading) readStarPU(data []byte) error {
	r.warnOfBatches()
	s := starpuReader{reading: r}
	for number, line := range contentLines(data) {
		s.lines = append(s.lines, onLine[[]string]{number, strings.Fields(string(line))})
	}
	if version := s.count(); s.err == nil && version != starpuVersion {
		s.fail("it is a StarPU model of version %d, and perfkit reads version %d", version, starpuVersion)
	}
	for n := s.count(); n > 0 && s.err == nil; n-- {
		s.readCombination()
	}
	if s.err == nil && len(s.lines) > 0 {
		return r.errorf(s.lines[0].line, "there is more here than the file's counts announce")
	}
	if s.err == nil && len(r.series) == 0 {
		return r.errorf(0, "the model has no history entries: perfkit needs measured times, not a fitted regression")
	}
	return s.err
}

func (s *starpuReader) readCombination() {
	var devices []string
	for n := s.count(); n > 0 && s.err == nil; n-- {
		kind, id, cores := s.count(), s.count(), s.count()
		name, known := starpuDevices[kind]
		if !known {
			name = fmt.Sprintf("type%d_", kind)
		}
		name += strconv.Itoa(id)
		if cores > 1 {
			name += fmt.Sprintf("_parallel%d", cores)
		}
		devices = append(devices, name)
	}
	for i, n := 0, s.count(); i < n && s.err == nil; i++ {
		s.readImplementation(fmt.Sprintf("%s_impl%d", strings.Join(devices, "_"), i))
	}
}

func (s *starpuReader) readImplementation(target string) {
	const linearValues, powerValues, entryValues, sizeAt, meanAt = 9, 3, 8, 1, 3
	entries := s.count()
	s.take(linearValues)
	s.take(powerValues)
	s.take(anyValues) // a multiple regression: the number of its coefficients, then each
	symbol, host := stem(s.Path), strings.TrimPrefix(filepath.Ext(s.Path), ".")
	for ; entries > 0; entries-- {
		words := s.take(entryValues)
		if s.err != nil {
			return
		}
		mean, err := strconv.ParseFloat(words[meanAt], 64)
		if err != nil || math.IsNaN(mean) || !isNumeric(words[sizeAt]) {
			s.fail("%.40q and %.40q are not a size and a mean time", words[sizeAt], words[meanAt])
		}
		entry := series{name: symbol, target: target, machine: host, line: s.line, sized: true,
			parameters: []parameter{{key: "size", value: words[sizeAt]}}}
		entry.addTime(mean, 1e-6)
		s.series = append(s.series, entry)
	}
}

// take returns the next line, which must have so many values.
func (s *starpuReader) take(values int) []string {
	if len(s.lines) == 0 {
		s.fail("the file ends early: it may be cut short")
	}
	if s.err != nil {
		return nil
	}
	next := s.lines[0]
	s.line, s.lines = next.line, s.lines[1:]
	if values != anyValues && len(next.value) != values {
		s.fail("the line has %d values where a StarPU model has %d", len(next.value), values)
	}
	return next.value
}

func (s *starpuReader) count() int {
	words := s.take(1)
	if s.err != nil {
		return 0
	}
	n, err := strconv.Atoi(words[0])
	if err != nil || n < 0 {
		s.fail("%.40q is not a count", words[0])
	}
	return n
}

func (s *starpuReader) fail(format string, args ...any) {
	if s.err == nil {
		s.err = s.errorf(s.line, format, args...)
	}
}
