package mapping

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Assignment says where and when a task runs, in seconds from the schedule's start.
type Assignment struct {
	Machine    int
	Start, End float64
}

// Schedule holds an assignment for each task, in the order of Problem.Tasks.
type Schedule []Assignment

// Makespan is when the last task ends.
func (s Schedule) Makespan() (makespan float64) {
	for _, a := range s {
		makespan = max(makespan, a.End)
	}
	return makespan
}

// Usage is what a schedule asks of one machine.
type Usage struct {
	Machine, Tasks int
	Busy           float64 // seconds spent on tasks
	From, To       float64 // its first start and last end
}

// Usage lists the machines that have a task, in order.
func (s Schedule) Usage() []Usage {
	var all []Usage
	for _, a := range s {
		for len(all) <= a.Machine {
			all = append(all, Usage{Machine: len(all), From: math.Inf(1)})
		}
		u := &all[a.Machine]
		u.Tasks, u.Busy, u.From, u.To = u.Tasks+1, u.Busy+a.End-a.Start, min(u.From, a.Start), max(u.To, a.End)
	}
	return slices.DeleteFunc(all, func(u Usage) bool { return u.Tasks == 0 })
}

// Reserved is the machine time to book: each machine from its first start to its last end.
func (s Schedule) Reserved() (total float64) {
	for _, u := range s.Usage() {
		total += u.To - u.From
	}
	return total
}

// rounding is the relative error that sums of times are allowed.
const rounding = 1e-9

// Validate reports the first reason why s cannot be carried out. It checks that
// each task has one assignment, on a machine that can run it and that its queue
// has handed over, for the right time, alone, and after its data has arrived.
// It works from the problem as given, and shares no state with the algorithms.
func (p *Problem) Validate(s Schedule) error {
	if err := p.check(); err != nil {
		return err
	}
	if len(s) != len(p.Tasks) {
		return fmt.Errorf("%d assignments for %d tasks", len(s), len(p.Tasks))
	}
	places := p.Places()
	for t, a := range s {
		if a.Machine < 0 || a.Machine >= len(places) {
			return fmt.Errorf("task %q is on machine %d, which does not exist", p.Tasks[t].Name, a.Machine)
		}
		if err := p.validateTask(p.Tasks[t], a, places[a.Machine]); err != nil {
			return err
		}
	}
	for _, edge := range p.Edges {
		from, to := s[edge.From], s[edge.To]
		transfer, far := p.Network.transfer(edge.Bytes)
		if from.Machine == to.Machine {
			transfer = 0
		} else if places[from.Machine].Cluster != places[to.Machine].Cluster {
			transfer = far
		}
		if before(to.Start, from.End+transfer) {
			return fmt.Errorf("task %q starts before the data of %q arrives", p.Tasks[edge.To].Name, p.Tasks[edge.From].Name)
		}
	}
	return validateOverlap(s)
}

// before reports whether time a is earlier than b by more than rounding.
func before(a, b float64) bool { return !(a >= b*(1-rounding)) }

func (p *Problem) validateTask(task Task, a Assignment, place Place) error {
	cluster := p.Clusters[place.Cluster]
	cell := p.Seconds[task.Type][cluster.Type]
	switch end := a.Start + task.Work*cell/cmp.Or(cluster.Speed, 1); {
	case math.IsInf(cell, 1):
		return fmt.Errorf("task %q cannot run on %q", task.Name, cluster.Name)
	case before(a.Start, cluster.Release(place.Index)):
		return fmt.Errorf("task %q starts before machine %d is available", task.Name, a.Machine)
	case before(a.End, end) || before(end, a.End):
		return fmt.Errorf("task %q ends at %g and should end at %g", task.Name, a.End, end)
	}
	return nil
}

func validateOverlap(s Schedule) error {
	sorted := slices.Clone(s)
	slices.SortFunc(sorted, func(a, b Assignment) int {
		return cmp.Or(a.Machine-b.Machine, cmp.Compare(a.Start+a.End, b.Start+b.End))
	})
	for i, a := range sorted[1:] {
		if previous := sorted[i]; previous.Machine == a.Machine && before(a.Start, previous.End) {
			return fmt.Errorf("two tasks overlap on machine %d at %g", a.Machine, a.Start)
		}
	}
	return nil
}
