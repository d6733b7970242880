package mapping

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// capacity is the machine time that cluster c has to offer up to a time.
func (in *instance) capacity(c int, until float64) float64 {
	cluster := &in.Clusters[in.source[c]]
	if cluster.Grant == 0 || cluster.Wait == 0 {
		return float64(cluster.Machines) * max(until-cluster.Wait, 0)
	}
	grants := math.Floor(min(until/cluster.Wait, float64(cluster.Machines/cluster.Grant)))
	whole := float64(cluster.Grant) * grants * (until - cluster.Wait*(grants+1)/2)
	return whole + float64(cluster.Machines%cluster.Grant)*max(until-cluster.Release(cluster.Machines-1), 0)
}

// supply is the worth of all machines' time up to each moment. It bends wherever a queue hands over machines.
type supply []bend

type bend struct{ at, worth, rate float64 }

func (in *instance) newSupply(prices []float64) supply {
	var steps supply
	for c, price := range prices {
		for m, step := in.first[c], 0; m < in.first[c+1]; m += step {
			step = sort.Search(in.first[c+1]-m, func(k int) bool { return in.release[m+k] > in.release[m] })
			steps = append(steps, bend{at: in.release[m], rate: price * float64(step)})
		}
	}
	slices.SortStableFunc(steps, func(a, b bend) int { return cmp.Compare(a.at, b.at) })
	s := steps[:1]
	for _, step := range steps[1:] {
		if last := s[len(s)-1]; step.at > last.at {
			s = append(s, bend{step.at, last.worth + last.rate*(step.at-last.at), last.rate})
		}
		s[len(s)-1].rate += step.rate
	}
	return s
}

// until is the worth of the machines' time up to a moment.
func (s supply) until(at float64) float64 {
	b := s[max(sort.Search(len(s), func(i int) bool { return s[i].at > at })-1, 0)]
	return b.worth + b.rate*max(at-b.at, 0)
}

// reaches is the first moment at which the machines' time is worth that much.
func (s supply) reaches(worth float64) float64 {
	b := s[max(sort.Search(len(s), func(i int) bool { return s[i].worth >= worth })-1, 0)]
	return b.at + (worth-b.worth)/b.rate
}
