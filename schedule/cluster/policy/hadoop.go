package policy

import (
	"slices"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// Hadoop is [FCFS] with Hadoop's own speculation. A task that has run for a minute, and whose progress score is
// more than 0.2 below its stage's mean, gets a backup on any other machine.
//
// Departure: of several such tasks the one with the most time left goes first.
func Hadoop(c *cluster.Cluster) *Scheduler {
	const leastSeconds, gap = 60, 0.2
	var sums []float64 // by stage: the scores of its running tasks
	stragglers := func(all []Suspect) []Suspect {
		for _, one := range all {
			*at(&sums, one.Run.Stage().ID()) = 0
		}
		for _, one := range all {
			if r := one.Run; r.Twin() == nil {
				sums[r.Stage().ID()] += score(c, r)
			} else {
				sums[r.Stage().ID()] += max(score(c, r), score(c, r.Twin())) / 2
			}
		}
		return slices.DeleteFunc(all, func(one Suspect) bool {
			s := one.Run.Stage()
			mean := (float64(s.Done()) + sums[s.ID()]) / float64(s.Tasks())
			return c.Elapsed(one.Run) < leastSeconds || score(c, one.Run) >= mean-gap
		})
	}
	return FCFS(c).Speculate(Speculation{TimeLeft: byScore(c), Stragglers: stragglers, Blind: true})
}

func byScore(c *cluster.Cluster) func(*cluster.Run) float64 {
	return func(r *cluster.Run) float64 { return timeLeft(c, r, score(c, r)) }
}
