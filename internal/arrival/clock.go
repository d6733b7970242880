package arrival

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/perfkit/perfkit/internal/table"
)

// MaxSeconds bounds arrivals. Later, a clock could not tell microseconds apart.
const MaxSeconds = 1e10

// Clock reads times as seconds since the first one, so that dates and Unix times keep their precision.
type Clock struct {
	unit, speed float64
	started     bool
	origin      float64
	originDate  time.Time // set if the times are dates
}

// Read returns the time in a cell. A trace that is sped up has a faster clock.
func (c *Clock) Read(row table.Row, column *table.Column) (seconds float64, err error) {
	text := row.Text(column)
	if !c.originDate.IsZero() || !c.started && strings.Contains(text, ":") && strings.ContainsAny(text, "-/ ") {
		date, ok := parseDate(text)
		if !ok {
			const example = "12.5 or 2024-05-03T14:00:00.25Z"
			return 0, row.Errorf("%.60q is not a time such as %s, written as in the rows before", text, example)
		}
		c.originDate = cmp.Or(c.originDate, date)
		seconds = date.Sub(c.originDate).Seconds()
	} else {
		seconds, err = row.Seconds(column, c.unit)
	}
	if err != nil {
		return 0, err
	}
	const halfADay = 12 * 60 * 60
	if c.started && seconds < c.origin-halfADay && c.originDate.IsZero() && strings.Contains(text, ":") {
		return 0, row.Errorf("%.60q may be after midnight: write the date with each time", text)
	}
	if !c.started && seconds > MaxSeconds {
		return 0, row.Errorf("%.60q is too large for a Unix time in seconds: give its unit, as in Options.Guide='%s=%s (ms)'",
			text, table.Arrival.Name, column.Title)
	}
	if !c.started {
		c.started, c.origin = true, seconds
	}
	if math.Abs(seconds-c.origin) > MaxSeconds*min(1, c.speed) {
		return 0, row.Errorf("%.60q is more than %g s from the first arrival: is the unit right?", text, MaxSeconds)
	}
	return (seconds - c.origin) / c.speed, nil
}

// parseDate reads ISO 8601 as logs and databases write it. With no offset it is UTC.
func parseDate(text string) (time.Time, bool) {
	const local = "2006-01-02T15:04:05"
	for _, form := range [...]string{time.RFC3339, local, local + "Z0700", local + "Z07"} {
		if date, err := time.Parse(form, strings.Replace(text, " ", "T", 1)); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
