package simulation

import "gonum.org/v1/gonum/floats"

// newCapacity follows Hadoop's capacity scheduler. Each user is guaranteed a share of the machines,
// and whoever is furthest below theirs goes first. Spare machines are lent, first come first served.
func newCapacity(c *Cluster) (Policy, error) {
	shares, machines := c.Options.Capacity, float64(c.Fleet.Machines())
	total := floats.Sum(shares)
	return newSharing(c, func(user int32) float64 {
		guaranteed := 0.0
		if total == 0 {
			guaranteed = machines / float64(len(c.users.all))
		} else if int(user) < len(shares) {
			guaranteed = machines * shares[user] / total
		}
		if held := float64(c.users.all[user].running); held < guaranteed {
			return held / guaranteed
		}
		return 1
	}), nil
}
