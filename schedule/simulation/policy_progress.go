package simulation

// newProgress follows Lee et al.'s Medley. It counts what machines do for a user, not how many they
// are: a free machine goes to the user with the lowest progress share, and a new task takes the
// idle machine that runs it fastest.
func newProgress(c *Cluster) (Policy, error) {
	p := newSharing(c, func(user int32) float64 { return c.users.all[user].progress })
	p.pickIdle = func(t *Task) int { return c.BestIdle(c.Matrix.Seconds[t.Type]) }
	return p, nil
}
