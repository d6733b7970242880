package formats

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
)

// statusKind is what a column of statuses holds beside the usual words.
type statusKind int

const (
	onlyWords statusKind = iota
	truths
	exitCodes
	httpCodes
	eitherCodes // of a table whose cells cannot be seen beforehand
)

var (
	successWords = []string{"ok", "", "success", "succeeded", "pass", "passed", "done", "completed"}
	failureWords = []string{"fail", "failed", "failure", "cancelled", "node_fail"}
	noErrorWords = append(strings.Fields("0 0.0 false no none null nil <nil> na n/a <na> nan -"), successWords...)
)

// takeStatus finds the column that says how a run went.
func (l *layout) takeStatus() {
	t := l.table
	for _, c := range append(t.With(table.Status), t.Candidates(table.Status.Loosely())...) {
		l.statusKind = kindOfStatus(c, t.Head())
		// A column such as "state" may as well be a parameter, so its cells must bear it out.
		isOther := func(row table.Row) bool {
			_, err := l.parseStatus(row.Text(c), "")
			return err != nil
		}
		if c.Chosen || table.Status.IsTitle(c) || isCodeTitle(c) ||
			l.statusKind < exitCodes && len(t.Head()) > 0 && !c.IsEmpty() && !slices.ContainsFunc(t.Head(), isOther) {
			l.status = c
			t.Give(table.Status, c)
			l.takeDetails()
			return
		}
	}
	l.statusKind = onlyWords
}

func isCodeTitle(c *table.Column) bool {
	return isCalled(c.Title, "status_code", "http_status", "http_code", "response_code")
}

func kindOfStatus(c *table.Column, head []table.Row) statusKind {
	isHTTP := func(row table.Row) bool {
		code := statusCode(row.Text(c))
		return code >= 200 && code <= 206 || code >= 300 && code < 600 // an exit status ends at 255
	}
	switch {
	case isCalled(c.Title, "success", "ok"):
		return truths
	case strings.Contains(strings.ToLower(c.Title), "exit"):
		return exitCodes
	case hasWord(c, "http"), !isCalled(c.Title, "return_code") && slices.ContainsFunc(head, isHTTP):
		return httpCodes
	case isCodeTitle(c) && len(head) == 0:
		return eitherCodes
	case isCalled(c.Title, "status") || c.HasText():
		return onlyWords
	}
	return exitCodes
}

// statusCode returns the number in "1", "200 OK" or a data frame's "0.0", or math.MinInt if there is none.
func statusCode(text string) int {
	number, _, _ := strings.Cut(text, " ")
	code, err := strconv.ParseFloat(number, 64)
	if err != nil || code != math.Trunc(code) {
		return math.MinInt
	}
	return int(code)
}

// takeDetails finds the columns that are read only as perfkit writes them: "cpu (ms)" is not cpu_seconds.
func (l *layout) takeDetails() {
	t := l.table
	for title, column := range map[string]**table.Column{
		"start": &l.start, "wall_seconds": &l.wall, "cpu_seconds": &l.cpu,
		"peak_bytes": &l.peak, "timer": &l.timer, "cause": &l.cause,
		"waited_seconds": &l.waited, "stolen_seconds": &l.stolen, "first_byte_seconds": &l.firstByte,
		"joules": &l.joules,
	} {
		for _, c := range t.Columns {
			if c.Role == "" && strings.EqualFold(c.Title, title) && (!c.Holds(table.Times) || t.Find("seconds") != nil) {
				*column = c
				t.Give(table.Role{Name: title}, c)
			}
		}
	}
}

// takeErrors finds a column that is filled where a run failed. One called "error" may also be the times' margin.
func (l *layout) takeErrors() error {
	t := l.table
	c := t.Lookup(table.Failure)
	if c == nil {
		return nil
	}
	rows := t.Head()
	filled := len(list.Where(rows, func(row table.Row) bool { return isError(row.Text(c)) }))
	allFilled := filled > 0 && filled == len(rows)
	switch _, unit := c.Split(); {
	case c.Chosen:
	case unit != "" || !c.HasText() && (c.HasFractions() || c.HasUnits() || allFilled):
		return nil
	case allFilled, !c.HasText() && (filled > 0 || len(rows) == 0 && !c.IsEmpty()): // Parquet has no first rows
		doubt := table.Doubtf("%q may mark the runs that failed, or say how far off the times may be", c.Title)
		doubt.Offer("if a run failed unless its cell is empty or 0", table.Failure.Of(c)...)
		doubt.Offer("if it marks no failures", table.Ignore.Of(c)...)
		return t.Errorf("%w", doubt)
	}
	l.errors = t.Take(table.Failure)
	return nil
}

func isError(text string) bool { return !slices.Contains(noErrorWords, strings.ToLower(text)) }

// parseStatus reads a run's cells of status and error: perfkit's own statuses, the usual words for them, and codes.
func (l *layout) parseStatus(text, errorText string) (status datasets.Status, err error) {
	word, kind, well := strings.ToLower(text), l.statusKind, false
	switch {
	case word == "out_of_memory":
		return datasets.OutOfMemory, nil
	case slices.Contains(failureWords, word), kind == truths && (word == "false" || word == "no" || word == "0"):
	case slices.Contains(successWords, word), kind == truths && (word == "true" || word == "yes" || word == "1"):
		well = word != "" || kind != httpCodes // a request with no code got no answer
	case kind < exitCodes:
		err = status.UnmarshalText([]byte(text))
		return status, err
	case kind == exitCodes || len(l.opts.SuccessCodes) > 0:
		well = l.opts.succeeded(statusCode(text))
	case kind == eitherCodes && statusCode(text) == 0:
		return status, fmt.Errorf("0 in column %q is a success if it is an exit status, and a failure if it is "+
			"an HTTP status: pass Options.SuccessCodes=0 or Options.SuccessCodes=200", l.status.Title)
	default:
		well = statusCode(text) >= 200 && statusCode(text) < 400
	}
	if well && !isError(errorText) {
		return datasets.OK, nil
	}
	return datasets.Error, nil
}
