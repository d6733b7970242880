package policy

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// Speculation says which running tasks get a backup on a slot that no waiting task wants, and where.
// Of the stragglers, the one with the most time left goes first, to the fastest machine that is not slow.
type Speculation struct {
	// TimeLeft estimates a run's time to its end, from its progress.
	TimeLeft func(*cluster.Run) float64
	// Stragglers keeps those of all the running tasks that deserve a backup. Nil keeps all.
	Stragglers func([]Suspect) []Suspect
	// SlowAbove returns the slowness above which a machine is slow, given that of each machine in rising order:
	// the time that its tasks took, over what they would on the cluster's mean slot. With nil none is slow.
	SlowAbove func(sorted []float64) float64
	UseSlow   bool // a slow machine takes a backup when no other can
	// Blind lifts two limits: that only Settings.BackupShare of the slots run backups, by default a tenth and
	// always one, and that a backup must be expected to end before the original.
	Blind bool
}

// Suspect is a running task.
type Suspect struct {
	Run      *cluster.Run
	Slowness float64 // its estimated time in all, over that of such a task on the cluster's mean slot

	order     int64
	end, work float64
}

// Speculate adds backups to a scheduler. It looks at the running tasks while a slot is free: every
// Settings.HeartbeatSeconds, or by default about four times in the life of a task.
func (p *Scheduler) Speculate(rules Speculation) *Scheduler {
	const defaultShare = 0.1
	c := p.cluster
	s := &speculator{Speculation: rules, p: p, past: newHistory(c), picker: newPicker(c), typical: typicalSeconds(c)}
	s.room = max(1, int(cmp.Or(c.Options().Settings.BackupShare, defaultShare)*float64(c.Spec().Slots())))
	s.timer, s.machines, s.slowAbove = c.NewTimer(s.watch), make([]record, c.Machines()), never
	p.speculator, p.OnEnd = s, append(p.OnEnd, s.learn)
	return p
}

type speculator struct {
	Speculation
	p        *Scheduler
	past     *history
	picker   picker
	typical  func(*cluster.Profile) float64
	timer    *cluster.Timer
	nextLook float64
	suspects []Suspect
	offered  []int // by machine type: how many of the suspects it has been offered
	room     int
	backups  []bool // by run

	machines  []record
	ended     int // runs since slowAbove was set
	slowAbove float64
	sorted    []float64
}

// record is the time that a machine's tasks took, and what they would on the mean slot.
type record struct{ took, typical float64 }

func (s *speculator) learn(r *cluster.Run) {
	s.past.learn(r)
	if isBackup := at(&s.backups, r.ID()); *isBackup {
		*isBackup, s.room = false, s.room+1
	}
	if s.SlowAbove == nil {
		return
	}
	c := s.p.cluster
	took := c.Elapsed(r)
	if !r.Finished() {
		took += s.TimeLeft(r)
	}
	if work := s.past.known(r.Stage()); work > 0 && took < never {
		m := &s.machines[r.Machine()]
		m.took += took / c.Spec().Storage.Factor(r.Distance())
		m.typical += work * s.typical(r.Stage().Profile())
		s.ended++
	}
}

func (s *speculator) isSlow(m int) bool {
	const roundoff = 1e-9
	return s.machines[m].took > s.machines[m].typical*s.slowAbove*(1+roundoff)
}

// watch looks for stragglers if it is time to, and sees to it that it is called when it next is.
func (s *speculator) watch() {
	c := s.p.cluster
	if c.OpenMachines() == 0 || c.Running() == 0 {
		return
	}
	if c.Now() >= s.nextLook {
		s.look()
		for _, useSlow := range []bool{false, true} {
			if len(s.suspects) > 0 && (!useSlow || s.UseSlow) {
				s.place(useSlow)
			}
		}
	}
	if !s.timer.Pending() {
		s.timer.Set(s.nextLook - c.Now())
	}
}

