package timer

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
)

// Tail is a writer that keeps only the end of what it is given. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	data []byte
	cut  bool
}

const (
	tailBytes = 1500
	tailLines = 12
)

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.data)+len(p) > tailBytes
	t.data = append(t.data, p[max(0, len(p)-tailBytes):]...)
	t.data = t.data[:copy(t.data, t.data[max(0, len(t.data)-tailBytes):])]
	return len(p), nil
}

// Take returns the last lines as valid text and forgets them.
func (t *Tail) Take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.data) == 0 {
		return ""
	}
	text := strings.ReplaceAll(strings.ToValidUTF8(string(t.data), "\ufffd"), "\r", "")
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if t.cut && len(lines) > 1 {
		lines = lines[1:] // a part of a line may be a part of a secret, which could not be recognised
	}
	t.data, t.cut = t.data[:0], false
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// lastWords is the end of stderr, or of stdout when stderr is empty.
func lastWords(stderr, stdout *Tail) string {
	errText, outText := stderr.Take(), stdout.Take()
	switch {
	case errText != "":
		return "; its stderr ends:\n" + errText
	case outText != "":
		return "; its stdout ends:\n" + outText
	}
	return ""
}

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
func reportedSeconds(outputs ...*timeReport) (float64, error) {
	for _, r := range outputs {
		if r.endLine(); r.found != nil {
			return parseSeconds(strings.TrimSpace(string(r.found[len(reportPrefix):])))
		}
	}
	return 0, nil
}

func parseSeconds(text string) (float64, error) {
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(seconds >= 0) || math.IsInf(seconds, 0) {
		return 0, fmt.Errorf("it reported %.80q as its seconds, where a number such as 0.0123 belongs", text)
	}
	return seconds, nil
}
