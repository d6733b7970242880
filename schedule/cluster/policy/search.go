package policy

import (
	"github.com/perfkit/perfkit/internal/queue"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// candidate is a stage with all that ranks it for one machine.
type candidate struct {
	entry
	user   queue.Entry
	cost   float64
	line   *line
	inRing bool
}

func (a *candidate) before(b *candidate) bool {
	switch {
	case b.stage == nil:
		return true
	case a.user.ID != b.user.ID:
		return a.user.Before(b.user)
	}
	return a.cost < b.cost || a.cost == b.cost && a.entry.before(&b.entry)
}

// next returns the first stage that a machine may take, or with None the first of all.
// Its stage is nil if there is none.
func (b *backlog) next(m int) *candidate {
	p := b.p
	b.best.stage = nil
	if b.mixes && m != cluster.None {
		b.measure(m)
	}
	switch {
	case len(b.shapes) == 0:
	case p.UserOrder == nil:
		b.searchUser(queue.Entry{}, m)
	case m == cluster.None || b.anyMayFit(m):
		b.searchUsers(0, m)
	}
	for i := range b.passed {
		if b.passed[i].before(&b.best) {
			p.Passed(b.passed[i].stage)
		}
	}
	b.passed = b.passed[:0]
	return &b.best
}

// searchUsers goes down the heap only below users who have nothing for the machine.
func (b *backlog) searchUsers(i, m int) {
	users := b.ranked.Entries
	if i < len(users) && (b.best.stage == nil || users[i].Before(b.best.user)) && !b.searchUser(users[i], m) {
		b.searchUsers(2*i+1, m)
		b.searchUsers(2*i+2, m)
	}
}

func (b *backlog) searchUser(user queue.Entry, m int) (found bool) {
	p := b.p
	for _, l := range b.owners[user.ID].lines {
		if m != cluster.None && !b.mayFit(&l.shape, m) {
			continue
		}
		head := l.head()
		c := candidate{entry: *head, user: user, line: l, inRing: len(l.heap) == 0 || head != &l.heap[0]}
		if m != cluster.None && p.Wants != nil {
			c.cost = p.Wants(c.stage, m)
		}
		switch {
		case c.cost == never || !c.before(&b.best):
		case m != cluster.None && l.profile == nil:
			b.searchLine(&c, 0, m)
			if b.best.stage == nil {
				l.tighten()
			}
		case m != cluster.None && !p.suits(c.stage, m):
		case m != cluster.None && p.Accepts != nil:
			b.searchLine(&c, 0, m)
		default:
			b.best = c
		}
	}
	return b.best.stage != nil && b.best.user.ID == user.ID
}

// searchLine goes down a line's heap only below stages that do not fit the machine, or decline it.
func (b *backlog) searchLine(c *candidate, i, m int) {
	if i >= len(c.line.heap) {
		return
	}
	c.entry = c.line.heap[i]
	if !c.before(&b.best) {
		return
	}
	switch p := b.p; {
	case c.line.profile == nil && (!p.cluster.Fits(c.stage.Profile(), m) || !p.suits(c.stage, m)):
	case p.Accepts == nil || p.Accepts(c.stage, m):
		b.best = *c
		return
	case p.Passed != nil:
		b.passed = append(b.passed, *c)
	}
	b.searchLine(c, 2*i+1, m)
	b.searchLine(c, 2*i+2, m)
}

func (p *Scheduler) suits(s *cluster.Stage, m int) bool {
	return p.Suits == nil || p.Suits(s, p.cluster.Kind(m)) != never
}
