package mapping

import (
	"slices"
)

// The search for independent tasks: round the relaxation, then anneal.

// The annealing's settings. Those of cost are in units of what the gap to the bound costs on a mean machine.
const (
	hottestBalance, coldestBalance = 0.06, 0.01
	softest, stiffest              = 0.06, 0.4
	dearestOption                  = 2   // above the task's cheapest cluster
	lateShare                      = 0.2 // of the gap: a machine that ends within it of the makespan is late
	nearAim                        = 0.8 // of the way from the bound to the best makespan
	blameGain, blameDecay          = 0.1, 0.003
)

func (s *searcher) searchIndependent(budget phase) {
	s.consider(s.rounded(budget))
	s.tryHeuristics(budget)
	budget = s.needed(budget, 2e4)
	// Each round scales its temperature to the gap that the last one left. Most aim at the
	// bound. Where whole tasks keep it out of reach, aiming just below the best does better.
	round := func(share, aim float64) (improved bool) {
		was := s.makespan
		if part := budget.part(share); !s.done() && !part.over() {
			s.newBalancer(aim).anneal(part)
		}
		return s.makespan < was
	}
	s.prove(budget.part(0.01))
	round(0.02, 0)
	round(0.05, 0)
	s.prove(budget.part(0.2))
	round(0.15, 0)
	if round(0.1, nearAim) {
		round(0.2, nearAim)
	}
	round(0.9, 0)
	round(1, nearAim)
}

// rounded gives each task, dearest first, to the cluster that is furthest behind its shares in the relaxation.
func (s *searcher) rounded(budget phase) Schedule {
	b, owed := s.newBoard(), make([]float64, s.clusters())
	for _, t := range descending(s.cost) {
		best, bestClaim := -1, -never
		for _, part := range s.shares[s.row[t]] {
			seconds := s.seconds(t, part.cluster)
			owed[part.cluster] += part.fraction * seconds
			if claim := owed[part.cluster] / seconds; best < 0 || claim > bestClaim {
				best, bestClaim = part.cluster, claim
			}
		}
		owed[best] -= s.seconds(t, best)
		b.place(t, b.chooseIn(best, t, &noData, earliestEnd).Assignment)
	}
	budget.spend(b.effort())
	return b.schedule
}

// balancer anneals which machine has which task. Its energy is the cost of all
// tasks at the market's prices, plus the square of each machine's overrun past an
// aim. The prices keep each task where it is good value, which comparing
// finishing times alone would not, and they rule out most cells in advance.
type balancer struct {
	*searcher
	bins    []bin      // by machine
	machine []int      // by task
	slot    []int      // each task's index in its bin
	taken   []float64  // each task's time where it is
	options [][]option // by row: the clusters worth trying
	movable []int      // the tasks that have more than one machine to try
	late    []int      // the machines that ended last, when last looked at

	gap, aim, meanPrice float64
}

type option struct {
	cluster int
	seconds float64 // of one unit of work
}

type bin struct {
	tasks                   []int
	busy, room, energy      float64 // room is the time from its release to the aim
	price, stiffness, blame float64
}

func (b *bin) energyAt(busy float64) float64 {
	over := later(busy-b.room, 0)
	return b.price*busy + b.stiffness*over*over
}

