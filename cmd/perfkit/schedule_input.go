package main

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/mapping"
	"github.com/perfkit/perfkit/schedule/mapping/synthetic"
	"github.com/perfkit/perfkit/schedule/mapping/workflow"
)

func scheduleProblemFlags() []cli.Flag {
	return []cli.Flag{
		unitFlag(),
		&cli.StringFlag{Name: "count", Usage: "`COUNTS` of tasks, as in blur=100,fft=40 (default: one of each type)"},
		&cli.StringFlag{Name: "tasks", Usage: "schedule `N` tasks in the shares of --mix"},
		mixFlag(),
		&cli.StringFlag{Name: "workflow", Usage: "schedule the WfFormat 1.4 or 1.5 workflow in `FILE`", TakesFile: true},
		fleetFlag(),
		&cli.StringFlag{Name: "speeds", Usage: "divide the recorded times by `SPEEDS`, as in 1,1,2,4 or 1x32,2x8"},
		&cli.StringFlag{Name: "clusters", Usage: "read the machines from the table in `FILE`", TakesFile: true},
		&cli.StringFlag{Name: "wait", Usage: "queue `WAITS`, as in gpu=10min, or gpu=10min/4 for 4 machines a wait"},
		&cli.StringFlag{Name: "bandwidth", Usage: "`RATE` between machines: 1e8 (bytes), 100MB/s, 1Gbit/s (default: unlimited)"},
		&cli.StringFlag{Name: "cluster-bandwidth", Usage: "`RATE` inside a cluster (default: --bandwidth)"},
		&cli.StringFlag{Name: "latency", Usage: "add `TIME` to each transfer between clusters"},
		&cli.StringFlag{Name: "synthetic", Usage: "draw a matrix of `TASKSxMACHINES`, as in 512x16"},
		&cli.StringFlag{Name: "heterogeneity", Value: "50%,50%", Usage: "its tasks' and machines' `SPREADS`"},
		&cli.StringFlag{Name: "mean", Value: "100s", Usage: "its mean `TIME`"},
		&cli.BoolFlag{Name: "consistent", Usage: "make its faster machines faster for every task", DisableDefaultText: true},
		&cli.StringFlag{Name: "save-eet", Usage: "write it to `FILE`", TakesFile: true},
	}
}

// scheduleJob is a problem and what it was made from.
type scheduleJob struct {
	*mapping.Problem
	matrix *eet.Matrix      // nil when the times are a workflow's own
	gamma  *synthetic.Gamma // how the matrix was drawn, if it was
	random *rand.Rand       // what drew it
	kinds  []string         // each task's type or program
}

func readScheduleJob(c *cli.Context) (*scheduleJob, error) {
	job := &scheduleJob{}
	if err := job.readMatrix(c); err != nil {
		return nil, err
	}
	clusters, err := job.readClusters(c)
	if err != nil {
		return nil, err
	}
	if _, err := parsed(c, "wait", func(text string) (bool, error) { return true, setWaits(text, clusters) }); err != nil {
		return nil, err
	}
	if c.IsSet("workflow") {
		return job, job.readWorkflow(c, clusters)
	}
	return job, job.countTasks(c, clusters)
}

func (j *scheduleJob) readMatrix(c *cli.Context) error {
	path, err := oneArgument(c, "")
	switch {
	case err != nil:
	case path != "" && (c.IsSet("synthetic") || c.IsSet("speeds")):
		err = input.Errorf("--speeds and --synthetic stand in for a matrix: leave out %s, or use --fleet or --clusters", path)
	case c.IsSet("synthetic"):
		err = j.drawMatrix(c)
	case path != "" || !c.IsSet("workflow") || !c.IsSet("speeds") && !c.IsSet("clusters"):
		if j.matrix, err = readMatrix(c, cmp.Or(path, eetFile)); err != nil && path == "" && c.IsSet("workflow") {
			err = input.Errorf("a workflow takes its times from an EET matrix, --speeds or --clusters: %w", err)
		}
	}
	return err
}

func (j *scheduleJob) drawMatrix(c *cli.Context) error {
	rows, columns, _ := strings.Cut(c.String("synthetic"), "x")
	tasks, tasksErr := strconv.Atoi(rows)
	machines, machinesErr := strconv.Atoi(columns)
	if tasksErr != nil || machinesErr != nil {
		return input.Errorf("--synthetic: %q is not a number of tasks and of machines, as in 512x16", c.String("synthetic"))
	}
	ofTasks, ofMachines, both := strings.Cut(c.String("heterogeneity"), ",")
	if !both {
		ofMachines = ofTasks
	}
	taskSpread, tasksErr := units.ParseFraction(ofTasks)
	machineSpread, machinesErr := units.ParseFraction(ofMachines)
	if err := cmp.Or(tasksErr, machinesErr); err != nil {
		return input.Errorf("--heterogeneity: %w", err)
	}
	mean, err := parsed(c, "mean", units.ParseSeconds)
	if err != nil {
		return err
	}
	j.gamma = &synthetic.Gamma{
		Rows: tasks, Columns: machines, Mean: mean,
		TaskHeterogeneity: taskSpread, MachineHeterogeneity: machineSpread, Consistent: c.Bool("consistent"),
	}
	j.random = rand.New(rand.NewPCG(c.Uint64("seed"), 1))
	j.matrix, err = j.gamma.Matrix(j.random)
	return err
}

