package latency

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// MaxBins is how many parts the traffic is cut into for routing by size. Each part goes to one machine type.
const MaxBins = 16

// Range is some requests to one function, or those of one task type.
type Range struct {
	Name string `json:"name"`
	// Min and Max bound the size, for a function that has one.
	Min int64 `json:"min,omitempty"`
	Max int64 `json:"max,omitempty"`
	// A function of several parameters is routed by the time that is expected on the machine type TimedOn:
	// above MinSeconds and up to MaxSeconds. Those that it cannot run come after all others.
	TimedOn    string   `json:"timed_on,omitempty"`
	MinSeconds float64  `json:"min_seconds,omitempty"`
	MaxSeconds *float64 `json:"max_seconds,omitempty"` // nil for no limit
}

// piece is kinds of one type that lie next to each other by size.
type piece struct {
	Range
	kinds  []int
	weight float64
	order  int // among all pieces, by type and size
}

// bins is the traffic in an order along which it makes sense to cut it.
type bins struct {
	pieces [][]piece // by bin
	of     []uint8   // each request's bin
	unfit  [][]bool  // by bin and machine type: it cannot run some of those requests, and another type can
}

// newBins gives each bin about the same mean of its share of the requests and its share of the work.
func newBins(p *problem, s Service, r *traffic.Requests) *bins {
	counts, reference := r.Counts(), p.reference(r)
	seconds := func(kind int) float64 { return float64(p.machines[reference].expected[kind]) }
	size := func(kind int) float64 {
		if point := r.Kinds[kind].Point; point[1] == 0 {
			return float64(point[0])
		}
		return seconds(kind)
	}
	kinds, work, allWork := indexes(len(counts)), make([]float64, len(counts)), math.SmallestNonzeroFloat64
	for kind, count := range counts {
		if !math.IsInf(seconds(kind), 1) {
			work[kind] = seconds(kind) * float64(count)
			allWork += work[kind]
		}
	}
	slices.SortFunc(kinds, func(a, b int) int {
		return cmp.Or(cmp.Compare(r.Kinds[a].Type, r.Kinds[b].Type), cmp.Compare(size(a), size(b)), a-b)
	})
	var pieces []piece
	for k, kind := range kinds {
		this, sameType := r.Kinds[kind], k > 0 && r.Kinds[kinds[k-1]].Type == r.Kinds[kind].Type
		full := sameType && (len(kinds) <= MaxBins || pieces[len(pieces)-1].weight >= 1.0/MaxBins)
		if !sameType || full && size(kind) > size(kinds[k-1]) {
			next := piece{Range: Range{Name: s.name(this)}, order: len(pieces)}
			switch {
			case this.Point[1] > 0:
				next.TimedOn = s.MachineTypes()[reference]
				if sameType {
					next.MinSeconds = size(kinds[k-1])
					pieces[len(pieces)-1].MaxSeconds = new(next.MinSeconds)
				}
			case sameType:
				next.Min = pieces[len(pieces)-1].Max + 1
			default:
				next.Min = this.Point[0]
			}
			pieces = append(pieces, next)
		}
		last := &pieces[len(pieces)-1]
		last.kinds = append(last.kinds, kind)
		last.weight += (float64(counts[kind])/float64(len(r.Kind)) + work[kind]/allWork) / 2
		if last.TimedOn == "" {
			last.Max = this.Point[0]
		}
	}
	if r.Kinds[kinds[0]].Type != r.Kinds[kinds[len(kinds)-1]].Type {
		p.sortByAffinity(pieces)
	}
	return gather(pieces, r)
}

// reference is the machine type whose times stand for a request's size: one that runs the most kinds, and the cheapest.
func (p *problem) reference(r *traffic.Requests) int {
	cannot := make([]int, len(p.machines))
	for j, m := range p.machines {
		for kind := range r.Kinds {
			if m.expected[kind] == never {
				cannot[j]++
			}
		}
	}
	return slices.MinFunc(indexes(len(cannot)), func(a, b int) int {
		return cmp.Or(cannot[a]-cannot[b], cmp.Compare(p.prices[a], p.prices[b]))
	})
}

// sortByAffinity puts together the pieces that the same machine type answers in time at the lowest cost.
func (p *problem) sortByAffinity(pieces []piece) {
	keys := make([][3]float64, len(pieces))
	for _, part := range pieces {
		middle := part.kinds[len(part.kinds)/2]
		seconds := func(j int) float64 { return float64(p.machines[j].expected[middle]) }
		best := slices.MinFunc(indexes(len(p.machines)), func(a, b int) int {
			return cmp.Or(cmp.Compare(min(p.most[b], 1), min(p.most[a], 1)),
				cmp.Compare(max(seconds(a), p.objective), max(seconds(b), p.objective)),
				cmp.Compare(seconds(a)*p.prices[a]/float64(p.machines[a].calls),
					seconds(b)*p.prices[b]/float64(p.machines[b].calls)))
		})
		keys[part.order] = [3]float64{p.prices[best], float64(best), seconds(best)}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return slices.Compare(keys[a.order][:], keys[b.order][:]) })
}

// gather joins neighbouring pieces until there are few enough.
func gather(pieces []piece, r *traffic.Requests) *bins {
	b, byKind, before, last := &bins{of: make([]uint8, len(r.Kind))}, make([]uint8, len(r.Kinds)), 0.0, -1
	for k, part := range pieces {
		at := k
		if len(pieces) > MaxBins {
			at = min(int((before+part.weight/2)*MaxBins), MaxBins-1)
		}
		if at != last {
			b.pieces, last = append(b.pieces, nil), at
		}
		b.pieces[len(b.pieces)-1], before = append(b.pieces[len(b.pieces)-1], part), before+part.weight
		for _, kind := range part.kinds {
			byKind[kind] = uint8(len(b.pieces) - 1)
		}
	}
	for i, kind := range r.Kind {
		b.of[i] = byKind[kind]
	}
	return b
}

func (b *bins) findUnfit(machines []*machine, runnable []bool) {
	b.unfit = list.Map(b.pieces, func(pieces []piece) []bool {
		return list.Map(machines, func(m *machine) bool {
			return slices.ContainsFunc(pieces, func(part piece) bool {
				return slices.ContainsFunc(part.kinds, func(kind int) bool { return runnable[kind] && m.expected[kind] == never })
			})
		})
	})
}

// requests returns the indexes of those in the bins from one up to another.
func (b *bins) requests(from, to int) (requests []int32) {
	for i, bin := range b.of {
		if int(bin) >= from && int(bin) < to {
			requests = append(requests, int32(i))
		}
	}
	return requests
}

// ranges describes the bins from one up to another.
func (b *bins) ranges(from, to int) (ranges []Range) {
	pieces := slices.Concat(b.pieces[from:to]...)
	slices.SortFunc(pieces, func(a, b piece) int { return a.order - b.order })
	for k, part := range pieces {
		if last := len(ranges) - 1; k > 0 && part.order == pieces[k-1].order+1 && part.Name == ranges[last].Name {
			ranges[last].Max, ranges[last].MaxSeconds = part.Max, part.MaxSeconds
		} else {
			ranges = append(ranges, part.Range)
		}
	}
	return ranges
}
