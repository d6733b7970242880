package policy

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// Fair is Hadoop's fair scheduler, by Zaharia et al. Users below their minimum share go first, and the rest
// is split max-min by weight. A user's jobs share in the same way, with twice the weight for each step of
// priority, or go first in, first out. With Settings.PreemptSeconds, a user who has been kept under their
// minimum for so long has the newest tasks of the best-served users killed.
//
// Departures: only minimum shares pre-empt, not fair shares, and only where one kill makes room for one task.
func Fair(c *cluster.Cluster) *Scheduler {
	p := New(c)
	shareFairly(p)
	if c.Options().Settings.PreemptSeconds > 0 {
		preempt(p)
	}
	return p
}

func shareFairly(p *Scheduler) {
	c := p.cluster
	p.UserOrder = func(user int) float64 {
		pool, held := poolOf(c, user), float64(c.UserRunning(user))
		if held < pool.Min {
			return held/pool.Min - 1
		}
		return held / cmp.Or(pool.Weight, 1)
	}
	p.JobOrder = func(s *cluster.Stage) float64 {
		if poolOf(c, s.Job().User()).FIFO {
			return byPriority(s)
		}
		return bySlotsHeld(s)
	}
	limitUsers(p)
}

func bySlotsHeld(s *cluster.Stage) float64 {
	held := float64(s.Job().Running() + 1)
	if priority := s.Job().Priority(); priority != 0 {
		return math.Ldexp(held, -priority)
	}
	return held
}

// limitUsers holds back each user who has reached their pool's maximum.
func limitUsers(p *Scheduler) {
	c := p.cluster
	if slices.ContainsFunc(c.Options().Pools, func(pool cluster.Pool) bool { return pool.Max > 0 }) {
		p.Held = func(user int) bool {
			most := poolOf(c, user).Max
			return most > 0 && float64(c.UserRunning(user)) >= most
		}
	}
}

func preempt(p *Scheduler) {
	c, patience := p.cluster, p.cluster.Options().Settings.PreemptSeconds
	timers := make([]*cluster.Timer, len(c.Options().Pools))
	starved := func(user int) bool {
		return c.UserWaiting(user) > 0 && float64(c.UserRunning(user)+1) <= poolOf(c, user).Min
	}
	for user := range timers {
		timers[user] = c.NewTimer(func() {
			killFor(p, user)
			if starved(user) {
				timers[user].Set(patience)
			}
		})
	}
	watch := func(s *cluster.Stage) {
		switch user := s.Job().User(); {
		case user >= len(timers):
		case !starved(user):
			timers[user].Stop()
		case !timers[user].Pending():
			timers[user].Set(patience)
		}
	}
	watchRun := func(r *cluster.Run) { watch(r.Stage()) }
	p.OnArrive, p.OnStart, p.OnEnd = append(p.OnArrive, watch), append(p.OnStart, watchRun), append(p.OnEnd, watchRun)
}

// killFor makes room for what a user lacks of their minimum.
func killFor(p *Scheduler, user int) {
	c := p.cluster
	lack := min(c.UserWaiting(user), int(poolOf(c, user).Min)-c.UserRunning(user))
	var wanted []*cluster.Profile
	for _, l := range p.waiting.owners[user].lines {
		if !l.head().stage.IsGang() {
			wanted = append(wanted, l.head().stage.Profile())
		}
	}
	victims := make([][]*cluster.Run, c.Users()) // the newest last
	byAge := func(a, b *cluster.Run) int { return cmp.Compare(a.Order(), b.Order()) }
	for _, r := range slices.SortedFunc(c.Runs(), byAge) {
		helps := slices.ContainsFunc(wanted, func(profile *cluster.Profile) bool { return c.FitsInstead(profile, r) })
		if owner := r.Stage().Job().User(); helps && !r.Stage().IsGang() {
			victims[owner] = append(victims[owner], r)
		}
	}
	for ; lack > 0; lack-- {
		richest := cluster.None
		for other, runs := range victims {
			spares := len(runs) > 0 && float64(c.UserRunning(other)-1) >= poolOf(c, other).Min
			if spares && (richest == cluster.None || p.UserOrder(other) > p.UserOrder(richest)) {
				richest = other
			}
		}
		if richest == cluster.None {
			return
		}
		last := len(victims[richest]) - 1
		c.Kill(victims[richest][last])
		victims[richest] = victims[richest][:last]
	}
}
