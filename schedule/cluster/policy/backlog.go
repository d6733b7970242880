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
	shapes []shapeCount
	mixes  bool            // some line has had stages of different demands
	room   cluster.Amounts // then, on the machine of a search
	spare  []*line
	passed []candidate
	best   candidate
}

type owner struct {
	lines []*line
	held  bool
}

type line struct {
	shape
	backlog *backlog
	owner   int
	tag     int
	ring    queue.Queue[entry] // lone tasks that came in order and never change their keys, which need no heap
	heap    []entry

	popped, fetched int // the sum only keeps the compiler from dropping the reads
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
	if !p.defers && p.Accepts == nil && l.profile != nil && (l.ring.Len() == 0 || l.ring.Back().before(&e)) {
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
	o, s := at(&b.owners, user), b.shapeFor(profile)
	if s.profile == nil {
		b.mixes = true
		if known := b.countOf(s.key); known != nil {
			known.include(s.least)
		}
	}
	for _, l := range o.lines {
		if l.tag == tag && l.key == s.key {
			if s.profile == nil {
				l.include(s.least)
			}
			return l
		}
	}
	if len(b.spare) == 0 {
		b.spare = append(b.spare, &line{backlog: b})
	}
	l := b.spare[len(b.spare)-1]
	l.shape, l.owner, l.tag = s, user, tag
	b.spare, o.lines = b.spare[:len(b.spare)-1], append(o.lines, l)
	if known := b.countOf(s.key); known != nil {
		known.lines++
	} else {
		b.shapes = append(b.shapes, shapeCount{s, 1})
	}
	return l
}

func (b *backlog) dropIfEmpty(l *line) {
	if l.ring.Len() > 0 || len(l.heap) > 0 {
		return
	}
	lines, known := b.owners[l.owner].lines, b.countOf(l.key)
	lines[slices.Index(lines, l)] = lines[len(lines)-1]
	b.owners[l.owner].lines, b.spare = lines[:len(lines)-1], append(b.spare, l)
	known.lines--
	if known.lines == 0 {
		*known, b.shapes = b.shapes[len(b.shapes)-1], b.shapes[:len(b.shapes)-1]
	}
}

func (b *backlog) popRing(l *line) {
	const ahead = 32
	l.ring.Pop()
	// A long queue's stages have left the processor's cache. Reading some together waits for memory once, not for each.
	l.popped++
	if l.popped%ahead == 0 && l.ring.Len() >= ahead {
		for i := range ahead {
			s := l.ring.At(i).stage
			l.fetched += s.Waiting() + s.Job().Running()
		}
	}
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
	to.add(s)
	if p.UserOrder != nil {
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
	o.held = len(o.lines) > 0 && p.Held != nil && p.Held(user)
	if o.held || len(o.lines) == 0 {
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
