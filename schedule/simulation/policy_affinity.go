package simulation

import (
	"slices"

	"github.com/perfkit/perfkit/eet"
)

// newAffinity follows Rasooli and Down's COSHH: a linear program suggests task types to each machine
// type, and a free machine takes the oldest of those. Any flow that keeps machines busy on the
// program's pairs is as good as its own, so the shares need not be enforced.
func newAffinity(c *Cluster) (Policy, error) {
	weights := slices.Clone(c.Mix)
	for i, rate := range c.fleetRate {
		if rate == 0 { // stranded tasks would leave no throughput to route
			weights[i] = 0
		}
	}
	if slices.Max(weights) == 0 {
		return newFCFS(c)
	}
	mix, err := eet.NewMix(weights)
	if err != nil {
		return nil, err
	}
	routing, err := eet.System{Matrix: c.Matrix, Fleet: c.Fleet, Mix: mix}.Route()
	if err != nil {
		return nil, err
	}
	const roundoff = 1e-9
	suggested := func(taskType, kind int) bool { return mix[taskType] == 0 || routing.Shares[taskType][kind] > roundoff }
	return &fcfs{cluster: c, classes: newClasses(c, suggested)}, nil
}
