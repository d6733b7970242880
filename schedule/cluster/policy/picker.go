package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// picker finds open machines. It remembers, for each machine type, the last that was refused.
type picker struct {
	cluster *cluster.Cluster
	refused []int
	moved   bool
}

func newPicker(c *cluster.Cluster) picker {
	k := picker{cluster: c, refused: make([]int, len(c.Spec().Machines)), moved: true}
	k.reset()
	return k
}

func (k *picker) reset() {
	for kind := 0; k.moved && kind < len(k.refused); kind++ {
		k.refused[kind] = cluster.None
	}
	k.moved = false
}

// best returns an open machine that a task fits, of the type with the lowest score, and of equals the one that has
// waited longest. A score of +Inf rules a type out, unless there is no choice.
func (k *picker) best(s *cluster.Stage, score func(*cluster.Stage, int) float64, must bool, takes func(int) bool) int {
	c, profile, best, lowest := k.cluster, s.Profile(), cluster.None, never
	for kind, refused := range k.refused {
		m, figure := after(c, kind, refused), 0.0
		if m == cluster.None || !profile.RunsOn(kind) {
			continue
		}
		if score != nil {
			figure = score(s, kind)
		}
		if figure > lowest || figure == never && !must {
			continue
		}
		for m != cluster.None && (!c.Fits(profile, m) || takes != nil && !takes(m)) {
			k.refused[kind], k.moved, m = m, true, c.NextOpen(m)
		}
		if m != cluster.None && (best == cluster.None || figure < lowest || c.Since(m) < c.Since(best)) {
			best, lowest = m, figure
		}
	}
	return best
}

// after returns the open machine of a type that follows one, or the first if that is None.
func after(c *cluster.Cluster, kind, m int) int {
	if m == cluster.None {
		return c.FirstOpen(kind)
	}
	return c.NextOpen(m)
}
