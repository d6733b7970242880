package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// ProgressShare (Lee et al.) is Medley's share with no profile. A stage first tries each machine type, and its
// computing rate on one is the inverse of its tasks' mean time there. Until that is known it is the mean of the others.
//
// Departure: the cluster has a fixed size, so no pool of accelerators grows or shrinks.
func ProgressShare(c *cluster.Cluster) *Scheduler {
	type trial struct {
		running int
		seconds moments
	}
	p, spec := New(c), c.Spec()
	slots := kinds(c, func(kind int) float64 { return float64(spec.Machines[kind].Count * spec.Width(kind)) })
	var stages byStage[[]trial]
	trialsOf := func(s *cluster.Stage) []trial {
		at(stages.of(s), len(slots)-1)
		return *stages.of(s)
	}
	seconds := func(trials []trial, kind int) float64 {
		if trials[kind].seconds.sum > 0 {
			return trials[kind].seconds.mean()
		}
		var known moments
		for i := range trials {
			if trials[i].seconds.sum > 0 {
				known.add(trials[i].seconds.mean())
			}
		}
		if known.count == 0 {
			return 1
		}
		return known.mean()
	}
	p.JobOrder = func(s *cluster.Stage) float64 {
		trials, held, whole := trialsOf(s), 0.0, 0.0
		for kind := range trials {
			if s.Profile().RunsOn(kind) {
				rate := 1 / seconds(trials, kind)
				held, whole = held+float64(trials[kind].running)*rate, whole+slots[kind]*rate
			}
		}
		return held / whole
	}
	p.Suits = func(s *cluster.Stage, kind int) float64 {
		if trials := trialsOf(s); trials[kind].running > 0 || trials[kind].seconds.count > 0 {
			return seconds(trials, kind)
		}
		return 0
	}
	p.OnStart = append(p.OnStart, func(r *cluster.Run) { trialsOf(r.Stage())[c.Kind(r.Machine())].running++ })
	p.OnEnd = append(p.OnEnd, func(r *cluster.Run) {
		t := &trialsOf(r.Stage())[c.Kind(r.Machine())]
		t.running--
		if r.Finished() {
			t.seconds.add(c.Elapsed(r))
		}
	})
	return p
}
