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

// supply is the piecewise linear function T ↦ Σ_c price[c]·capacity(c, T). It bends where a queue hands over machines.
type supply []breakpoint

type breakpoint struct{ at, value, rate float64 }

// handover is some machines of a cluster becoming available.
type handover struct {
	at                float64
	cluster, machines int
}

// listHandovers puts them in order of time.
func (in *instance) listHandovers() (all []handover) {
	for m, at := range in.release {
		if c := in.clusterOf[m]; m == in.first[c] || at > in.release[m-1] {
			all = append(all, handover{at: at, cluster: c})
		}
		all[len(all)-1].machines++
	}
	slices.SortFunc(all, func(a, b handover) int { return cmp.Or(cmp.Compare(a.at, b.at), a.cluster-b.cluster) })
	return all
}

func (in *instance) newSupply(prices []float64) supply {
	s := append(make(supply, 0, len(in.handovers)), breakpoint{at: in.handovers[0].at})
	for _, h := range in.handovers {
		if last := s[len(s)-1]; h.at > last.at {
			s = append(s, breakpoint{h.at, last.value + last.rate*(h.at-last.at), last.rate})
		}
		s[len(s)-1].rate += prices[h.cluster] * float64(h.machines)
	}
	return s
}

// until evaluates the function.
func (s supply) until(at float64) float64 {
	b := s[max(sort.Search(len(s), func(i int) bool { return s[i].at > at })-1, 0)]
	return b.value + b.rate*max(at-b.at, 0)
}

// reaches is its inverse: the first moment at which it has a value.
func (s supply) reaches(value float64) float64 {
	b := s[max(sort.Search(len(s), func(i int) bool { return s[i].value >= value })-1, 0)]
	return b.at + (value-b.value)/b.rate
}
