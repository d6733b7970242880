package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/segment"
)

func latencyFlags() []cli.Flag {
	return inCategory("For a latency objective", append(trafficFlags(),
		textFlag("objective", "answer within `TIME` of a request's arrival (default: the spec's)"),
		percentileFlag(), mostInFlightFlag("best"),
		textFlag("function", "count only the requests to the function `NAME`"),
		textFlag("noise", "run times' `SPREAD`: 0, 20%, exponential, or model (the default)"),
		extrapolateFlag(), seedFlag(),
	))
}

func extrapolateFlag() cli.Flag {
	return boolFlag("extrapolate", "on a fleet, trust the models outside the inputs that were measured")
}

// latencyOptions reads the flags that fleet and simulate share.
func latencyOptions(f *flagReader) perfkit.FleetOptions {
	opts := perfkit.FleetOptions{Traffic: trafficOf(f)}
	opts.Traffic.Function, opts.Seed, opts.Extrapolate = f.String("function"), f.Uint64("seed"), f.Bool("extrapolate")
	if f.IsSet("noise") {
		opts.Noise = new(read(f, "noise", noise.Parse))
	}
	return opts
}

// fleetForLatency is fleet with an objective or a trace.
func fleetForLatency(f *flagReader, goal sizing.Options) error {
	c, opts := f.Context, latencyOptions(f)
	for _, name := range []string{"throughput", "makespan", "tasks", "budget", "points"} {
		f.refuse(c.IsSet(name), "--%s does not go with a latency objective, whose traffic is a --trace or a --rate", name)
	}
	f.refuse(c.IsSet("mix") && c.IsSet("trace"), "--mix describes made-up tasks, and --trace reads real ones: drop one")
	opts.ObjectiveSeconds = read(f, "objective", units.ParsePositiveSeconds)
	opts.Percentile = read(f, "percentile", segment.ParsePercentile)
	opts.Headroom, opts.Routing, opts.Frontier, opts.Time = goal.Headroom, goal.Routing, goal.Frontier, goal.Time
	opts.Concurrency = mostInFlight(f)
	files, err := f.open(perfkit.Matrix)
	if err != nil {
		return err
	}
	if c.IsSet("mix") || c.IsSet("calibrate") || files.TimesByMatrix(opts.Traffic.Trace) {
		if err := timesOfMatrix(f, files, &opts); err != nil {
			return err
		}
	}
	result, err := files.CheapestFleet(c.Context, opts)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	warnOfAll(c, result.Warnings)
	result.Reason = withFlags(result.Reason)
	return answer(printResult(c, result, func(w io.Writer) error { return text.LatencyFleet(flagWriter{w}, result) }),
		result.Fleet != nil)
}

func timesOfMatrix(f *flagReader, files *perfkit.Files, opts *perfkit.FleetOptions) (err error) {
	opts.Matrix, err = files.MatrixToSize()
	if err != nil {
		return err
	}
	opts.Mix = opts.Matrix.DefaultMix()
	if !f.IsSet("trace") {
		opts.Mix, err = mixOf(f.Context, opts.Matrix)
		if err != nil {
			return err
		}
	}
	calibration, err := calibrationOf(f.Context, opts.Matrix, opts.Mix)
	if calibration != nil {
		opts.OverheadSeconds = calibration.OverheadSeconds
	}
	return err
}

// replayOnModels is simulate with a fleet, models, and a trace that has sizes or parameters.
func replayOnModels(f *flagReader, files *perfkit.Files) error {
	c, opts := f.Context, latencyOptions(f)
	for _, flag := range fleetSimulationFlags() {
		name := flag.Names()[0]
		oneQueue := name == "fleet" || name == "deadline" || name == "policy" && c.String(name) == "fcfs"
		f.refuse(c.IsSet(name) && !oneQueue, "--%s needs task types, and this trace is timed by the models: "+
			"give it a column task_type, and a matrix", name)
	}
	opts.ObjectiveSeconds = read(f, "deadline", units.ParsePositiveSeconds)
	if f.err != nil {
		return f.err
	}
	result, err := files.Replay(c.String("fleet"), opts)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	warnOfAll(c, result.Warnings)
	return printResult(c, result, func(w io.Writer) error { return text.Replay(flagWriter{w}, result) })
}
