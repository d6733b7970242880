package clean

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// group is the calls of one size.
type group struct {
	size     int64
	seconds  []float64 // of the timed runs, in the order made
	timed    int
	finished int // timed runs and warm-ups
	failed   int
	failure  *datasets.Sample // the last one
}

func isTimed(s *datasets.Sample) bool {
	return s.Status == datasets.OK && s.Seconds > 0 && !math.IsInf(s.Seconds, 0)
}

// bySize groups samples in order of size. It copies only their seconds, into one array.
func bySize(samples []datasets.Sample) []group {
	const usualSizes = 32
	groups := make([]group, 0, min(len(samples), usualSizes))
	index := make(map[int64]int, cap(groups))
	var last *group
	find := func(size int64) *group {
		if last == nil || last.size != size {
			at, known := index[size]
			if !known {
				at, index[size], groups = len(groups), len(groups), append(groups, group{size: size})
			}
			last = &groups[at]
		}
		return last
	}
	for i := range samples {
		find(samples[i].Size).count(&samples[i])
	}
	seconds := make([]float64, len(samples))
	for i := range groups {
		g := &groups[i]
		g.seconds, seconds = seconds[:0:g.timed], seconds[g.timed:]
	}
	for i := range samples {
		if s := &samples[i]; isTimed(s) {
			g := find(s.Size)
			g.seconds = append(g.seconds, s.Seconds)
		}
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Compare(a.size, b.size) })
	return groups
}

func (g *group) count(s *datasets.Sample) {
	if s.Status.Failed() {
		g.failed, g.failure = g.failed+1, s
		return
	}
	g.finished++
	if isTimed(s) {
		g.timed++
	}
}

func (r *Result) drop(size int64, reason Reason, seconds ...float64) {
	for _, s := range seconds {
		r.Dropped = append(r.Dropped, Drop{size, s, reason})
	}
}

func (r *Result) sortDropped() {
	slices.SortStableFunc(r.Dropped, func(a, b Drop) int { return cmp.Compare(a.Size, b.Size) })
}
