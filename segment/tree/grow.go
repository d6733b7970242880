package tree

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Sample is a point, and what each label would lose there.
type Sample struct {
	Logs   Vector
	Weight float64
	Losses []float64 // from 0 to 1, or [Forbidden]
	ID     int       // for the caller
}

// Forbidden is the loss of a label that a sample's leaf must not have. Every leaf needs one that is not.
const Forbidden = 2

// Grower grows a tree, and can take more samples as it goes.
type Grower struct {
	// Directions returns the powers that may split some samples, given the total loss of each label on them.
	Directions func(samples []Sample, losses []float64) []Vector
	// Limit chooses the log of a split's limit, from low up to high. If it is nil, that is the middle.
	Limit func(low, high float64) float64

	root   cell
	leaves []*cell
}

// cell is a node in the making.
type cell struct {
	Node
	below, above *cell
	samples      []Sample
	losses       []float64 // of each label
	loss         float64   // of its own; 0 once no split can lower it
}

// Add gives the tree more samples to answer for.
func (g *Grower) Add(samples []Sample) {
	if g.leaves == nil {
		g.leaves = []*cell{&g.root}
	}
	for _, s := range samples {
		c := &g.root
		for c.below != nil {
			c = c.side(&s)
		}
		c.samples = append(c.samples, s)
	}
	for _, c := range g.leaves {
		c.choose()
	}
}

func (c *cell) side(s *Sample) *cell {
	if c.Powers.dot(&s.Logs) > c.LogLimit {
		return c.above
	}
	return c.below
}

// choose gives a leaf the label that loses least, among those that are forbidden nowhere in it.
func (c *cell) choose() {
	c.losses = make([]float64, len(c.samples[0].Losses))
	forbidden := make([]bool, len(c.losses))
	for _, s := range c.samples {
		for label, loss := range s.Losses {
			c.losses[label], forbidden[label] = c.losses[label]+s.Weight*loss, forbidden[label] || loss == Forbidden
		}
	}
	c.loss = math.Inf(1)
	for label, loss := range c.losses {
		if !forbidden[label] && loss < c.loss {
			c.Label, c.loss = label, loss
		}
	}
}

// Grow splits the leaf that loses most, until there are so many or none loses more than is negligible.
func (g *Grower) Grow(leaves int, negligible float64) {
	for len(g.leaves) < leaves {
		worst := 0
		for i, c := range g.leaves {
			if c.loss > g.leaves[worst].loss {
				worst = i
			}
		}
		c := g.leaves[worst]
		switch {
		case c.loss <= negligible:
			return
		case g.split(c):
			g.leaves[worst] = c.below
			g.leaves = append(g.leaves, c.above)
		default:
			c.loss = 0
		}
	}
}

// split makes the losses on each side as alike as it can, as a regression tree does. A split that only counted the
// loss of the best labels would often find nothing to gain in one step.
func (g *Grower) split(c *cell) bool {
	const bins = 48
	best := 0.0
	positions, tally := make([]float64, len(c.samples)), newTally(min(bins, 2*len(c.samples)), len(c.losses))
	for _, powers := range g.Directions(c.samples, c.losses) {
		for i := range c.samples {
			positions[i] = powers.dot(&c.samples[i].Logs)
		}
		low, high := floats.Min(positions), floats.Max(positions)
		if high-low < apart {
			continue
		}
		clear(tally.sums)
		for i := range c.samples {
			tally.add(int((positions[i]-low)/(high-low)*(float64(tally.bins)-0.5)), &c.samples[i])
		}
		if _, gain := tally.cut(); gain > best*(1+1e-9) { // the plainer directions come first
			best, c.Powers = gain, powers
		}
	}
	if best == 0 {
		return false
	}
	g.place(c)
	c.below, c.above = &cell{}, &cell{}
	for _, s := range c.samples {
		side := c.side(&s)
		side.samples = append(side.samples, s)
	}
	c.samples = nil
	c.below.choose()
	c.above.choose()
	return true
}

// apart is the least difference in a log product that rounding cannot have made.
const apart = 1e-9

// place finds the best limit exactly, with a bin for each position.
func (g *Grower) place(c *cell) {
	slices.SortFunc(c.samples, func(a, b Sample) int { return cmp.Compare(c.Powers.dot(&a.Logs), c.Powers.dot(&b.Logs)) })
	tally := newTally(len(c.samples), len(c.losses))
	var firsts, lasts []float64
	for i := range c.samples {
		position := c.Powers.dot(&c.samples[i].Logs)
		if i == 0 || position > firsts[len(firsts)-1]+apart/2 {
			firsts, lasts = append(firsts, position), append(lasts, position)
		}
		lasts[len(lasts)-1] = position
		tally.add(len(firsts)-1, &c.samples[i])
	}
	after, _ := tally.cut()
	low, high := lasts[after], firsts[after+1]
	c.LogLimit = low + (high-low)/2
	if g.Limit != nil {
		c.LogLimit = min(max(g.Limit(low, high), low), math.Nextafter(high, low))
	}
}

// tally sums the weight, and then the weighted loss of each label, in each of some bins.
type tally struct {
	bins, width int
	sums        []float64
}

func newTally(bins, labels int) tally {
	return tally{bins, labels + 1, make([]float64, bins*(labels+1))}
}

func (t tally) add(bin int, s *Sample) {
	sums := t.sums[bin*t.width:][:t.width]
	sums[0] += s.Weight
	for label, loss := range s.Losses {
		sums[1+label] += s.Weight * loss
	}
}

// cut returns the bin after which a cut removes the most variance from the losses, and how much that is.
func (t tally) cut() (after int, gain float64) {
	total, below := make([]float64, t.width), make([]float64, t.width)
	last := 0
	for bin := range t.bins {
		if sums := t.sums[bin*t.width:][:t.width]; sums[0] > 0 {
			floats.Add(total, sums)
			last = bin
		}
	}
	for bin := range last {
		sums := t.sums[bin*t.width:][:t.width]
		if sums[0] == 0 {
			continue
		}
		floats.Add(below, sums)
		var between float64
		for i := 1; i < t.width; i++ {
			difference := below[i]/below[0] - (total[i]-below[i])/(total[0]-below[0])
			between += difference * difference
		}
		if here := between * below[0] * (total[0] - below[0]) / total[0]; here > gain && between > 1e-12 {
			after, gain = bin, here
		}
	}
	return after, gain
}

// Tree returns what has grown so far, without the splits that change no label.
func (g *Grower) Tree() Tree { return g.root.appendTo(nil) }

func (c *cell) appendTo(t Tree) Tree {
	at := len(t)
	if c.below == nil {
		return append(t, Node{Label: c.Label})
	}
	t = c.below.appendTo(append(t, Node{Powers: c.Powers, LogLimit: c.LogLimit}))
	t[at].Above = len(t)
	t = c.above.appendTo(t)
	if len(t) == at+3 && t[at+1] == t[at+2] {
		return append(t[:at], t[at+1])
	}
	return t
}
