package simulation

// newFair follows Hadoop's fair scheduler: a free machine goes to the user who holds the fewest.
func newFair(c *Cluster) (Policy, error) {
	return newSharing(c, func(user int32) float64 { return float64(c.users.all[user].running) }), nil
}
