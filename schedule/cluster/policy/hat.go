package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// HAT is history-based auto-tuning, by Chen et al. It tunes the phases' weights from history as their [SAMR] does,
// and backs up the slow tasks with the most time left, on any machine that is not 20% slower than the mean.
//
// Departures: those of SAMR. The two differ here only in that HAT has no cap on the number of slow machines.
func HAT(c *cluster.Cluster) *Scheduler { return learnWeights(c, blended(c), clearlySlow) }