func (j *scheduleJob) readClusters(c *cli.Context) ([]mapping.Cluster, error) {
	switch {
	case c.IsSet("speeds"):
		return parsed(c, "speeds", workflow.ParseSpeeds)
	case c.IsSet("clusters"):
		clusters, unread, err := workflow.ReadClustersWith(c.String("clusters"), guideOf(c), j.matrix)
		for _, title := range unread {
			warn(c, "%s: the column %q is not used; those that count are cluster, machines, machine_type, speed, wait and grant", c.String("clusters"), title)
		}
		return clusters, err
	}
	fleet, err := fleetOf(c, j.matrix)
	if err != nil {
		return nil, err
	}
	return mapping.Fleet(j.matrix.MachineTypes, fleet), nil
}

func setWaits(text string, clusters []mapping.Cluster) error {
	names := make([]string, len(clusters))
	for at, cluster := range clusters {
		names[at] = cluster.Name
	}
	if len(names) == 0 {
		return input.Errorf("there are no clusters")
	}
	return eet.ParsePairs(text, "cluster", names, func(at int, value string) (err error) {
		wait, grant, inGrants := strings.Cut(value, "/")
		if clusters[at].Grant, err = strconv.Atoi(grant); inGrants && (err != nil || clusters[at].Grant < 1) {
			return input.Errorf("%q is not a number of machines", grant)
		}
		clusters[at].Wait, err = units.ParseSeconds(wait)
		return err
	})
}

func (j *scheduleJob) readWorkflow(c *cli.Context, clusters []mapping.Cluster) error {
	w, err := workflow.ReadFile(c.String("workflow"))
	if err != nil {
		return err
	}
	if j.matrix == nil {
		j.Problem, err = w.AtSpeeds(clusters)
	} else {
		j.Problem, err = w.WithMatrix(j.matrix, clusters)
	}
	if err != nil {
		return err
	}
	for _, task := range w.Tasks {
		j.kinds = append(j.kinds, task.Program)
	}
	bandwidth, bandwidthErr := parsed(c, "bandwidth", units.ParseBandwidth)
	inCluster, inClusterErr := parsed(c, "cluster-bandwidth", units.ParseBandwidth)
	latency, latencyErr := parsed(c, "latency", units.ParseSeconds)
	j.Network = mapping.Network{Bandwidth: bandwidth, ClusterBandwidth: inCluster, Latency: latency}
	if !c.IsSet("bandwidth") && slices.ContainsFunc(w.Edges, func(e mapping.Edge) bool { return e.Bytes > 0 }) {
		note(c, "Files move between machines in no time; give --bandwidth to count that.")
	}
	return cmp.Or(bandwidthErr, inClusterErr, latencyErr)
}

func (j *scheduleJob) countTasks(c *cli.Context, clusters []mapping.Cluster) error {
	counts, err := taskCounts(c, j.matrix)
	if err != nil {
		return err
	}
	j.Problem = &mapping.Problem{Seconds: j.matrix.Seconds, Clusters: clusters}
	j.Tasks, err = mapping.Bag(j.matrix.TaskTypes, counts)
	for _, task := range j.Tasks {
		j.kinds = append(j.kinds, j.matrix.TaskTypes[task.Type])
	}
	return err
}

func taskCounts(c *cli.Context, m *eet.Matrix) ([]int, error) {
	switch {
	case c.IsSet("tasks"):
		total, err := parsed(c, "tasks", parseTaskCount)
		mix, mixErr := mixOf(c, m)
		return mix.Apportion(total), cmp.Or(err, mixErr)
	case c.IsSet("count"):
		return parsed(c, "count", func(text string) ([]int, error) {
			counts := make([]int, len(m.TaskTypes))
			return counts, eet.ParsePairs(text, "task type", m.TaskTypes, func(at int, value string) (err error) {
				counts[at], err = parseTaskCount(value)
				return err
			})
		})
	}
	return slices.Repeat([]int{1}, len(m.TaskTypes)), nil
}

func parseTaskCount(text string) (int, error) {
	count, err := units.ParseSize(text)
	if text != "0" && (err != nil || count > mapping.MaxTasks) {
		return 0, input.Errorf("%q is not a number of tasks up to %d", text, mapping.MaxTasks)
	}
	return int(count), nil
}

// noise reads --noise or --stddev. It returns nil if neither is set.
func (j *scheduleJob) noise(c *cli.Context) (*mapping.Noise, error) {
	if !c.IsSet("noise") && !c.IsSet("stddev") {
		return nil, nil
	}
	spread, err := parsed(c, "noise", units.ParseFraction)
	noise := &mapping.Noise{Spread: spread, Samples: c.Int("samples")}
	switch {
	case err != nil:
	case c.IsSet("stddev"):
		noise.Spreads, err = j.readSpreads(c)
	case j.gamma != nil && spread > 0:
		noise.Spreads, err = j.gamma.Spreads(spread, j.random)
	}
	return noise, err
}

func (j *scheduleJob) readSpreads(c *cli.Context) ([][]float64, error) {
	if j.matrix == nil {
		return nil, input.Errorf("--stddev goes with an EET matrix: use --noise")
	}
	deviations, err := readMatrix(c, c.String("stddev"))
	if err != nil {
		return nil, err
	}
	spreads, err := mapping.SpreadsOf(j.matrix, deviations)
	if err != nil {
		return nil, input.At(c.String("stddev"), 0, "%w", err)
	}
	return spreads, nil
}
