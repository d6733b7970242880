package policy

import (
	"slices"

	"github.com/perfkit/perfkit/internal/queue"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// backlog holds the stages that have tasks waiting: by user, if users are told apart, and then in lines of stages
// that fit the same machines. So a machine looks at the head of each line, and not at each stage.
type backlog struct {
	p      *Scheduler
	owners []owner
	ranked queue.Heap // the users who have stages here and are not held
	shapes []shape
	spare  []*line
	passed []candidate
	best   candidate
}

type owner struct {
	lines []*line
	held  bool
}

// shape counts the lines of all users that fit the same machines.
type shape struct {
	profile *cluster.Profile
	lines   int
}

type line struct {
	backlog *backlog
	profile *cluster.Profile
	owner   int
	tag     int
	ring    queue.Queue[entry] // lone tasks that came in order and never change their keys, which need no heap
	heap    []entry
}

type entry struct {
	key   float64
	order int64
	stage *cluster.Stage
}

func (a *entry) before(b *entry) bool { return a.key < b.key || a.key == b.key && a.order < b.order }

// place is where in a heap a stage is.
type place struct {
	line *line
	at   int
}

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

func (p *Scheduler) entryOf(s *cluster.Stage) (e entry, tag int) {
	e = entry{order: s.Order(), stage: s}
	if p.JobOrder != nil {
		e.key = p.JobOrder(s)
	}
	if p.Line != nil {
		tag = p.Line(s)
	}
	return e, tag
}

func (b *backlog) add(s *cluster.Stage) {
	p, user := b.p, 0
	if p.UserOrder != nil {
		user = s.Job().User()
	}
	e, tag := p.entryOf(s)
	l := b.lineFor(user, s.Profile(), tag)
	if !p.defers && p.Accepts == nil && (l.ring.Len() == 0 || l.ring.Back().before(&e)) {
		l.ring.Push(e)
	} else {
		at(&p.places, s.ID()).line, l.heap = l, append(l.heap, e)
		l.sift(len(l.heap)-1, e)
	}
	if p.UserOrder != nil {
		b.rank(user)
	}
}

func (b *backlog) lineFor(user int, profile *cluster.Profile, tag int) *line {
	o := at(&b.owners, user)
	for _, l := range o.lines {
		if l.tag == tag && l.profile.Shape() == profile.Shape() {
			return l
		}
	}
	if len(b.spare) == 0 {
		b.spare = append(b.spare, &line{backlog: b})
	}
	l := b.spare[len(b.spare)-1]
	l.profile, l.owner, l.tag = profile, user, tag
	b.spare, o.lines = b.spare[:len(b.spare)-1], append(o.lines, l)
	if known := b.shapeOf(profile); known != nil {
		known.lines++
	} else {
		b.shapes = append(b.shapes, shape{profile, 1})
	}
	return l
}

func (b *backlog) shapeOf(profile *cluster.Profile) *shape {
	for i := range b.shapes {
		if b.shapes[i].profile.Shape() == profile.Shape() {
			return &b.shapes[i]
		}
	}
	return nil
}

func (b *backlog) dropIfEmpty(l *line) {
	if l.ring.Len() > 0 || len(l.heap) > 0 {
		return
	}
	lines, known := b.owners[l.owner].lines, b.shapeOf(l.profile)
	lines[slices.Index(lines, l)] = lines[len(lines)-1]
	b.owners[l.owner].lines, b.spare = lines[:len(lines)-1], append(b.spare, l)
	if known.lines--; known.lines == 0 {
		*known, b.shapes = b.shapes[len(b.shapes)-1], b.shapes[:len(b.shapes)-1]
	}
}

func (b *backlog) popRing(l *line) {
	l.ring.Pop()
	b.dropIfEmpty(l)
}

// dequeue takes a stage out of whichever heap it is in, if any.
func (p *Scheduler) dequeue(s *cluster.Stage) {
	if s.ID() >= len(p.places) || p.places[s.ID()].line == nil {
		return
	}
	l, hole := p.places[s.ID()].line, p.places[s.ID()].at
	last := l.heap[len(l.heap)-1]
	p.places[s.ID()].line, l.heap = nil, l.heap[:len(l.heap)-1]
	if hole < len(l.heap) {
		l.sift(hole, last)
	}
	l.backlog.dropIfEmpty(l)
}

func (p *Scheduler) move(s *cluster.Stage, to *backlog) {
	from := p.places[s.ID()].line.backlog
	p.dequeue(s)
	if to.add(s); p.UserOrder != nil {
		from.rank(s.Job().User())
	}
}

func (p *Scheduler) requeue(s *cluster.Stage) {
	if s.ID() >= len(p.places) || p.places[s.ID()].line == nil {
		return
	}
	l, hole := p.places[s.ID()].line, p.places[s.ID()].at
	if e, tag := p.entryOf(s); tag != l.tag {
		p.move(s, l.backlog)
	} else if e.key != l.heap[hole].key {
		l.sift(hole, e)
	}
}

// sift moves a hole up or down until the entry belongs in it. A [queue.Heap] for each line would not do,
// as each has an index as long as the highest ID.
func (l *line) sift(hole int, e entry) {
	places := l.backlog.p.places
	put := func(e entry, next int) { l.heap[hole], places[e.stage.ID()].at, hole = e, hole, next }
	for hole > 0 && e.before(&l.heap[(hole-1)/2]) {
		put(l.heap[(hole-1)/2], (hole-1)/2)
	}
	for child := 2*hole + 1; child < len(l.heap); child = 2*hole + 1 {
		if child+1 < len(l.heap) && l.heap[child+1].before(&l.heap[child]) {
			child++
		}
		if !l.heap[child].before(&e) {
			break
		}
		put(l.heap[child], child)
	}
	put(e, hole)
}

// head returns the first entry of a line.
func (l *line) head() *entry {
	if l.ring.Len() == 0 || len(l.heap) > 0 && l.heap[0].before(l.ring.Front()) {
		return &l.heap[0]
	}
	return l.ring.Front()
}

func (b *backlog) rank(user int) {
	if user >= len(b.owners) {
		return
	}
	p, o := b.p, &b.owners[user]
	wasHeld := o.held
	if o.held = len(o.lines) > 0 && p.Held != nil && p.Held(user); o.held || len(o.lines) == 0 {
		b.ranked.Remove(user)
		return
	}
	oldest := o.lines[0].head().order
	for _, l := range o.lines[1:] {
		oldest = min(oldest, l.head().order)
	}
	b.ranked.Set(queue.Entry{Key: p.UserOrder(user), Tie: oldest, ID: user})
	p.stirred = p.stirred || wasHeld // machines may have been left open for want of this user
}

// eligible reports whether any stage could be next.
func (b *backlog) eligible() bool {
	return len(b.shapes) > 0 && (b.p.UserOrder == nil || len(b.ranked.Entries) > 0)
}

func (b *backlog) stagesOf(user int) (stages []*cluster.Stage) {
	for _, l := range at(&b.owners, user).lines {
		for _, e := range l.heap {
			stages = append(stages, e.stage)
		}
	}
	return stages
}

// next returns the first stage that a machine may take, or with None the first of all. Its stage is nil if there is none.
func (b *backlog) next(m int) *candidate {
	p := b.p
	b.best.stage = nil
	switch {
	case len(b.shapes) == 0:
	case p.UserOrder == nil:
		b.searchUser(queue.Entry{}, m)
	case m == cluster.None || slices.ContainsFunc(b.shapes, func(s shape) bool { return p.cluster.Fits(s.profile, m) }):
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
		if m != cluster.None && !p.cluster.Fits(l.profile, m) {
			continue
		}
		head := l.head()
		c := candidate{entry: *head, user: user, line: l, inRing: len(l.heap) == 0 || head != &l.heap[0]}
		if m != cluster.None && p.Wants != nil {
			c.cost = p.Wants(c.stage, m)
		}
		switch {
		case c.cost == never || !c.before(&b.best):
		case m != cluster.None && p.Suits != nil && p.Suits(c.stage, p.cluster.Kind(m)) == never:
		case m != cluster.None && p.Accepts != nil:
			b.searchLine(&c, 0, m)
		default:
			b.best = c
		}
	}
	return b.best.stage != nil && b.best.user.ID == user.ID
}

// searchLine goes down a line's heap only below stages that decline the machine.
func (b *backlog) searchLine(c *candidate, i, m int) {
	if i >= len(c.line.heap) {
		return
	}
	if c.entry = c.line.heap[i]; !c.before(&b.best) {
		return
	}
	if b.p.Accepts(c.stage, m) {
		b.best = *c
		return
	}
	if b.p.Passed != nil {
		b.passed = append(b.passed, *c)
	}
	b.searchLine(c, 2*i+1, m)
	b.searchLine(c, 2*i+2, m)
}
