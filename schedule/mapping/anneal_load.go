package mapping

import "slices"

// The search for independent tasks: round the relaxation, then anneal.

// The annealing's settings. Those of cost are in units of what the gap to the bound costs on a mean machine.
const (
	initialLoadTemp, finalLoadTemp = 0.06, 0.01
	initialPenalty, finalPenalty   = 0.06, 0.4
	maxReducedCost                 = 2   // above the task's cheapest cluster
	lateShare                      = 0.2 // of the gap: a machine that ends within it of the makespan is late
	nearGoal                       = 0.8 // of the way from the bound to the best makespan
	boostGain, boostDecay          = 0.1, 0.003
)

func (s *searcher) searchIndependent(budget phase) {
	s.consider(s.rounded(budget))
	s.tryHeuristics(budget)
	budget = s.needed(budget, 2e4)
	// Each round scales its temperature to the gap that the last one left. Most aim at the
	// bound. Where whole tasks keep it out of reach, aiming just below the best does better.
	round := func(share, goal float64) (improved bool) {
		was := s.makespan
		if part := budget.part(share); !s.done() && !part.over() {
			s.newLoadAnnealer(goal).anneal(part)
		}
		return s.makespan < was
	}
	s.prove(budget.part(0.01))
	round(0.02, 0)
	round(0.05, 0)
	s.prove(budget.part(0.2))
	round(0.15, 0)
	if round(0.1, nearGoal) {
		round(0.2, nearGoal)
	}
	round(0.9, 0)
	round(1, nearGoal)
}

// rounded gives each task, costliest first, to the cluster that is furthest behind its shares in the relaxation.
func (s *searcher) rounded(budget phase) Schedule {
	b, owed := s.newPartial(), make([]float64, s.clusters())
	for _, t := range descending(s.cost) {
		best, bestDeficit := -1, -never
		for _, part := range s.shares[s.row[t]] {
			seconds := s.seconds(t, part.cluster)
			owed[part.cluster] += part.fraction * seconds
			if deficit := owed[part.cluster] / seconds; best < 0 || deficit > bestDeficit {
				best, bestDeficit = part.cluster, deficit
			}
		}
		owed[best] -= s.seconds(t, best)
		b.place(t, b.chooseIn(best, t, &noData, earliestEnd).Assignment)
	}
	budget.spend(b.effort())
	return b.schedule
}

// loadAnnealer anneals which machine has which task. Its energy is Σ price·busy + penalty·max(busy − room, 0)² over the
// machines, in the manner of an augmented Lagrangian. The relaxation's dual prices keep each task where it is
// cheap, which comparing finishing times alone would not, and they rule out most cells in advance.
type loadAnnealer struct {
	*searcher
	bins    []bin      // by machine
	machine []int      // by task
	slot    []int      // each task's index in its bin
	taken   []float64  // each task's time where it is
	options [][]option // by row: the clusters worth trying
	movable []int      // the tasks that have more than one machine to try
	late    []int      // the machines that ended last, when last looked at

	gap, goal, meanPrice float64
}

type option struct {
	cluster int
	seconds float64 // of one unit of work
}

type bin struct {
	tasks                 []int
	busy, room, energy    float64 // room is the time from its release to the goal
	price, penalty, boost float64
}

func (b *bin) energyAt(busy float64) float64 {
	over := later(busy-b.room, 0)
	return b.price*busy + b.penalty*over*over
}

func (s *searcher) newLoadAnnealer(goal float64) *loadAnnealer {
	b := &loadAnnealer{searcher: s, bins: make([]bin, s.machines()), slot: make([]int, len(s.Tasks))}
	b.gap, b.goal = s.makespan-s.lower, goal
	for m := range b.bins {
		b.bins[m] = bin{room: max(s.lower+goal*b.gap-s.release[m], 0), price: s.prices[s.clusterOf[m]], boost: 1}
		b.meanPrice += b.bins[m].price / float64(s.machines())
	}
	b.machine, b.taken = make([]int, len(s.Tasks)), make([]float64, len(s.Tasks))
	for t, a := range s.best {
		b.add(t, a.Machine)
	}
	b.findOptions()
	return b
}

// findOptions keeps the clusters on which a task costs little more than on its cheapest.
func (b *loadAnnealer) findOptions() {
	tasksOf := make([]float64, len(b.rows))
	for _, r := range b.row {
		tasksOf[r]++
	}
	b.options = make([][]option, len(b.rows))
	for r, row := range b.rows {
		cutoff := cheapest(row, b.prices) + maxReducedCost*b.gap*b.meanPrice*tasksOf[r]/b.weight[r]
		for c, seconds := range row {
			if seconds*b.prices[c] <= cutoff {
				b.options[r] = append(b.options[r], option{c, seconds})
			}
		}
	}
	for t, r := range b.row {
		only := b.options[r][0].cluster
		if len(b.options[r]) > 1 || b.machinesIn(only) > 1 || b.clusterOf[b.machine[t]] != only {
			b.movable = append(b.movable, t)
		}
	}
}

