package units

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
)

// ParseTimeUnit returns the seconds in one unit, such as 0.001 for "ms" or "Milliseconds".
func ParseTimeUnit(name string) (float64, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "ns", "nsec", "nanos", "nanosecond", "nanoseconds":
		return 1e-9, nil
	case "us", "µs", "μs", "usec", "micros", "microsecond", "microseconds":
		return 1e-6, nil
	case "ms", "msec", "millis", "millisecond", "milliseconds":
		return 1e-3, nil
	case "s", "sec", "secs", "second", "seconds":
		return 1, nil
	case "m", "min", "mins", "minute", "minutes":
		return 60, nil
	case "h", "hr", "hour", "hours":
		return 3600, nil
	}
	return 0, input.Errorf("%q is not a unit of time: use ns, us, ms, s, min or h", name)
}

// InSeconds converts a time whose unit is the given seconds, rounding once.
func InSeconds(value, unit float64) float64 {
	if unit < 1 {
		return value / math.Round(1/unit) // 1e-9 is not exact, 1e9 is
	}
	return value * unit
}

var durationPattern = lazy.Regexp(`^([+-]?[\d.]+(?:[eE][+-]?\d+)?) ?(\pL*)$`)

// ParseSeconds reads a duration that carries its unit, such as 250ms, 1.5 s or 1h30m.
// Zero is allowed and needs no unit; a negative duration is not allowed.
func ParseSeconds(text string) (float64, error) {
	text = strings.TrimSpace(text)
	seconds := math.NaN()
	if match := durationPattern().FindStringSubmatch(text); match != nil {
		value, err := strconv.ParseFloat(match[1], 64)
		unit, unitErr := ParseTimeUnit(match[2])
		switch {
		case err != nil:
		case match[2] == "" && value == 0:
			return 0, nil
		case match[2] == "":
			return 0, input.Errorf("the duration %s needs a unit, as in %[1]ss or %[1]sms", text)
		case unitErr == nil:
			seconds = InSeconds(value, unit)
		}
	} else if compound, err := time.ParseDuration(text); err == nil {
		seconds = compound.Seconds()
	}
	if !(seconds >= 0) || math.IsInf(seconds, 0) {
		return 0, input.Errorf("%q is not a duration such as 250ms, 5s or 10min", text)
	}
	return seconds, nil
}

// Duration converts seconds, stopping at the longest [time.Duration].
func Duration(seconds float64) time.Duration {
	const longest = float64(1 << 62)
	return time.Duration(math.Round(min(seconds*1e9, longest)))
}

// Seconds prints a time to three digits in the unit that suits it: 2.5 ms, 1.2 h.
func Seconds(seconds float64) string {
	switch magnitude := math.Abs(seconds); {
	case math.IsNaN(seconds) || math.IsInf(seconds, 0):
		return "-"
	case magnitude == 0:
		return "0 s"
	case magnitude < 0.9995e-6:
		return significant(seconds*1e9, 3) + " ns"
	case magnitude < 0.9995e-3:
		return significant(seconds*1e6, 3) + " µs"
	case magnitude < 0.9995:
		return significant(seconds*1e3, 3) + " ms"
	case magnitude < 300:
		return significant(seconds, 3) + " s"
	case magnitude < 7200:
		return significant(seconds/60, 3) + " min"
	}
	return significant(seconds/3600, 3) + " h"
}

// ParsePositiveSeconds is [ParseSeconds] for a limit or an objective, where zero makes no sense.
func ParsePositiveSeconds(text string) (float64, error) {
	seconds, err := ParseSeconds(text)
	if err == nil && seconds == 0 {
		err = input.Errorf("the duration must be above zero")
	}
	return seconds, err
}

// TimeUnitFor returns the unit in which [Seconds] prints a finite time: the seconds in it, and its name.
func TimeUnitFor(seconds float64) (unit float64, name string) {
	_, name, _ = strings.Cut(Seconds(seconds), " ")
	unit, _ = ParseTimeUnit(name)
	return unit, name
}
