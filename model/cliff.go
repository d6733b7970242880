package model

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
)

// findCliffs returns the gaps across which time changes by much more than the slopes on both
// sides explain, and stays changed. It lets the curve jump there, so that a cliff is neither
// smoothed away nor taken as a sign that the whole curve is rough.
func (s *series) findCliffs() []Cliff {
	const (
		smallest   = 1.25
		lasting    = 0.6 // share of the jump that must remain when the gap is widened
		overRipple = 6.5 // times the median roughness of the nearby points
		nearby     = 12
		jumpShare  = 0.6 // of the squared jump, as the variance that the filter allows it
	)
	n := len(s.sites)
	if n < 5 {
		return nil
	}
	var cliffs []Cliff
	off := s.offLine()
	for i := 1; i+2 < n; i++ {
		low, high := s.slopesAround(i)
		excess := func(a, b int) float64 {
			rise, run := s.y[b]-s.y[a], s.sites[b].x-s.sites[a].x
			return rise - min(max(rise, low*run), high*run)
		}
		jump := excess(i, i+1)
		if math.Abs(jump) < math.Log(smallest) ||
			min(excess(i-1, i+1)/jump, excess(i, i+2)/jump, excess(i-1, i+2)/jump) < lasting {
			continue
		}
		around := slices.Concat(off[max(1, i-nearby):i], off[i+2:min(n-1, i+2+nearby)])
		if math.Abs(jump) < overRipple*max(list.Median(around), math.Sqrt(s.sites[i].noise+s.sites[i+1].noise)) {
			continue
		}
		s.sites[i].jump = jumpShare * jump * jump
		cliff := Cliff{From: s.sites[i].size, To: s.sites[i+1].size, Factor: math.Exp(jump)}
		if last := len(cliffs) - 1; last >= 0 && cliffs[last].To == cliff.From {
			cliff.From, cliff.Factor, cliffs = cliffs[last].From, cliff.Factor*cliffs[last].Factor, cliffs[:last]
		}
		cliff.Factor = rounded(cliff.Factor, 3)
		cliffs = append(cliffs, cliff)
	}
	return cliffs
}

// slopesAround returns the slopes before and after the gap that follows point i, the lower first.
// Each is taken over enough sizes not to be noise.
func (s *series) slopesAround(i int) (low, high float64) {
	const shortest = 0.4
	reach := max(shortest, (s.sites[i+1].x-s.sites[i].x)/2)
	from, to := i-1, i+2
	for from > 0 && s.sites[i].x-s.sites[from].x < reach {
		from--
	}
	for to+1 < len(s.sites) && s.sites[to].x-s.sites[i+1].x < reach {
		to++
	}
	before, after := s.slope(from, i), s.slope(i+1, to)
	return min(before, after), max(before, after)
}
