package main

import (
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/schedule/traffic"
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

// trafficFlags are those of the commands that choose something for traffic.
func trafficFlags() []cli.Flag {
	return []cli.Flag{
		fileFlag("trace", "the requests are the rows of `FILE`, each with its arrival time"), speedFlag(),
		textFlag("rate", "requests come at random at `RATE`, as in 150/s"),
		fileFlag("workload", "with --rate, their sizes or parameters are those in `FILE`"),
	}
}

func trafficOf(f *flagReader) perfkit.TrafficOptions {
	return perfkit.TrafficOptions{
		Trace: traffic.Trace(traceOf(f)), Rate: read(f, "rate", aboveZero(units.ParseRate)),
		Workload: f.String("workload"), Seed: f.Uint64("seed"),
	}
}

func inCategory(category string, flags []cli.Flag) []cli.Flag {
	for _, flag := range flags {
		switch flag := flag.(type) {
		case *cli.StringFlag:
			flag.Category = category
		case *cli.BoolFlag:
			flag.Category = category
		case *cli.Uint64Flag:
			flag.Category = category
		}
	}
	return flags
}

func coldStartFlag() cli.Flag {
	return textFlag("cold-start", "an instance takes `TIME` to start, as in 5s or cpu=1s,gpu=20s (default: as measured)")
}
