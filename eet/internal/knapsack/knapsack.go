// Package knapsack solves the bounded knapsack problem exactly.
//
// It starts from the greedy packing and keeps, as it goes outwards from the first item
// that did not fit, every departure from it that is neither dominated nor bounded out:
// dynamic programming over an expanding core, after Pisinger ("A minimal algorithm for the
// bounded knapsack problem", INFORMS Journal on Computing, 2000). Branch and bound would
// repeat itself without end on a family of machines whose speed follows their price.
package knapsack

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// maxStates bounds the memory of a search to a few hundred megabytes.
const maxStates = 1 << 22

// Item is a kind of thing to pack. Weight and Profit are at least 0.
type Item struct {
	Weight, Profit float64
	Count          int // on offer
}

// Packing is a solution and what is proven about it.
type Packing struct {
	Counts []int
	// Shortfall is the most profit that another packing could add: 0 unless the search was cut short.
	Shortfall float64
}

// Pack maximises profit within a capacity of at least 0. A gain below resolution does not count as one.
func Pack(ctx context.Context, items []Item, capacity, resolution float64) Packing {
	s := newSearch(items, capacity, resolution)
	// Narrow searches are quick, and what they find prunes the wider ones.
	for reach := 1; s.ceiling >= s.profit+resolution; reach = 8*reach + 7 {
		chunks, whole := s.chunks(reach)
		if !s.improve(ctx, chunks) {
			return Packing{s.best, s.ceiling - s.profit}
		}
		if whole {
			break
		}
	}
	return Packing{Counts: s.best}
}

// search counts weights and profits from those of the greedy packing.
type search struct {
	items      []Item
	order      []int // the items that weigh something, by falling efficiency
	split      int   // where in order the greedy packing stops
	greedy     []int
	room       float64 // that it leaves
	ceiling    float64 // the profit if items could be cut
	resolution float64
	best       []int
	profit     float64 // of best
}

func (item Item) efficiency() float64 { return item.Profit / item.Weight }

func newSearch(items []Item, capacity, resolution float64) *search {
	s := &search{items: items, greedy: make([]int, len(items)), room: capacity, resolution: resolution}
	for j, item := range items {
		if item.Weight == 0 {
			s.greedy[j] = item.Count
		} else if item.Count > 0 {
			s.order = append(s.order, j)
		}
	}
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(items[b].efficiency(), items[a].efficiency()) })
	for at, j := range s.order {
		item := items[j]
		s.greedy[j] = int(min(float64(item.Count), s.room/item.Weight))
		s.room = max(0, s.room-float64(s.greedy[j])*item.Weight)
		if s.greedy[j] < item.Count {
			s.split, s.ceiling = at, s.room*item.efficiency()
			break
		}
	}
	s.best = slices.Clone(s.greedy)
	return s
}

// chunk is a number of one item that is put in, or taken out if negative, all at once.
type chunk struct {
	item, count int
	// The best efficiency among later chunks that put in, and the worst among those that take out.
	gain, loss float64
}

// reduce returns how many of each item a better packing could put in, and take out. Each one forgoes
// some profit against the marginal item, which itself only makes or fills the room of the others.
func (s *search) reduce() (in, out []int) {
	in, out = make([]int, len(s.items)), make([]int, len(s.items))
	split := s.order[s.split]
	marginal := s.items[split]
	var weightIn, weightOut float64
	for _, j := range s.order {
		item, most := s.items[j], math.Inf(1)
		if reducedCost := math.Abs(item.Profit - marginal.efficiency()*item.Weight); reducedCost > 0 {
			most = (s.ceiling - s.profit - s.resolution) / reducedCost
		}
		if j != split {
			in[j], out[j] = int(min(float64(item.Count-s.greedy[j]), most)), int(min(float64(s.greedy[j]), most))
			weightIn, weightOut = weightIn+float64(in[j])*item.Weight, weightOut+float64(out[j])*item.Weight
		}
	}
	in[split] = int(min(float64(marginal.Count-s.greedy[split]), 1+weightOut/marginal.Weight))
	out[split] = int(min(float64(s.greedy[split]), 1+weightIn/marginal.Weight))
	return in, out
}

// chunks lists the changes of up to reach items of each kind, the most promising first.
// whole reports that no greater change could pay.
func (s *search) chunks(reach int) (chunks []chunk, whole bool) {
	in, out := s.reduce()
	whole = true
	add := func(j, available, sign int) {
		whole = whole && available <= reach
		for size, left := 1, min(available, reach); left > 0; size, left = 2*size, left-size {
			chunks = append(chunks, chunk{item: j, count: sign * min(size, left)})
		}
	}
	for distance := range s.order {
		if at := s.split + distance; at < len(s.order) {
			add(s.order[at], in[s.order[at]], 1)
		}
		if at := s.split - distance; at >= 0 {
			add(s.order[at], out[s.order[at]], -1)
		}
	}
	gain, loss := 0.0, math.Inf(1)
	for at, c := range slices.Backward(chunks) {
		chunks[at].gain, chunks[at].loss = gain, loss
		if efficiency := s.items[c.item].efficiency(); c.count > 0 {
			gain = max(gain, efficiency)
		} else {
			loss = min(loss, efficiency)
		}
	}
	return chunks, whole
}

// state is a departure from the greedy packing. It may be overweight, for later chunks to mend.
type state struct {
	weight, profit float64
	last           int32 // its last chunk in the trail, or -1
}

// link is a chunk that a state took, after those that previous leads to.
type link struct{ chunk, previous int32 }

// improve finds the best packing that the chunks can make, and reports whether it got through them.
func (s *search) improve(ctx context.Context, chunks []chunk) bool {
	var trail []link
	var next []state
	states, best := []state{{last: -1}}, int32(-1) // by rising weight, and so by rising profit
	defer func() { s.adopt(chunks, trail, best) }()
	for at, c := range chunks {
		weight, profit := float64(c.count)*s.items[c.item].Weight, float64(c.count)*s.items[c.item].Profit
		next = next[:0]
		highest := math.Inf(-1)
		for without, with := states, states; len(without)+len(with) > 0; {
			// Small steps are never interrupted, so an expired search still gives a good answer.
			const between = 1 << 12
			if (len(without)+len(with))%between == 0 && (len(trail) > maxStates || ctx.Err() != nil) {
				return false
			}
			var st state
			takes := len(without) == 0 || len(with) > 0 && with[0].weight+weight < without[0].weight
			if takes {
				st, with = state{with[0].weight + weight, with[0].profit + profit, with[0].last}, with[1:]
			} else {
				st, without = without[0], without[1:]
			}
			if st.profit <= highest {
				continue
			}
			highest = st.profit
			better := st.weight <= s.room && st.profit > s.profit
			if !better && s.bound(st, c) < s.profit+s.resolution {
				continue
			}
			if takes {
				st.last, trail = int32(len(trail)), append(trail, link{int32(at), st.last})
			}
			if better {
				s.profit, best = st.profit, st.last
			}
			next = append(next, st)
		}
		states, next = next, states
	}
	return true
}

// bound is the most profit that the chunks after c can bring a state to.
func (s *search) bound(st state, c chunk) float64 {
	if room := s.room - st.weight; room < 0 {
		return st.profit + room*c.loss
	}
	return st.profit + (s.room-st.weight)*c.gain
}

func (s *search) adopt(chunks []chunk, trail []link, last int32) {
	if last >= 0 {
		copy(s.best, s.greedy)
	}
	for ; last >= 0; last = trail[last].previous {
		c := chunks[trail[last].chunk]
		s.best[c.item] += c.count
	}
}
