package mapping

import "time"

// effortPerSecond turns a time limit into an amount of work. A unit of effort is
// about a nanosecond of a current core, so the work fills half the limit there
// and the same limit gives the same schedule on any machine up to twice as slow.
const effortPerSecond = 0.5e9

// budget is the work that a search may still do. The clock is only a backstop.
type budget struct {
	effort, spent float64
	start         time.Time
	limit         time.Duration
	repeatable    bool
	cutByClock    bool // set once the clock has had a say
}

func newBudget(limit time.Duration, repeatable bool) *budget {
	return &budget{effort: limit.Seconds() * effortPerSecond, start: time.Now(), limit: limit, repeatable: repeatable}
}

func (b *budget) spend(effort int) { b.spent += float64(effort) }

// progress goes from 0 to 1. In the second half of the time limit the clock
// pushes it on if the work is behind, so that a late search still cools down.
func (b *budget) progress() float64 {
	if b.spent >= b.effort || b.repeatable {
		return min(b.spent/b.effort, 1)
	}
	byWork, byClock := b.spent/b.effort, 2*time.Since(b.start).Seconds()/b.limit.Seconds()-1
	if byClock > byWork {
		b.cutByClock = true
	}
	return min(max(byWork, byClock), 1)
}

// phase is a part of a budget that has a progress of its own.
type phase struct {
	*budget
	from, to float64
}

func (b *budget) whole() phase { return phase{b, 0, 1} }

// part is the next share of what is left of p.
func (p phase) part(share float64) phase {
	from := p.budget.progress()
	return phase{p.budget, from, from + share*(p.to-from)}
}

// left is the effort that remains.
func (p phase) left() float64 { return max(p.to-p.budget.progress(), 0) * p.effort }

func (p phase) progress() float64 {
	if now := p.budget.progress(); now < p.to {
		return (now - p.from) / (p.to - p.from)
	}
	return 1
}

func (p phase) over() bool { return p.progress() >= 1 }

// needed cuts a phase short for a small problem, which has little to find: for each
// second of the time limit, to the given effort times the square of the number of tasks.
func (in *instance) needed(p phase, effort float64) phase {
	tasks := float64(len(in.Tasks))
	return p.part(min(effort*tasks*tasks*max(p.limit.Seconds(), 1)/max(p.left(), 1), 1))
}
