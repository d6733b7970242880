package clean

import (
	"cmp"
	"math"
	"slices"
)

// doubtColdSizes widens the noise of each point that rests on a warm-up run, by as much as warming up
// added at the nearest smaller size that has both kinds of run.
func (r *Result) doubtColdSizes(groups []group) {
	const least, most, unknown = 0.05, 0.7, 0.35 // standard deviations of log time
	added := math.NaN()
	for _, g := range groups {
		at, kept := r.find(g.size)
		if !kept || g.warmest == 0 {
			continue
		}
		p := &r.Points[at]
		if g.timed > 0 {
			added = max(0, g.warmest-p.Seconds)
			continue
		}
		doubt := unknown
		if !math.IsNaN(added) {
			doubt = min(max(added/p.Seconds, least), most)
		}
		p.Noise, r.Cold = math.Hypot(p.Noise, doubt), append(r.Cold, g.size)
	}
}

func (r *Result) find(size int64) (at int, found bool) {
	return slices.BinarySearchFunc(r.Points, size, func(p Point, size int64) int { return cmp.Compare(p.Size, size) })
}
