// Package mapping decides ahead of time on which machine, and when, each task runs.
//
// A [Problem] holds tasks, clusters of identical machines, the expected time of
// each task type on each machine type and, for a workflow, the data that tasks
// hand to each other. Independent tasks are a workflow without edges, so every
// [Algorithm] takes either. [Solve] returns a schedule together with a lower
// bound that no schedule can beat, and [Problem.Validate] checks any schedule.
//
// All algorithms extend a partial schedule, which finds the best machine for a
// task by looking at each cluster once, not at each machine. Choosing a subset
// of the pool, provisioning and robustness are [Options] around that core.
//
// Package workflow reads problems from files, and package synthetic makes them up.
package mapping

import (
	"cmp"
	"math"

	"github.com/perfkit/perfkit/input"
)

// Limits on a problem's size.
const (
	MaxTasks    = 1_000_000
	MaxMachines = 1_000_000
	MaxEdges    = 10_000_000
	// MaxPairs limits tasks × clusters, in proportion to which most algorithms take time.
	MaxPairs = 1 << 28
	// MaxSeconds limits every single time, so that sums of them stay finite.
	MaxSeconds = 1e30
)

// Problem is what there is to schedule. Its machines are numbered from 0, cluster by cluster.
type Problem struct {
	// Seconds[i][j] is the time of task type i on machine type j, or +Inf where it cannot run.
	Seconds  [][]float64
	Tasks    []Task
	Clusters []Cluster
	Edges    []Edge
	Network  Network
	// Watts, which may be nil, is shaped like Seconds: the power that a task draws above an idle machine's.
	Watts [][]float64
}

// Task runs on one machine without a break, for Work × Seconds[Type][cluster's Type] / cluster's Speed.
type Task struct {
	Name string
	Kind string  // its task type or program, for charts
	Type int     // its row of Problem.Seconds
	Work float64 // 1 for a task that takes just what its row says
}

// Cluster is a number of identical machines, each of which runs one task at a time.
type Cluster struct {
	Name     string
	Type     int // its column of Problem.Seconds
	Machines int
	Speed    float64 // 0 stands for 1

	// A batch queue hands over Grant more machines after every Wait seconds.
	// With a Grant of 0 all come after the first wait.
	Wait  float64
	Grant int
}

// Release is when the cluster's machine k, counted from 0, can first be used.
func (c Cluster) Release(k int) float64 {
	if c.Grant == 0 {
		return c.Wait
	}
	return c.Wait * float64(1+k/c.Grant)
}

// Edge makes task To wait for task From and for its data.
type Edge struct {
	From, To int
	Bytes    float64
}

// Network prices an edge between two machines. Transfers do not slow each other
// or the tasks, and on one machine they are free. The zero Network makes all free.
type Network struct {
	Bandwidth        float64 // bytes a second; 0 is unlimited
	ClusterBandwidth float64 // the same inside a cluster, at least Bandwidth; 0 stands for Bandwidth
	Latency          float64 // seconds added to every edge between clusters
}

// transfer returns the time to move bytes to another machine of the same cluster, and to another cluster.
func (n Network) transfer(bytes float64) (near, far float64) {
	bandwidth := cmp.Or(n.Bandwidth, math.Inf(1))
	return bytes / cmp.Or(n.ClusterBandwidth, bandwidth), n.Latency + bytes/bandwidth
}

// Machines counts the machines of all clusters.
func (p *Problem) Machines() (total int) {
	for _, cluster := range p.Clusters {
		total += cluster.Machines
	}
	return total
}

// Place locates a machine: its index in Problem.Clusters, and its own index in that cluster.
type Place struct{ Cluster, Index int }

// Places locates every machine.
func (p *Problem) Places() []Place {
	places := make([]Place, 0, p.Machines())
	for c, cluster := range p.Clusters {
		for k := range cluster.Machines {
			places = append(places, Place{c, k})
		}
	}
	return places
}

func isTime(seconds float64) bool { return seconds >= 0 && seconds <= MaxSeconds }

// check refuses what is out of range. Cycles and tasks that run nowhere are found by compile.
func (p *Problem) check() error {
	if len(p.Tasks) == 0 {
		return input.Errorf("there are no tasks to schedule")
	}
	for _, task := range p.Tasks {
		if task.Type < 0 || task.Type >= len(p.Seconds) || !isTime(task.Work) {
			return input.Errorf("task %q needs a row of the matrix and work from 0 to %g", task.Name, MaxSeconds)
		}
	}
	return cmp.Or(p.checkClusters(), p.checkSize(), p.checkEdges(), p.checkWatts())
}

func (p *Problem) checkClusters() error {
	columns := math.MaxInt
	for _, row := range p.Seconds {
		columns = min(columns, len(row))
	}
	for _, c := range p.Clusters {
		switch {
		case c.Type < 0 || c.Type >= columns:
			return input.Errorf("cluster %q has no column in the matrix", c.Name)
		case c.Machines < 0 || c.Machines > MaxMachines:
			return input.Errorf("cluster %q has %d machines: the limit is %d", c.Name, c.Machines, MaxMachines)
		case !isTime(c.Speed) || !isTime(c.Wait) || c.Grant < 0:
			return input.Errorf("cluster %q has a speed, wait or grant that is negative or above %g", c.Name, MaxSeconds)
		}
	}
	return nil
}

func (p *Problem) checkSize() error {
	switch tasks, machines := len(p.Tasks), p.Machines(); {
	case machines == 0:
		return input.Errorf("there are no machines to schedule on")
	case tasks > MaxTasks:
		return input.Errorf("%d tasks are above the limit of %d", tasks, MaxTasks)
	case machines > MaxMachines:
		return input.Errorf("%d machines are above the limit of %d", machines, MaxMachines)
	case len(p.Edges) > MaxEdges:
		return input.Errorf("%d dependencies are above the limit of %d", len(p.Edges), MaxEdges)
	case tasks*len(p.Clusters) > MaxPairs:
		return input.Errorf("%d tasks on %d clusters are above the limit of %d pairs", tasks, len(p.Clusters), MaxPairs)
	}
	return nil
}

func (p *Problem) checkEdges() error {
	if n := p.Network; !(n.Bandwidth >= 0 && n.ClusterBandwidth >= 0 && isTime(n.Latency)) {
		return input.Errorf("a bandwidth or latency is negative")
	} else if n.ClusterBandwidth > 0 && n.ClusterBandwidth < cmp.Or(n.Bandwidth, math.Inf(1)) {
		return input.Errorf("the bandwidth inside a cluster is below that between clusters, which is unlimited unless given")
	}
	for _, edge := range p.Edges {
		if min(edge.From, edge.To) < 0 || max(edge.From, edge.To) >= len(p.Tasks) {
			return input.Errorf("the edge from %d to %d names a task that does not exist", edge.From, edge.To)
		}
		if _, far := p.Network.transfer(edge.Bytes); !(edge.Bytes >= 0) || !isTime(far) {
			return input.Errorf("the %g bytes from task %q to %q cannot be transferred",
				edge.Bytes, p.Tasks[edge.From].Name, p.Tasks[edge.To].Name)
		}
	}
	return nil
}
