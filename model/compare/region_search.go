package compare

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
)

const (
	mostBounds  = 3
	mostRegions = 4
	mostCells   = 32 // along a view; neighbours are pooled beyond that
)

// regions returns the clearest change, then the clearest among the other points, and so on.
func (s search) regions(curves int) (changes []Change) {
	all, left := pointsOf(s.ratios), s.ratios
	var found []part
	for len(found) < mostRegions && len(left) > 0 {
		next, ok := s.clearestPart(left, curves)
		if !ok {
			break
		}
		inside := pointsOf(next.ratios)
		left = list.Where(left, func(r ratio) bool { return !slices.Contains(inside, r.at) })
		// One change may take several parts to describe, or to be sure of. They are told as one.
		alike := slices.IndexFunc(found, func(p part) bool { return s.alike(meanOf(p.ratios), meanOf(next.ratios)) })
		if alike < 0 {
			found = append(found, next)
		} else {
			found[alike] = part{slices.Concat(found[alike].ratios, next.ratios), nil, max(found[alike].tests, next.tests)}
		}
	}
	var taken []ratio
	for _, p := range found {
		s.tests = p.tests
		change := s.change(p.ratios)
		if p.views != nil {
			change.Region = regionOf(s.names, p.views, pointsOf(p.ratios), all)
		}
		r := change.Region
		if slices.ContainsFunc(taken, func(other ratio) bool { return r.Near(other.at, 1) }) {
			r.Where = map[bool]string{true: "the rest", false: "the rest of " + r.Where}[r.Bounds == nil]
		}
		changes, taken = append(changes, change), append(taken, p.ratios...)
	}
	return changes
}

// part is the ratios within a range of each of some views.
type part struct {
	ratios []ratio
	views  []view
	tests  float64 // how many parts of so many views the whole comparison could have found
}

// clearestPart narrows the ratios view by view, for as long as that makes a change plainly clearer,
// and returns the narrowest part that is sure.
func (s search) clearestPart(ratios []ratio, curves int) (sure part, ok bool) {
	cells := float64(min(len(ratios), mostCells))
	ranges := (math.Exp2(float64(len(s.names))) - 1) * cells * (cells + 1) / 2
	for _, margin := range s.margins() {
		p := part{ratios, []view{}, float64(curves) * (mostBounds + 1)}
		for range mostBounds + 1 {
			s.tests = p.tests
			if s.isChange(meanOf(p.ratios), margin) {
				sure, ok = p, true
			}
			s.tests *= ranges
			if len(p.views) == mostBounds || !s.narrow(&p, margin) {
				break
			}
			p.tests = s.tests
		}
		if ok {
			break
		}
	}
	return sure, ok
}

// narrow cuts a part down to its clearest range along any view, if what that leaves out is plainly different.
func (s search) narrow(p *part, margin float64) bool {
	const plainer = 0.98 // for each further parameter in a product, which is harder to read
	var best []ratio
	var along view
	var highest float64
	for v := view(1); v < 1<<len(s.names); v++ {
		sorted, starts, cells := cellsAlong(v, p.ratios)
		found, clarity := s.clearest(cells, margin)
		clarity *= math.Pow(plainer, float64(bits.OnesCount8(uint8(v))))
		if clarity > highest {
			best, along, highest = sorted[starts[found.from]:starts[found.to]], v, clarity
		}
	}
	if len(best) == 0 || len(best) == len(p.ratios) {
		return false
	}
	inside := pointsOf(best)
	if s.alike(meanOf(best), meanOf(list.Where(p.ratios, func(r ratio) bool { return !slices.Contains(inside, r.at) }))) &&
		s.isChange(meanOf(p.ratios), margin) {
		return false
	}
	p.ratios, p.views = best, append(slices.Clone(p.views), along)
	return true
}

// cellsAlong sorts ratios by a view, and pools them into cells that start at the given indexes. Equal values share one.
func cellsAlong(v view, ratios []ratio) (sorted []ratio, starts []int, cells []mean) {
	sorted = slices.Clone(ratios)
	slices.SortStableFunc(sorted, func(a, b ratio) int { return cmp.Compare(v.at(a.at), v.at(b.at)) })
	for i, r := range sorted {
		if i == 0 || v.at(r.at) > v.at(sorted[i-1].at) && (i-starts[len(starts)-1])*mostCells >= len(sorted) {
			starts, cells = append(starts, i), append(cells, mean{})
		}
		cells[len(cells)-1].add(r)
	}
	return sorted, append(starts, len(sorted)), cells
}
