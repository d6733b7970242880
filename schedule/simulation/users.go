package simulation

import (
	"math"

	"github.com/perfkit/perfkit/internal/list"
)

// users keeps each user's account, and how evenly the fleet's speed is shared among those who wait for more:
// the index (Σx)² / (n·Σx²) of Jain, Chiu and Hawe (1984), over their progress shares x.
type users struct {
	all []user
	// Over the users with tasks waiting: how many there are, how many of them also have tasks
	// running, and the sum of their progress shares and of the squares.
	contending, progressing int
	sum, squares            float64

	since, contendedSeconds, indexSeconds float64
}

type user struct {
	waiting, running int
	progress         float64 // the user's progress share: see [Cluster.progress]
	latencySeconds   float64
	UserResult
}

func (u *users) change(index int32, now float64, waiting, running int, progress float64) {
	for int(index) >= len(u.all) {
		u.all = append(u.all, user{})
	}
	if elapsed := now - u.since; elapsed > 0 && u.contending > 1 && u.progressing > 0 && u.squares > 0 {
		u.contendedSeconds += elapsed
		u.indexSeconds += elapsed * min(1, u.sum*u.sum/(float64(u.contending)*u.squares))
	}
	u.since = now
	one := &u.all[index]
	u.count(one, -1)
	one.waiting, one.running, one.progress = one.waiting+waiting, one.running+running, one.progress+progress
	if one.running == 0 {
		one.progress = 0 // drops the round-off
	}
	u.count(one, 1)
}

// count adds a user to the sums, or takes them out.
func (u *users) count(one *user, sign int) {
	if one.waiting == 0 {
		return
	}
	u.contending, u.progressing = u.contending+sign, u.progressing+sign*min(one.running, 1)
	u.sum, u.squares = u.sum+float64(sign)*one.progress, u.squares+float64(sign)*one.progress*one.progress
	if u.progressing == 0 {
		u.sum, u.squares = 0, 0
	}
}

// finish books a task, and returns 1 if it met a deadline.
func (u *users) finish(t *Task, now float64) (met int64) {
	const roundoff = 1e-12 // a task that ends just at its deadline has met it
	if now*(1-roundoff) <= t.Deadline && !math.IsInf(t.Deadline, 1) {
		met = 1
	}
	one := &u.all[t.User]
	one.Tasks, one.DeadlinesMet, one.FinishedSeconds = one.Tasks+1, one.DeadlinesMet+met, now
	one.latencySeconds += now - t.Arrival
	return met
}

func (u *users) fairness() *float64 {
	if u.contendedSeconds == 0 {
		return nil
	}
	return new(u.indexSeconds / u.contendedSeconds)
}

func (u *users) results() []UserResult {
	return list.Map(u.all, func(one user) UserResult {
		one.MeanLatencySeconds = one.latencySeconds / float64(max(1, one.Tasks))
		return one.UserResult
	})
}
