package policy

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// ESAMR (Sun et al.) is [SAMR] for a mix of jobs. Each machine groups the phase weights that it has seen by
// k-means, with Settings.Clusters groups, by default 10. A run uses the group nearest to the weights of its stage's
// finished tasks or, while there are none, the machine's mean.
//
// Departure: the groups are updated a task at a time (MacQueen's k-means), and not computed afresh.
func ESAMR(c *cluster.Cluster) *Scheduler { return learnWeights(c, clustered(c), cappedSlowness) }

// centre is the mean of some weights.
type centre struct {
	weights []float64
	count   float64
}

func (m *centre) add(seen []float64) {
	m.count++
	if m.weights == nil {
		m.weights = slices.Clone(seen)
	}
	moveTowards(m.weights, seen, 1/m.count)
}

func clustered(c *cluster.Cluster) weights {
	const defaultGroups, same = 10, 1e-6
	k := cmp.Or(c.Options().Settings.Clusters, defaultGroups)
	type machine struct {
		groups []centre
		mean   centre
	}
	var machines []machine
	var stages byStage[centre]
	nearest := func(groups []centre, w []float64) (best *centre, distance float64) {
		distance = never
		for i := range groups {
			if d := floats.Distance(groups[i].weights, w, 1); d < distance {
				best, distance = &groups[i], d
			}
		}
		return best, distance
	}
	return weights{
		of: func(r *cluster.Run) []float64 {
			m, own := at(&machines, onMachine(c, r)), stages.of(r.Stage()).weights
			if own == nil || m.groups == nil {
				return m.mean.weights
			}
			group, _ := nearest(m.groups, own)
			return group.weights
		},
		learn: func(r *cluster.Run, seen []float64) {
			m := at(&machines, onMachine(c, r))
			group, distance := nearest(m.groups, seen)
			if distance > same && len(m.groups) < k {
				group = at(&m.groups, len(m.groups))
			}
			group.add(seen)
			m.mean.add(seen)
			stages.of(r.Stage()).add(seen)
		},
	}
}
