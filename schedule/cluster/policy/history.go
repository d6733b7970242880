package policy

import (
	"cmp"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// moments sums up some figures.
type moments struct{ count, sum, squares float64 }

func (m *moments) add(x float64) { m.count, m.sum, m.squares = m.count+1, m.sum+x, m.squares+x*x }

// mean is 0 for no figures.
func (m *moments) mean() float64 { return m.sum / max(1, m.count) }

// history estimates the work of tasks for which none was declared, from those that have finished.
type history struct {
	cluster *cluster.Cluster
	stages  byStage[moments]
	types   []moments
}

func newHistory(c *cluster.Cluster) *history {
	return &history{cluster: c, types: make([]moments, len(c.Spec().Tasks))}
}

func (h *history) learn(r *cluster.Run) {
	if s := r.Stage(); s.Estimate() == 0 && r.Finished() {
		work := h.cluster.Elapsed(r) / unitSeconds(h.cluster, r)
		h.stages.of(s).add(work)
		h.types[taskType(s)].add(work)
	}
}

// unitSeconds is the expected time of one unit of work where a run is.
func unitSeconds(c *cluster.Cluster, r *cluster.Run) float64 {
	return r.Stage().Profile().Seconds(c.Kind(r.Machine())) * c.Spec().Storage.Factor(r.Distance())
}

// known returns a task's work as it was declared or as like tasks have shown it, or else 0.
// Tasks are alike within a stage, and lone tasks within a type.
func (h *history) known(s *cluster.Stage) float64 {
	switch {
	case s.Estimate() > 0:
		return s.Estimate()
	case h.cluster.Has(cluster.Jobs):
		return h.stages.of(s).mean()
	}
	return h.types[taskType(s)].mean()
}

// guess is known, or else the mean of other jobs' tasks of the type, or else 1.
func (h *history) guess(s *cluster.Stage) float64 {
	if work := h.known(s); work > 0 {
		return work
	}
	return cmp.Or(h.types[taskType(s)].mean(), 1)
}
