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

// handover is some machines of a cluster becoming available.
type handover struct {
	at                float64
	cluster, machines int
}

// listHandovers puts them in order of time.
func (in *instance) listHandovers() []handover {
	var all []handover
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
	s := append(make(supply, 0, len(in.handovers)), bend{at: in.handovers[0].at})
	for _, h := range in.handovers {
		if last := s[len(s)-1]; h.at > last.at {
			s = append(s, bend{h.at, last.worth + last.rate*(h.at-last.at), last.rate})
		}
		s[len(s)-1].rate += prices[h.cluster] * float64(h.machines)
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
