package policy

import (
	"cmp"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// Throughput is the ThroughputScheduler, by Gupta et al. A free machine takes the job with the least sum, over the
// resources, of the job's share of need over the machine's share of speed.
//
// Departure: speeds and needs come from the cluster's description, and are not learnt by probes.
func Throughput(c *cluster.Cluster) *Scheduler {
	p := FCFS(c)
	p.Line = taskType
	p.Suits = byKind(func(profile *cluster.Profile) []float64 {
		return kinds(c, func(kind int) float64 { return mismatch(c.Spec(), profile, kind) })
	})
	p.Wants = func(s *cluster.Stage, m int) float64 { return p.Suits(s, c.Kind(m)) }
	return p
}

func mismatch(spec *cluster.Spec, profile *cluster.Profile, kind int) float64 {
	score, needs, speeds := 0.0, 0.0, 0.0
	for r := range spec.Resources {
		if need, speed := profile.Needs()[r], cmp.Or(spec.Machines[kind].Speeds[r], 1); spec.Paced(r) {
			score, needs, speeds = score+need/speed, needs+need, speeds+speed
		}
	}
	return score * speeds / cmp.Or(needs, 1)
}