func (s *speculator) look() {
	const looksPerTask = 4
	c, lives, anyHope := s.p.cluster, 0.0, false
	s.suspects, s.offered = s.suspects[:0], s.offered[:0]
	var profile *cluster.Profile
	var typical float64
	for r := range c.Runs() {
		if r.Stage().Profile() != profile {
			profile = r.Stage().Profile()
			typical = s.typical(profile)
		}
		elapsed, work := c.Elapsed(r), s.past.known(r.Stage())
		lives += max(elapsed, work*typical)
		if elapsed == 0 || r.Stage().IsGang() {
			continue
		}
		left := s.TimeLeft(r)
		if work == 0 { // then the run itself is all that is known
			work = (elapsed + left) / unitSeconds(c, r)
		}
		s.suspects = append(s.suspects, Suspect{r, (elapsed + left) / (work * typical), r.Order(), c.Now() + left, work})
		anyHope = anyHope || s.hasHope(&s.suspects[len(s.suspects)-1])
	}
	s.nextLook = c.Now() + cmp.Or(c.Options().Settings.HeartbeatSeconds, lives/float64(c.Running())/looksPerTask,
		typical/looksPerTask)
	if !anyHope {
		s.suspects = s.suspects[:0]
		return
	}
	if s.Stragglers != nil {
		s.suspects = s.Stragglers(s.suspects)
	}
	s.suspects = slices.DeleteFunc(s.suspects, func(one Suspect) bool { return !s.hasHope(&one) })
	slices.SortFunc(s.suspects, func(a, b Suspect) int { return cmp.Or(cmp.Compare(b.end, a.end), int(a.order-b.order)) })
	if s.SlowAbove != nil && s.ended > len(s.machines)/looksPerTask {
		s.sorted, s.ended = s.sorted[:0], 0
		for _, m := range s.machines {
			if m.typical > 0 {
				s.sorted = append(s.sorted, m.took/m.typical)
			}
		}
		slices.Sort(s.sorted)
		s.slowAbove = s.SlowAbove(s.sorted)
	}
}

// hasHope reports whether a suspect still runs alone, and some machine could outrun it.
func (s *speculator) hasHope(one *Suspect) bool {
	r := one.Run
	return r.Order() == one.order && r.IsRunning() && r.Twin() == nil && s.outruns(one, r.Stage().Profile().Fastest())
}

func (s *speculator) outruns(one *Suspect, unitSeconds float64) bool {
	return s.Blind || s.p.cluster.Now()+one.work*unitSeconds < one.end
}

func (s *speculator) suits(one *Suspect, m int) bool {
	c := s.p.cluster
	seconds := one.Run.Stage().Profile().Seconds(c.Kind(m))
	return m != one.Run.Machine() && s.outruns(one, seconds) &&
		s.outruns(one, seconds*c.Spec().Storage.Factor(c.BackupDistance(one.Run, m)))
}

func (s *speculator) place(useSlow bool) {
	s.picker.reset()
	for i := 0; i < len(s.suspects) && (s.room > 0 || s.Blind); i++ {
		one := &s.suspects[i]
		if !s.hasHope(one) {
			continue
		}
		score := func(stage *cluster.Stage, kind int) float64 {
			if s.Blind {
				return 0
			}
			return stage.Profile().Seconds(kind) + allowedIf(s.outruns(one, stage.Profile().Seconds(kind)))
		}
		takes := func(m int) bool { return (useSlow || !s.isSlow(m)) && s.suits(one, m) }
		if m := s.picker.best(one.Run.Stage(), score, false, takes); m != cluster.None {
			s.backUp(one.Run, m)
		}
	}
}

// offer gives a machine that has just come free the first straggler of the last look that it can help.
func (s *speculator) offer(m int) bool {
	if len(s.suspects) == 0 || s.room <= 0 && !s.Blind || s.isSlow(m) {
		return false
	}
	for next := at(&s.offered, s.p.cluster.Kind(m)); *next < len(s.suspects); *next++ {
		if one := &s.suspects[*next]; s.hasHope(one) && s.p.cluster.Fits(one.Run.Stage().Profile(), m) && s.suits(one, m) {
			s.backUp(one.Run, m)
			return true
		}
	}
	return false
}

func (s *speculator) backUp(original *cluster.Run, m int) {
	r := s.p.cluster.Backup(original, m)
	*at(&s.backups, r.ID()), s.room = true, s.room-1
	for _, hear := range s.p.OnStart {
		hear(r)
	}
	s.p.Changed(r.Stage())
}

// score is Hadoop's progress score, in which all phases count alike.
func score(c *cluster.Cluster, r *cluster.Run) float64 {
	phase, done := c.Progress(r)
	return (float64(phase) + done) / float64(r.Stage().Profile().Phases())
}

// timeLeft extrapolates a progress score at the rate so far.
func timeLeft(c *cluster.Cluster, r *cluster.Run, score float64) float64 {
	return c.Elapsed(r) * (1 - score) / score
}
