package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// EESchedLocality (Yigitbasi et al.) is [EESched] among the tasks whose input is on the machine.
//
// Departure: so that no task waits for ever, one that has declined many offers runs remotely.
func EESchedLocality(c *cluster.Cluster) *Scheduler { return EESched(c).WaitForLocality() }
