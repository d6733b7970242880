package timer

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

const reportPrefix = "perfkit: seconds="

// timeReport is a writer that finds the last line "perfkit: seconds=X" in any amount of output.
type timeReport struct {
	line  []byte // the start of the unfinished line
	found []byte
}

func (r *timeReport) Write(p []byte) (int, error) {
	first, last := bytes.IndexByte(p, '\n'), bytes.LastIndexByte(p, '\n')
	if first >= 0 {
		r.extendLine(p[:first])
		r.endLine()
		// Index is vectorised and LastIndex is not, and most output has no report.
		if whole, marker := p[first:last], []byte("\n"+reportPrefix); bytes.Contains(whole, marker) {
			line, _, _ := bytes.Cut(whole[bytes.LastIndex(whole, marker)+1:], []byte("\n"))
			r.extendLine(line)
			r.endLine()
		}
	}
	r.extendLine(p[last+1:])
	return len(p), nil
}

func (r *timeReport) extendLine(p []byte) {
	const longestReport = 200
	r.line = append(r.line, p[:min(len(p), longestReport-len(r.line))]...)
}

func (r *timeReport) endLine() {
	if bytes.HasPrefix(r.line, []byte(reportPrefix)) {
		r.found = bytes.Clone(r.line)
	}
	r.line = r.line[:0]
}

// reportedSeconds returns the time in the first of the outputs that has one, or 0.
func reportedSeconds(outputs ...*timeReport) (float64, *problem) {
	for _, r := range outputs {
		r.endLine()
		if r.found != nil {
			return parseSeconds(strings.TrimSpace(string(r.found[len(reportPrefix):])))
		}
	}
	return 0, nil
}

func parseSeconds(text string) (float64, *problem) {
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(seconds >= 0) || math.IsInf(seconds, 0) {
		return 0, &problem{
			failure: Failed, reason: "the seconds that it reported are not a time",
			quote: text, quoting: "it reported %.80q as its seconds, where a number such as 0.0123 belongs",
		}
	}
	return seconds, nil
}