func (s *searcher) newBalancer(aim float64) *balancer {
	b := &balancer{searcher: s, bins: make([]bin, s.machines()), slot: make([]int, len(s.Tasks))}
	b.gap, b.aim = s.makespan-s.floor, aim
	for m := range b.bins {
		b.bins[m] = bin{room: max(s.floor+aim*b.gap-s.release[m], 0), price: s.prices[s.clusterOf[m]], blame: 1}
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
func (b *balancer) findOptions() {
	tasksOf := make([]float64, len(b.rows))
	for _, r := range b.row {
		tasksOf[r]++
	}
	b.options = make([][]option, len(b.rows))
	for r, row := range b.rows {
		dearest := cheapest(row, b.prices) + dearestOption*b.gap*b.meanPrice*tasksOf[r]/b.weight[r]
		for c, seconds := range row {
			if seconds*b.prices[c] <= dearest {
				b.options[r] = append(b.options[r], option{c, seconds})
			}
		}
	}
	for t, r := range b.row {
		if only := b.options[r][0].cluster; len(b.options[r]) > 1 || b.machinesIn(only) > 1 || b.clusterOf[b.machine[t]] != only {
			b.movable = append(b.movable, t)
		}
	}
}

func (b *balancer) add(t, m int) {
	bin := &b.bins[m]
	b.machine[t], b.slot[t], b.taken[t] = m, len(bin.tasks), b.secondsOn(t, m)
	bin.tasks, bin.busy = append(bin.tasks, t), bin.busy+b.taken[t]
	bin.energy = bin.energyAt(bin.busy)
}

func (b *balancer) move(t, to int) {
	from := b.machine[t]
	bin := &b.bins[from]
	last := bin.tasks[len(bin.tasks)-1]
	bin.tasks[b.slot[t]], b.slot[last] = last, b.slot[t]
	bin.tasks, bin.busy = bin.tasks[:len(bin.tasks)-1], bin.busy-b.taken[t]
	bin.energy = bin.energyAt(bin.busy)
	b.add(t, to)
}

func (b *balancer) end(m int) float64 {
	if len(b.bins[m].tasks) == 0 {
		return 0
	}
	return b.release[m] + b.bins[m].busy
}

func (b *balancer) anneal(budget phase) {
	budget.spend(4*len(b.rows)*b.clusters() + 100*len(b.Tasks) + 30*b.machines())
	if len(b.movable) == 0 {
		return
	}
	steps := 64 + 2*b.machines() + len(b.Tasks)/16
	// A step reads memory at random, which takes longer once the problem outgrows the caches.
	stepEffort := 40 + min((len(b.rows)*b.clusters()+8*len(b.Tasks))>>13, 110)
	record, shortest := slices.Clone(b.machine), b.makespan
	for progress := 0.0; progress < 1 && shortest > b.floor*(1+closeEnough); progress = budget.progress() {
		temperature := b.gap * b.meanPrice * between(hottestBalance, coldestBalance, progress)
		b.stiffen(between(softest, stiffest, progress))
		for range 16 {
			if makespan := b.findLate(); makespan < shortest {
				shortest = makespan
				copy(record, b.machine)
			}
			for range steps {
				b.step(temperature)
			}
			if budget.spend(steps * stepEffort); steps > 4096 {
				break
			}
		}
	}
	b.consider(b.newReplay().schedule(plan{b.topological, record}))
}

// stiffen sets how much an overrun weighs. A machine that keeps ending last gains
// weight, which pushes the search out of the corner that it is stuck in.
func (b *balancer) stiffen(strength float64) {
	for _, m := range b.late {
		b.bins[m].blame *= 1 + blameGain
	}
	mean := 0.0
	for m := range b.bins {
		mean += b.bins[m].blame / float64(len(b.bins))
	}
	for m := range b.bins {
		bin := &b.bins[m]
		bin.blame = bin.blame/mean*(1-blameDecay) + blameDecay
		// A machine that the relaxation has to spare has no price, and must still end in time.
		bin.stiffness = strength * bin.blame * max(bin.price, b.meanPrice/10) / (b.gap * (1 - b.aim) * (1 - b.aim))
		bin.energy = bin.energyAt(bin.busy)
	}
}

// findLate lists the machines that end in the last part of the gap, and returns the makespan.
func (b *balancer) findLate() float64 {
	makespan := 0.0
	for m := range b.bins {
		makespan = later(makespan, b.end(m))
	}
	b.late = b.late[:0]
	for m := range b.bins {
		if b.end(m) >= makespan-lateShare*max(makespan-b.floor, 0) {
			b.late = append(b.late, m)
		}
	}
	return makespan
}

// step tries to move a task to another machine, alone or in exchange for one of that machine's.
func (b *balancer) step(temperature float64) {
	d := dice(b.random.Uint64())
	t := b.movable[d.roll(len(b.movable))]
	if d.roll(8) == 0 {
		if tasks := b.bins[b.late[d.roll(len(b.late))]].tasks; len(tasks) > 0 {
			t = tasks[d.roll(len(tasks))]
		}
	}
	options := b.options[b.row[t]]
	pick, from := options[d.roll(len(options))], b.machine[t]
	to := b.first[pick.cluster] + d.roll(b.machinesIn(pick.cluster))
	if to == from {
		return
	}
	source, target := &b.bins[from], &b.bins[to]
	sourceBusy, targetBusy := source.busy-b.taken[t], target.busy+b.work[t]*pick.seconds
	before := source.energy + target.energy
	other, rise := -1, source.energyAt(sourceBusy)+target.energyAt(targetBusy)-before
	if len(target.tasks) > 0 {
		u := target.tasks[d.roll(len(target.tasks))]
		if r := source.energyAt(sourceBusy+b.secondsOn(u, from)) + target.energyAt(targetBusy-b.taken[u]) - before; r < rise {
			other, rise = u, r
		}
	}
	// An allowance above 12 temperatures is too rare to draw for.
	if rise < 0 || rise < 12*temperature && rise < b.allowance(temperature) {
		if b.move(t, to); other >= 0 {
			b.move(other, from)
		}
	}
}
