package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/mapping"
	"github.com/perfkit/perfkit/schedule/mapping/synthetic"
	"github.com/perfkit/perfkit/schedule/mapping/workflow"
	"github.com/perfkit/perfkit/schedule/simulation"
)

func scheduleProblemFlags() []cli.Flag {
	return []cli.Flag{
		unitFlag(),
		textFlag("count", "`COUNTS` of tasks, as in blur=100,fft=40 (default: one of each type)"),
		textFlag("tasks", "schedule `N` tasks in the shares of --mix"),
		mixFlag(),
		fileFlag("workflow", "schedule the WfFormat 1.4 or 1.5 workflow in `FILE`"),
		fleetFlag(),
		textFlag("speeds", "divide the recorded times by `SPEEDS`, as in 1,1,2,4 or 1x32,2x8"),
		fileFlag("clusters", "read the machines from the table in `FILE`"),
		textFlag("wait", "queue `WAITS`, as in gpu=10min, or gpu=10min/4 for 4 machines a wait"),
		textFlag("bandwidth", "`RATE` between machines: 1e8 (bytes), 100MB/s, 1Gbit/s (default: unlimited)"),
		textFlag("cluster-bandwidth", "`RATE` inside a cluster (default: --bandwidth)"),
		textFlag("latency", "add `TIME` to each transfer between clusters"),
		textFlag("synthetic", "draw a matrix of `TASKSxMACHINES`, as in 512x16"),
		&cli.StringFlag{Name: "heterogeneity", Value: "50%,50%", Usage: "its tasks' and machines' `SPREADS`"},
		&cli.StringFlag{Name: "mean", Value: "100s", Usage: "its mean `TIME`"},
		boolFlag("consistent", "make its faster machines faster for every task"),
		fileFlag("save-eet", "write it to `FILE`"),
	}
}

// scheduleMatrix returns nil when the times are a workflow's own. It fills in the noise of each cell.
func scheduleMatrix(f *flagReader, noise *mapping.Noise) (m *eet.Matrix, err error) {
	named := arguments(f.Context)
	switch {
	case len(named) > 0 && (f.IsSet("synthetic") || f.IsSet("speeds")):
		err = input.Errorf("--speeds and --synthetic stand in for a matrix: leave out %s, or use --fleet or --clusters",
			named[0])
	case f.IsSet("synthetic"):
		g := read(f, "synthetic", func(size string) (synthetic.Gamma, error) {
			return synthetic.Parse(size, f.String("heterogeneity"))
		})
		g.Mean, g.Consistent = read(f, "mean", units.ParseSeconds), f.Bool("consistent")
		random := rand.New(rand.NewPCG(f.Uint64("seed"), 1))
		m, err = g.Matrix(random)
		if err == nil && noise != nil && noise.Spread > 0 {
			noise.Spreads, err = g.Spreads(noise.Spread, random)
		}
	case len(named) > 0 || !f.IsSet("workflow") || !f.IsSet("speeds") && !f.IsSet("clusters"):
		var files *perfkit.Files
		files, err = f.open(perfkit.Matrix)
		if err == nil {
			m, err = files.Matrix()
		}
		if err != nil && len(named) == 0 && f.IsSet("workflow") {
			err = input.Errorf("a workflow takes its times from an EET matrix, --speeds or --clusters: %w", err)
		}
	}
	f.refuse(err == nil && m == nil && f.IsSet("stddev"), "--stddev goes with an EET matrix: use --noise")
	if f.err != nil || err != nil || !f.IsSet("stddev") {
		return m, err
	}
	opts := eet.ReadOptions{Unit: read(f, "unit", units.ParseTimeUnit), Guide: guideOf(f.Context)}
	noise.Spreads = read(f, "stddev", func(path string) ([][]float64, error) {
		deviations, err := eet.Read(path, opts)
		if err != nil {
			return nil, err
		}
		return mapping.SpreadsOf(m, deviations)
	})
	return m, nil
}

// scheduleWatts returns nil without --watts or --joules.
func scheduleWatts(f *flagReader, m *eet.Matrix, p *mapping.Problem) [][]float64 {
	f.refuse(m == nil && (f.IsSet("watts") || f.IsSet("joules")), "--watts and --joules go with an EET matrix")
	if f.err != nil {
		return nil
	} else if !f.IsSet("joules") {
		return read(f, "watts", func(text string) ([][]float64, error) {
			watts, err := simulation.ParseFigures(text, "machine type", m.MachineTypes, math.NaN())
			return slices.Repeat([][]float64{watts}, len(p.Seconds)), err
		})
	}
	return read(f, "joules", func(path string) ([][]float64, error) {
		joules, err := eet.Read(path, eet.ReadOptions{Guide: guideOf(f.Context)})
		if err != nil {
			return nil, err
		}
		return mapping.WattsOf(m, joules)
	})
}

func scheduleClusters(f *flagReader, m *eet.Matrix) ([]mapping.Cluster, error) {
	switch {
	case f.IsSet("speeds"):
		return read(f, "speeds", workflow.ParseSpeeds), nil
	case f.IsSet("clusters"):
		clusters, unread, err := workflow.ReadClusters(f.String("clusters"), guideOf(f.Context), m)
		for _, title := range unread {
			warn(f.Context, "%s: the column %q is not used; those that count are cluster, machines, machine_type, "+
				"speed, wait and grant", f.String("clusters"), title)
		}
		return clusters, err
	}
	fleet, err := fleetOf(f.Context, m)
	if err != nil {
		return nil, err
	}
	return mapping.Fleet(m.MachineTypes, fleet), nil
}

func scheduleProblem(f *flagReader, m *eet.Matrix) (*mapping.Problem, error) {
	clusters, err := scheduleClusters(f, m)
	if err != nil {
		return nil, err
	}
	read(f, "wait", func(text string) (bool, error) { return true, workflow.SetWaits(clusters, text) })
	if f.IsSet("workflow") {
		w, err := workflow.ReadFile(f.String("workflow"))
		if err != nil {
			return nil, err
		}
		if !f.IsSet("bandwidth") && slices.ContainsFunc(w.Edges, func(e mapping.Edge) bool { return e.Bytes > 0 }) {
			note(f.Context, "Files move between machines in no time; give --bandwidth to count that.")
		}
		return w.Problem(m, clusters, mapping.Network{
			Bandwidth: read(f, "bandwidth", units.ParseBandwidth), Latency: read(f, "latency", units.ParseSeconds),
			ClusterBandwidth: read(f, "cluster-bandwidth", units.ParseBandwidth),
		})
	}
	counts := slices.Repeat([]int{1}, len(m.TaskTypes))
	if f.IsSet("count") {
		counts = read(f, "count", func(text string) ([]int, error) { return mapping.ParseCounts(text, m.TaskTypes) })
	} else if f.IsSet("tasks") {
		mix, err := mixOf(f.Context, m)
		if err != nil {
			return nil, err
		}
		counts = mix.Apportion(read(f, "tasks", mapping.ParseCount))
	}
	tasks, err := mapping.Bag(m.TaskTypes, counts)
	return &mapping.Problem{Seconds: m.Seconds, Tasks: tasks, Clusters: clusters}, err
}
