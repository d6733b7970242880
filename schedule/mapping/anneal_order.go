package mapping

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The annealing's settings. Temperatures are shares of a block's part of the gap, or of a mean task if that is less.
const (
	initialOrderTemp, finalOrderTemp = 0.12, 0.004
	costWeight                       = 1.5
	mostTasksAtOnce                  = 400  // a longer sequence is cut into blocks
	longestUsefulBlock               = 2000 // beyond it steps are so slow that list scheduling gains more
	blockPerMachine                  = 6    // tasks in a block for each machine in use
)

// orderAnnealer anneals a sequence's makespan. A step moves a task to another machine or
// place in the order, or exchanges two tasks. Its threshold is drawn first, so
// that a hopeless step is dropped on the machines' loads alone or part way through its replay.
//
// It sweeps through a long sequence a block of the order at a time. The ends before
// the block and the tails after it stay as they are, so a step replays the block alone.
type orderAnnealer struct {
	*searcher
	sequence
	times     *replay
	position  []int
	allPrices float64 // of all machines together
	spent     int

	from, to int       // the block
	current  float64   // the longest path through it
	critical []int     // its tasks that had no slack at the start of the sweep
	exit     []float64 // by task: its tail through children after the block, or its least tail if that is more
	trial    []float64 // by task: its end in the step being tried
	base     []float64 // by machine: when it is done with the tasks before the block
	load     []float64 // by machine: its tasks in the block, and the longest path from its next one on
	left     []float64 // by machine: scratch space
}

func (s *searcher) newOrderAnnealer() *orderAnnealer {
	supply, tasks, machines := s.newSupply(s.prices), len(s.Tasks), s.machines()
	return &orderAnnealer{
		searcher: s, sequence: s.sequenceOf(s.best), times: s.newReplay(), allPrices: supply[len(supply)-1].rate,
		exit: make([]float64, tasks), trial: make([]float64, tasks),
		base: make([]float64, machines), load: make([]float64, machines), left: make([]float64, machines),
	}
}

// block is how many tasks to anneal at once.
func (s *searcher) block() int {
	if len(s.Tasks) <= mostTasksAtOnce {
		return len(s.Tasks)
	}
	return min(blockPerMachine*(len(s.best.Usage())+4), len(s.Tasks))
}

func (s *orderAnnealer) anneal(heat float64, budget phase) {
	tasks, block := len(s.Tasks), s.block()
	record, shortest := s.clone(), s.makespan
	keepIfShortest := func(makespan float64) {
		if makespan < shortest {
			shortest = makespan
			copy(record.order, s.order)
			copy(record.machine, s.machine)
		}
	}
	scale := heat * min((s.makespan-s.lower)*float64(block), floats.Sum(s.fastest)) / float64(tasks)
	for progress := 0.0; progress < 1 && shortest > s.lower*(1+gapTolerance); progress = budget.progress() {
		temperature := scale * geometric(initialOrderTemp, finalOrderTemp, progress)
		makespan := s.rewind()
		keepIfShortest(makespan)
		effortPerTask := 16 * s.spent / tasks
		// The cuts fall elsewhere in each sweep.
		for length := block - s.random.IntN(min(block, tasks-block+1)); s.to < tasks; length = block {
			s.advance(min(length, tasks-s.to), makespan)
			for enough := s.spent + effortPerTask*(s.to-s.from); s.spent < enough; {
				s.step(s.current + s.threshold(temperature))
				if block == tasks {
					keepIfShortest(s.current)
				}
			}
		}
		budget.spend(s.spent)
	}
	keepIfShortest(s.times.measure(s.sequence))
	s.consider(s.times.schedule(record))
}

// rewind starts a sweep and returns the makespan. It sorts the order by time, so that neighbours in it run together.
func (s *orderAnnealer) rewind() float64 {
	makespan := s.times.measure(s.sequence)
	start, end := s.times.start, s.times.end
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(start[a]+end[a], start[b]+end[b]) })
	s.position, s.from, s.to = positions(s.order), 0, 0
	copy(s.base, s.release)
	clear(s.load)
	for _, t := range slices.Backward(s.order) {
		s.load[s.machine[t]] = s.times.taken[t] + s.times.tail[t]
	}
	s.spent = 2*s.passEffort() + 40*len(s.order) + s.machines()
	return makespan
}

// advance moves on to the next block.
func (s *orderAnnealer) advance(length int, makespan float64) {
	times := s.times
	for _, t := range s.order[s.from:s.to] {
		s.base[s.machine[t]] = times.end[t]
		s.load[s.machine[t]] -= times.taken[t]
	}
	s.from, s.to, s.critical = s.to, s.to+length, s.critical[:0]
	for _, t := range s.order[s.from:s.to] {
		s.load[s.machine[t]], s.exit[t] = times.machineTail[t], s.exitOf(t)
		if times.slack(t, makespan) == 0 {
			s.critical = append(s.critical, t)
		}
	}
	for _, t := range s.order[s.from:s.to] {
		s.load[s.machine[t]] += times.taken[t]
	}
	s.replayFrom(s.from, never)
}

func (s *orderAnnealer) exitOf(t int) float64 {
	exit := s.tails[t]
	if s.to < len(s.order) {
		for _, l := range s.children[t] {
			if s.position[l.task] >= s.to {
				exit = later(exit, s.transfer(l, s.machine[t], s.machine[l.task])+s.times.taken[l.task]+s.times.tail[l.task])
			}
		}
		s.spent += 4 * len(s.children[t])
	}
	return exit
}
