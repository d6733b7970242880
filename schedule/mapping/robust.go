package mapping

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	populationSize = 24
	crossoverRate  = 0.3
	mutateAgain    = 0.3
	stages         = 8
)

// geneticSearch is a steady-state genetic algorithm for the most slack among sequences that end by a limit,
// after Shi, Jeannot and Dongarra, "Robust task scheduling in non-deterministic heterogeneous computing systems"
// (2006). Here a task's slack s counts as s / (s + scale), weighted by its standard deviation.
type geneticSearch struct {
	sampler
	random *rand.Rand
	limit  float64
	scale  float64 // slack well beyond this buys nothing more
}

type individual struct {
	sequence
	fitness float64 // negative for a sequence over the limit
}

// evolve returns a schedule whose makespan is at most 1+room times that of start.
// The first population is start and, if it is within that limit, rival.
//
// Slack only stands in for robustness, so the best sequences at several stages of the
// search are tried with sampled times, and the one with the least delay wins.
func (b *geneticSearch) evolve(start, rival Schedule, room float64, budget phase) Schedule {
	first := b.sequenceOf(start)
	sampleEffort := drawEffort*len(b.Tasks) + b.passEffort()
	samples := min(max(int(budget.effort/10/stages)/sampleEffort, 20), 1000)
	best, bestTrial := first, b.try("", first, samples)
	if bestTrial.Delay == 0 {
		return start
	}
	b.limit, b.scale = start.Makespan()*(1+room), bestTrial.Delay*bestTrial.Planned
	population := tabulate(populationSize, func(int) individual { return b.withFitness(first.clone()) })
	evaluate := func(p sequence) {
		if trial := b.try("", p, samples); trial.Delay < bestTrial.Delay {
			best, bestTrial = p.clone(), trial
		}
	}
	if rival.Makespan() <= b.limit {
		population[0] = b.withFitness(b.sequenceOf(rival))
		evaluate(population[0].sequence)
	}
	byFitness := func(a, b individual) int { return cmp.Compare(a.fitness, b.fitness) }
	child := first.clone()
	budget = b.needed(budget, 2e5)
	for stage := 0; stage < stages && !budget.over(); stage++ {
		part := budget.part(1 / float64(stages-stage))
		part.spend(samples * sampleEffort)
		for !part.over() {
			for range 1 + 1000/len(b.Tasks) {
				child = b.breed(population, child)
				part.spend(3*b.passEffort() + 12*len(b.Tasks) + 200)
			}
		}
		evaluate(slices.MaxFunc(population, byFitness).sequence)
	}
	return b.schedule(best)
}

func (b *geneticSearch) withFitness(p sequence) individual {
	makespan := b.measure(p)
	if makespan > b.limit {
		return individual{p, b.limit/makespan - 1 - math.SmallestNonzeroFloat64}
	}
	return individual{p, b.weightedSlack(p, makespan, func(slack float64) float64 { return slack / (slack + b.scale) })}
}

// breed writes a child of two tournament winners into spare. The child replaces the
// loser of a third tournament unless it is less fit. breed returns the sequence that is left over.
func (b *geneticSearch) breed(population []individual, spare sequence) sequence {
	tournament := func() (winner, loser *individual) {
		winner, loser = &population[b.random.IntN(len(population))], &population[b.random.IntN(len(population))]
		if winner.fitness < loser.fitness {
			return loser, winner
		}
		return winner, loser
	}
	mother, _ := tournament()
	father, _ := tournament()
	cut := len(spare.order)
	if b.random.Float64() < crossoverRate {
		cut = b.random.IntN(cut)
	}
	position := cross(spare, mother.sequence, father.sequence, cut)
	b.mutate(spare, position)
	for b.random.Float64() < mutateAgain {
		b.mutate(spare, position)
	}
	child := b.withFitness(spare)
	if _, loser := tournament(); child.fitness >= loser.fitness {
		spare, *loser = loser.sequence, child
	}
	return spare
}

// cross is one-point order crossover. It gives child the mother's first tasks, and the rest in the father's order
// and on his machines. Both orders are topological, so the child's is too. It returns each task's place in it.
func cross(child, mother, father sequence, cut int) []int {
	position := slices.Repeat([]int{-1}, len(child.order))
	next := 0
	inherit := func(tasks, machine []int) {
		for _, t := range tasks {
			if position[t] < 0 {
				child.order[next], child.machine[t], position[t] = t, machine[t], next
				next++
			}
		}
	}
	inherit(mother.order[:cut], mother.machine)
	inherit(father.order, father.machine)
	return position
}

// mutate moves a task in the order, or to a machine that can run it, or exchanges its machine with another task's.
func (b *geneticSearch) mutate(p sequence, position []int) {
	t, other := b.random.IntN(len(p.order)), b.random.IntN(len(p.order))
	runs := func(t, m int) bool { return b.secondsOn(t, m) != never }
	kind := b.random.IntN(4)
	if kind < 2 {
		first, last := b.window(t, position)
		shift(p.order, position, position[t], first+b.random.IntN(last-first+1))
	}
	if m := b.random.IntN(b.machines()); (kind == 1 || kind == 2) && runs(t, m) {
		p.machine[t] = m
	}
	if kind == 3 && runs(t, p.machine[other]) && runs(other, p.machine[t]) {
		p.machine[t], p.machine[other] = p.machine[other], p.machine[t]
	}
}
