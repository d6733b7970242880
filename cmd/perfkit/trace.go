package main

import (
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/simulation"
)

func speedFlag() cli.Flag {
	return textFlag("speed", "play the trace `N` times as fast, as in 2 or 0.5")
}

// traceOf reads --trace, --speed, --unit and --column.
func traceOf(f *flagReader) simulation.Trace {
	f.refuse(f.IsSet("speed") && !f.IsSet("trace"), "--speed is for a --trace: made-up traffic has a --rate")
	return simulation.Trace{
		Path: f.String("trace"), Unit: read(f, "unit", units.ParseTimeUnit), Speed: read(f, "speed", parseSpeed),
		Guide: guideOf(f.Context),
	}
}

func parseSpeed(text string) (float64, error) {
	speed, err := strconv.ParseFloat(strings.TrimRight(text, "x×"), 64)
	if err != nil || !(speed > 0) || math.IsInf(speed, 0) {
		return 0, input.Errorf("%q is not a number above 0, such as 2 or 0.5", text)
	}
	return speed, nil
}
