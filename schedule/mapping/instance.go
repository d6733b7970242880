package mapping

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
)

var never = math.Inf(1)

// instance is a checked Problem, laid out for the algorithms. Clusters without machines are left out.
type instance struct {
	*Problem
	graph

	// Task t takes work[t] × rows[row[t]][c] on cluster c. Work is above 0, so that +Inf stays +Inf.
	rows    [][]float64
	row     []int
	work    []float64
	fastest []float64 // each task's least time

	source    []int     // each cluster's index in Problem.Clusters
	first     []int     // each cluster's first machine, then the number of machines
	clusterOf []int     // by machine
	release   []float64 // by machine

	handovers   []handover
	longestWait float64 // until every cluster has a machine
}

func compile(p *Problem) (_ *instance, err error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	in := &instance{Problem: p}
	in.addMachines()
	if err := in.addTasks(); err != nil {
		return nil, err
	}
	in.graph, err = newGraph(p)
	return in, err
}

func (in *instance) addMachines() {
	for at, cluster := range in.Clusters {
		if cluster.Machines == 0 {
			continue
		}
		in.first = append(in.first, len(in.release))
		for k := range cluster.Machines {
			in.clusterOf, in.release = append(in.clusterOf, len(in.source)), append(in.release, cluster.Release(k))
		}
		in.source, in.longestWait = append(in.source, at), max(in.longestWait, cluster.Wait)
	}
	in.first = append(in.first, len(in.release))
	in.handovers = in.listHandovers()
}

func (in *instance) addTasks() error {
	n := len(in.Tasks)
	in.row, in.work, in.fastest = make([]int, n), make([]float64, n), make([]float64, n)
	// Each type has a row for its tasks with work and one for those without. 0 marks a row not yet made.
	rowNumber := make([]int, 2*len(in.Seconds))
	var least []float64
	for t, task := range in.Tasks {
		key := 2 * task.Type
		if task.Work == 0 {
			key++
		}
		if rowNumber[key] == 0 {
			row, err := in.newRow(task)
			if err != nil {
				return err
			}
			in.rows, least = append(in.rows, row), append(least, slices.Min(row))
			rowNumber[key] = len(in.rows)
		}
		in.row[t], in.work[t] = rowNumber[key]-1, cmp.Or(task.Work, 1)
		in.fastest[t] = in.work[t] * least[in.row[t]]
		if in.fastest[t] == never {
			return input.Errorf("task %q cannot run on any of the machines", task.Name)
		}
	}
	return nil
}

func (in *instance) newRow(task Task) ([]float64, error) {
	row := make([]float64, len(in.source))
	for c, at := range in.source {
		cluster := &in.Clusters[at]
		cell := in.Seconds[task.Type][cluster.Type]
		if cluster.Speed != 0 {
			cell /= cluster.Speed
		}
		if cell != never && !isTime(cell) {
			return nil, input.Errorf("the time of task %q on %q is %g: it must be from 0 to %g s",
				task.Name, cluster.Name, cell, MaxSeconds)
		}
		if cell == never || task.Work != 0 {
			row[c] = cell
		}
	}
	return row, nil
}

func (in *instance) clusters() int        { return len(in.source) }
func (in *instance) machines() int        { return len(in.release) }
func (in *instance) machinesIn(c int) int { return in.first[c+1] - in.first[c] }
func (in *instance) independent() bool    { return len(in.Edges) == 0 }

// seconds is the time of task t on cluster c. The conversion forbids a fused
// multiply-add, which would round differently on some processors.
func (in *instance) seconds(t, c int) float64 { return float64(in.work[t] * in.rows[in.row[t]][c]) }

func (in *instance) secondsOn(t, m int) float64 { return in.seconds(t, in.clusterOf[m]) }

// transfer is the time that l takes from one machine to another.
func (in *instance) transfer(l link, from, to int) float64 {
	switch {
	case from == to:
		return 0
	case l.near == l.far || in.clusterOf[from] == in.clusterOf[to]:
		return l.near
	}
	return l.far
}

// meanSeconds is each task's mean time over the machines that can run it.
func (in *instance) meanSeconds() []float64 {
	means := list.Map(in.rows, func(row []float64) float64 {
		sum, machines := 0.0, 0.0
		for c, seconds := range row {
			if n := float64(in.machinesIn(c)); seconds != never {
				sum, machines = sum+n*seconds, machines+n
			}
		}
		return sum / machines
	})
	return tabulate(len(in.Tasks), func(t int) float64 { return in.work[t] * means[in.row[t]] })
}

func (in *instance) rowWork() []float64 {
	total := make([]float64, len(in.rows))
	for t, r := range in.row {
		total[r] += in.work[t]
	}
	return total
}

// reversed is the same workflow run backwards in time, without queue waits.
func (in *instance) reversed() *instance {
	back := *in
	back.parents, back.children = in.children, in.parents
	back.topological = slices.Clone(in.topological)
	slices.Reverse(back.topological)
	back.release, back.longestWait = make([]float64, in.machines()), 0
	back.handovers = back.listHandovers()
	return &back
}

func tabulate[T any](n int, value func(int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func indices(n int) []int { return tabulate(n, func(i int) int { return i }) }

// descending lists the indices of values, largest value first and ties in order.
func descending(values []float64) []int {
	order := indices(len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) })
	return order
}
