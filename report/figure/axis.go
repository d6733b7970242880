package figure

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// Axis says how values are placed and named. Make one with [Linear], [Log], [LogSeconds], [LogSizes] or [Names].
type Axis struct {
	label  string
	log    bool
	binary bool                  // ticks are powers of two
	format func(float64) string  // returns "" for a value that cannot be a tick
	round  func(float64) float64 // moves a tick to a value that reads better; may be nil
	unit   func(float64) float64 // what even ticks up to a value count in; nil for 1
	names  []string

	// Room is the share of a logarithmic axis to leave empty at each end, for labels.
	Room float64
	// Tight leaves none of the room that a logarithmic axis has for marks at its ends, as suits a map.
	Tight bool
}

// Linear returns an axis that starts at zero, with ticks named by format, such as [units.Seconds].
func Linear(label string, format func(float64) string) Axis {
	return Axis{label: label, format: format}
}

// Log returns a logarithmic axis. All that is drawn on it must be positive.
func Log(label string, format func(float64) string) Axis {
	return Axis{label: label, log: true, format: format}
}

// LogSeconds returns a logarithmic axis of time, whose long ticks are round minutes and hours.
func LogSeconds(label string) Axis {
	a := Log(label, units.Seconds)
	a.round = func(seconds float64) float64 {
		switch {
		case seconds >= 1e4:
			return seconds * 0.72
		case seconds >= 500:
			return seconds * 0.6
		}
		return seconds
	}
	return a
}

// LogSizes returns a logarithmic axis of sizes, marked in powers of two (64 Ki) or of ten (10 k).
func LogSizes(label string, binary bool) Axis {
	a := Log(label, func(size float64) string {
		if size != math.Trunc(size) || size > units.MaxSize {
			return ""
		}
		text := units.Size(int64(size))
		number := strings.TrimRight(text, "kKMGTPi")
		return strings.TrimSpace(number + " " + text[len(number):])
	})
	a.binary = binary
	return a
}

// LogBytes returns a logarithmic axis of memory, marked in powers of two where it spans enough of them.
func LogBytes(label string) Axis {
	a := Log(label, units.Bytes)
	a.binary = true
	a.unit = func(bytes float64) float64 { return math.Exp2(10 * math.Floor(math.Log2(bytes)/10)) }
	return a
}

// Names returns an axis with names[i] at the value i. Pass users' names through [Shorten].
func Names(label string, names []string) Axis {
	return Axis{label: label, names: append([]string{}, names...)}
}

// apply styles an axis whose Min and Max are those of the data, and gives it about `most` ticks at most.
func (a Axis) apply(axis *plot.Axis, most int) {
	axis.Padding, axis.LineStyle = 0, draw.LineStyle{Color: rule, Width: 0.6}
	axis.Tick.Length, axis.Tick.LineStyle = 3, axis.LineStyle
	axis.Label.TextStyle = textStyle() // it sets the gap beside the ticks
	axis.Tick.Label.Font, axis.Tick.Label.Handler, axis.Tick.Label.Color = textStyle().Font, plainText, Muted

	var ticks plot.ConstantTicks
	switch {
	case a.names != nil:
		axis.Min, axis.Max, axis.Tick.Label.Color, axis.Tick.Color = -0.5, float64(len(a.names))-0.5, Ink, Paper
		for i, name := range a.names {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: name})
		}
	case a.log:
		axis.Scale = plot.LogScale{}
		if !a.Tight || !(axis.Min < axis.Max) {
			axis.Min, axis.Max = widenLog(axis.Min, axis.Max)
		}
		room := math.Pow(axis.Max/axis.Min, a.Room)
		axis.Min, axis.Max = axis.Min/room, axis.Max*room
		ticks = a.named(a.logTicks(axis.Min, axis.Max, max(most, 3)))
	default:
		if !(axis.Max > 0) {
			axis.Max = 1
		}
		axis.Min, axis.Max = 0, 1.03*axis.Max
		ticks = a.named(evenTicks(axis.Min, axis.Max, max(most, 3)))
	}
	axis.Tick.Marker = ticks
}

// widenLog leaves room for marks at the ends, and gives some width to one value or none.
func widenLog(low, high float64) (float64, float64) {
	if low > high {
		return 1, 10
	}
	room := math.Exp(max(0.03*(math.Log(high)-math.Log(low)), 0.04))
	return low / room, high * room
}

func (a Axis) named(values []float64) (ticks []plot.Tick) {
	for _, value := range values {
		label := a.format(value)
		if label != "" && (ticks == nil || label != ticks[len(ticks)-1].Label) {
			ticks = append(ticks, plot.Tick{Value: value, Label: label})
		}
	}
	return ticks
}

// logTicks returns the finest of 1-2-5, every power, every second power and so on that gives few enough ticks.
func (a Axis) logTicks(low, high float64, most int) []float64 {
	if high < 5*low && a.unit != nil {
		unit := a.unit(high)
		return list.Map(evenTicks(low/unit, high/unit, most), func(value float64) float64 { return value * unit })
	} else if high < 5*low {
		return evenTicks(low, high, most)
	}
	base, multiples := 10.0, []float64{1, 2, 5}
	if a.binary {
		base, multiples = 2, multiples[:1]
	}
	for stride := 1.0; ; {
		var values []float64
		first := stride * math.Floor(math.Log(low)/math.Log(base)/stride)
		for power := first; math.Pow(base, power-1) < high; power += stride {
			for _, multiple := range multiples {
				value := multiple * math.Pow(base, power)
				if a.round != nil {
					value = a.round(value)
				}
				values = append(values, value)
			}
		}
		values = slices.DeleteFunc(values, func(value float64) bool { return value < low || value > high })
		switch {
		case len(values) <= most:
			return values
		case len(multiples) > 1:
			multiples = multiples[:1]
		default:
			stride++
		}
	}
}

// evenTicks returns multiples of 1, 2 or 5 times a power of ten.
func evenTicks(low, high float64, most int) (values []float64) {
	least := (high - low) / float64(most-1)
	power := math.Pow(10, math.Floor(math.Log10(least)))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	step := steps[slices.IndexFunc(steps, func(step float64) bool { return step >= 0.999*least })]
	for i := math.Ceil(low / step); i*step <= high; i++ {
		values = append(values, i*step)
	}
	return values
}
