package policy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// COSHH (Rasooli and Down) has a linear program suggest task types to each machine type. Any flow that keeps
// machines busy on the program's pairs is as good as its own, so the shares need not be enforced. Among the
// suggestions, jobs go in the order of [Fair], and lone tasks by age unless users have pools.
//
// The program starts from Options.Mix, if there is one, and is solved again whenever the tasks that wait or came
// lately are clearly not in the mix that it was solved for.
//
// Departures: the classes are the task types and not k-means clusters, and no data is moved.
func COSHH(c *cluster.Cluster) *Scheduler {
	p, spec := FCFS(c), c.Spec()
	if c.Has(cluster.Jobs) || c.Options().Pools != nil {
		shareFairly(p)
	}
	types := len(spec.Tasks)
	r := &router{Scheduler: p, past: newHistory(c), planned: make([]float64, types), demand: make([]demand, types)}
	for i := range types {
		r.demand[i].profile = spec.Profile(i, nil)
		r.scores = append(r.scores, make([]float64, len(spec.Machines)))
	}
	if mix := c.Options().Mix; mix != nil {
		r.solve(slices.Clone(mix))
	}
	p.Line = taskType
	p.Suits = func(s *cluster.Stage, kind int) float64 {
		if s.Profile().Shape() != r.demand[taskType(s)].shape { // it may not fit the suggested machines
			return 0
		}
		return r.scores[taskType(s)][kind]
	}
	p.OnArrive = append(p.OnArrive, func(s *cluster.Stage) {
		d, tasks := &r.demand[taskType(s)], float64(s.Waiting())
		d.profile, d.waiting, d.recent = s.Profile(), d.waiting+tasks, d.recent+tasks
		d.tasks, d.work = d.tasks+tasks, d.work+tasks*r.past.guess(s)
		r.tick()
	})
	p.OnStart = append(p.OnStart, func(run *cluster.Run) { r.demand[taskType(run.Stage())].waiting-- })
	p.OnEnd = append(p.OnEnd, r.past.learn, func(*cluster.Run) { r.tick() })
	return p
}

type router struct {
	*Scheduler
	past    *history
	demand  []demand    // by task type
	planned []float64   // the mix of the last solution
	scores  [][]float64 // by task type, then machine type
	events  int
}

type demand struct {
	profile         *cluster.Profile
	shape           uint64  // of the profile at the last solution
	waiting, recent float64 // tasks; the recent ones halve at each check
	tasks, work     float64 // in all
}

// tick checks the mix every so many events: enough to show one, and to make the cost of solving small.
func (r *router) tick() {
	const leastEvents, eventsPerType = 32, 4
	const deviations, leastShift = 5, 0.02
	r.events++
	if r.events < max(leastEvents, eventsPerType*len(r.demand)) {
		return
	}
	total, shifted := 0.0, false
	for _, d := range r.demand {
		total += max(d.waiting, d.recent)
	}
	for i, d := range r.demand {
		expected := total * r.planned[i]
		chance := deviations * math.Sqrt(expected*(1-r.planned[i])+1)
		shifted = shifted || math.Abs(max(d.waiting, d.recent)-expected) > max(chance, leastShift*total)
	}
	if shifted {
		counts := make([]float64, len(r.demand))
		for i, d := range r.demand {
			counts[i] = max(d.waiting, d.recent)
		}
		r.solve(counts)
		r.Stir()
	}
	for i := range r.demand {
		r.demand[i].recent /= 2
	}
	r.events = 0
}

// solve keeps the suggestions that it had if the program has no answer.
func (r *router) solve(counts []float64) {
	const roundoff = 1e-9
	c := r.cluster
	system := eet.System{Matrix: &eet.Matrix{}}
	for kind, m := range c.Spec().Machines {
		system.Fleet = append(system.Fleet, m.Count*c.Spec().Width(kind))
	}
	for i, d := range r.demand {
		work := 1.0
		if d.work > 0 {
			work = d.work / d.tasks
		}
		if d.profile.Rate() == 0 { // stranded tasks would leave no throughput to route
			counts[i] = 0
		}
		row := kinds(c, func(kind int) float64 { return work * d.profile.Seconds(kind) })
		system.Matrix.Seconds = append(system.Matrix.Seconds, row)
	}
	if floats.Sum(counts) == 0 {
		return
	}
	floats.Scale(1/floats.Sum(counts), counts)
	system.Mix, r.planned = counts, counts
	routing, err := system.Route()
	for i := 0; err == nil && i < len(counts); i++ {
		r.demand[i].shape = r.demand[i].profile.Shape()
		r.scores[i] = kinds(c, func(kind int) float64 {
			return allowedIf(counts[i] == 0 || routing.Shares[i][kind] > roundoff)
		})
	}
}