func (b *loadAnnealer) add(t, m int) {
	bin := &b.bins[m]
	b.machine[t], b.slot[t], b.taken[t] = m, len(bin.tasks), b.secondsOn(t, m)
	bin.tasks, bin.busy = append(bin.tasks, t), bin.busy+b.taken[t]
	bin.energy = bin.energyAt(bin.busy)
}

func (b *loadAnnealer) move(t, to int) {
	from := b.machine[t]
	bin := &b.bins[from]
	last := bin.tasks[len(bin.tasks)-1]
	bin.tasks[b.slot[t]], b.slot[last] = last, b.slot[t]
	bin.tasks, bin.busy = bin.tasks[:len(bin.tasks)-1], bin.busy-b.taken[t]
	bin.energy = bin.energyAt(bin.busy)
	b.add(t, to)
}

func (b *loadAnnealer) end(m int) float64 {
	if len(b.bins[m].tasks) == 0 {
		return 0
	}
	return b.release[m] + b.bins[m].busy
}

func (b *loadAnnealer) anneal(budget phase) {
	budget.spend(4*len(b.rows)*b.clusters() + 100*len(b.Tasks) + 30*b.machines())
	if len(b.movable) == 0 {
		return
	}
	steps := 64 + 2*b.machines() + len(b.Tasks)/16
	// A step reads memory at random, which takes longer once the problem outgrows the caches.
	stepEffort := 40 + min((len(b.rows)*b.clusters()+8*len(b.Tasks))>>13, 110)
	record, shortest := slices.Clone(b.machine), b.makespan
	for progress := 0.0; progress < 1 && shortest > b.lower*(1+gapTolerance); progress = budget.progress() {
		temperature := b.gap * b.meanPrice * geometric(initialLoadTemp, finalLoadTemp, progress)
		b.setPenalties(geometric(initialPenalty, finalPenalty, progress))
		for range 16 {
			if makespan := b.findLate(); makespan < shortest {
				shortest = makespan
				copy(record, b.machine)
			}
			for range steps {
				b.step(temperature)
			}
			budget.spend(steps * stepEffort)
			if steps > 4096 {
				break
			}
		}
	}
	b.consider(b.newReplay().schedule(sequence{b.topological, record}))
}

// setPenalties sets how much an overrun weighs. A machine that keeps ending last gains
// weight, which pushes the search out of a local minimum.
func (b *loadAnnealer) setPenalties(strength float64) {
	for _, m := range b.late {
		b.bins[m].boost *= 1 + boostGain
	}
	mean := 0.0
	for m := range b.bins {
		mean += b.bins[m].boost / float64(len(b.bins))
	}
	for m := range b.bins {
		bin := &b.bins[m]
		bin.boost = bin.boost/mean*(1-boostDecay) + boostDecay
		// A machine that the relaxation has to spare has no price, and must still end in time.
		bin.penalty = strength * bin.boost * max(bin.price, b.meanPrice/10) / (b.gap * (1 - b.goal) * (1 - b.goal))
		bin.energy = bin.energyAt(bin.busy)
	}
}

// findLate lists the machines that end in the last part of the gap, and returns the makespan.
func (b *loadAnnealer) findLate() (makespan float64) {
	for m := range b.bins {
		makespan = later(makespan, b.end(m))
	}
	b.late = b.late[:0]
	for m := range b.bins {
		if b.end(m) >= makespan-lateShare*max(makespan-b.lower, 0) {
			b.late = append(b.late, m)
		}
	}
	return makespan
}

// step tries to move a task to another machine, alone or in exchange for one of that machine's.
func (b *loadAnnealer) step(temperature float64) {
	d := randomBits(b.random.Uint64())
	t := b.movable[d.intN(len(b.movable))]
	if d.intN(8) == 0 {
		if tasks := b.bins[b.late[d.intN(len(b.late))]].tasks; len(tasks) > 0 {
			t = tasks[d.intN(len(tasks))]
		}
	}
	options := b.options[b.row[t]]
	pick, from := options[d.intN(len(options))], b.machine[t]
	to := b.first[pick.cluster] + d.intN(b.machinesIn(pick.cluster))
	if to == from {
		return
	}
	source, target := &b.bins[from], &b.bins[to]
	sourceBusy, targetBusy := source.busy-b.taken[t], target.busy+b.work[t]*pick.seconds
	before := source.energy + target.energy
	other, rise := -1, source.energyAt(sourceBusy)+target.energyAt(targetBusy)-before
	if len(target.tasks) > 0 {
		u := target.tasks[d.intN(len(target.tasks))]
		if r := source.energyAt(sourceBusy+b.secondsOn(u, from)) + target.energyAt(targetBusy-b.taken[u]) - before; r < rise {
			other, rise = u, r
		}
	}
	// A threshold above 12 temperatures is too rare to draw for.
	if rise < 0 || rise < 12*temperature && rise < b.threshold(temperature) {
		b.move(t, to)
		if other >= 0 {
			b.move(other, from)
		}
	}
}
