package mapping

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/list"
)

// TradeOff is one way to trade reserved machine time against makespan.
type TradeOff struct {
	Machines int     `json:"machines"` // that have a task
	Makespan float64 `json:"makespan_seconds"`
	Reserved float64 `json:"reserved_seconds"`
	Chosen   bool    `json:"chosen"`
}

// provision schedules on ever larger subsets of the ranked machines, and returns the Pareto front of makespan M and
// reserved time R. For the weight w it chooses the least (1−w)·M/min M + w·R/min R.
func (s solver) provision(in *instance, ranked []int, budget phase) ([]TradeOff, Schedule) {
	type candidate struct {
		TradeOff
		schedule Schedule
	}
	var all []candidate
	sizes := subsetSizes(len(ranked))
	for i, size := range sizes {
		used, err := in.subset(ranked[:size])
		if err != nil {
			continue // too few to run every task type
		}
		schedule := used.toPool(used.startLate(s.runOn(used.instance, budget.part(1/float64(len(sizes)-i)))))
		point := TradeOff{Machines: len(schedule.Usage()), Makespan: schedule.Makespan(), Reserved: schedule.Reserved()}
		all = append(all, candidate{point, schedule})
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.Makespan, b.Makespan), cmp.Compare(a.Reserved, b.Reserved))
	})
	front := all[:1]
	for _, c := range all[1:] {
		if before(c.Reserved, front[len(front)-1].Reserved) {
			front = append(front, c)
		}
	}
	shortest, leanest := front[0].Makespan, front[len(front)-1].Reserved
	// Multiplied through by both, which keeps the order and spares dividing by 0.
	chosen := floats.MinIdx(list.Map(front, func(c candidate) float64 {
		return (1-s.Provision)*c.Makespan*leanest + s.Provision*c.Reserved*shortest
	}))
	front[chosen].Chosen = true
	return list.Map(front, func(c candidate) TradeOff { return c.TradeOff }), front[chosen].schedule
}

// subsetSizes goes from 1 to most in steps of about a third.
func subsetSizes(most int) (sizes []int) {
	for size := 1; size < most; size += max(size/3, 1) {
		sizes = append(sizes, size)
	}
	return append(sizes, most)
}

// startLate moves every task but each machine's last as late as it can go, which shortens the reservations.
func (in *instance) startLate(s Schedule) Schedule {
	late, nextStart := slices.Clone(s), slices.Repeat([]float64{never}, in.machines())
	for _, t := range slices.Backward(in.sequenceOf(s).order) {
		a := &late[t]
		if end := nextStart[a.Machine]; end != never {
			for _, l := range in.children[t] {
				end = min(end, late[l.task].Start-in.transfer(l, a.Machine, late[l.task].Machine))
			}
			if start := end - in.secondsOn(t, a.Machine); start > a.Start {
				a.Start, a.End = start, end
			}
		}
		nextStart[a.Machine] = a.Start
	}
	return late
}
