package timer

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"
)

// A process reports on itself in lines such as "perfkit: seconds=0.0123" and "perfkit: joules=1.5", or both in one.
const (
	reportPrefix = "perfkit: "
	secondsKey   = "seconds="
	joulesKey    = "joules="
)

// report is a function's own account of a call. What it did not report is 0.
type report struct{ seconds, joules float64 }

func isReport(line []byte) bool {
	return bytes.HasPrefix(line, []byte(reportPrefix+secondsKey)) || bytes.HasPrefix(line, []byte(reportPrefix+joulesKey))
}

// reportFinder is a writer that finds the last report of each kind in any amount of output.
type reportFinder struct {
	line            []byte // the start of the unfinished line
	seconds, joules *string
}

func (r *reportFinder) Write(p []byte) (int, error) {
	first, last := bytes.IndexByte(p, '\n'), bytes.LastIndexByte(p, '\n')
	if first >= 0 {
		r.extendLine(p[:first])
		r.endLine()
		// Searching is vectorised and going by lines is not, and most output has no report.
		for rest := p[first:last]; ; {
			at := bytes.Index(rest, []byte("\n"+reportPrefix))
			if at < 0 {
				break
			}
			rest = rest[at+1:]
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			r.extendLine(line)
			r.endLine()
		}
	}
	r.extendLine(p[last+1:])
	return len(p), nil
}

func (r *reportFinder) extendLine(p []byte) {
	const longestReport = 200
	r.line = append(r.line, p[:min(len(p), longestReport-len(r.line))]...)
}

func (r *reportFinder) endLine() {
	if isReport(r.line) {
		r.note(string(r.line[len(reportPrefix):]))
	}
	r.line = r.line[:0]
}

// note takes text that begins with one of the keys. A value runs up to the other key.
func (r *reportFinder) note(text string) {
	into, key, other := &r.seconds, secondsKey, joulesKey
	if strings.HasPrefix(text, joulesKey) {
		into, key, other = &r.joules, joulesKey, secondsKey
	}
	value, rest, both := strings.Cut(text[len(key):], " "+other)
	*into = new(strings.TrimSpace(value))
	if both {
		r.note(other + rest)
	}
}

// reportIn takes each figure from stdout if that has it.
func reportIn(stdout, stderr *reportFinder) (report, *problem) {
	stdout.endLine()
	stderr.endLine()
	return parseReport(cmp.Or(stdout.seconds, stderr.seconds), cmp.Or(stdout.joules, stderr.joules))
}

// parseReport takes nil for what was not reported.
func parseReport(seconds, joules *string) (report, *problem) {
	time, wrongTime := parseAmount(seconds, "seconds", "a time")
	energy, wrongEnergy := parseAmount(joules, "joules", "an energy")
	return report{time, energy}, cmp.Or(wrongTime, wrongEnergy)
}

func parseAmount(text *string, unit, kind string) (float64, *problem) {
	if text == nil {
		return 0, nil
	}
	amount, err := strconv.ParseFloat(*text, 64)
	if err != nil || !(amount >= 0) || math.IsInf(amount, 0) {
		return 0, &problem{
			failure: Failed, reason: "the " + unit + " that it reported are not " + kind,
			quote: *text, quoting: "it reported %.80q as its " + unit + ", where a number such as 0.0123 belongs",
		}
	}
	return amount, nil
}
