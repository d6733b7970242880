package cluster

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/units"
)

// Profile is a task type worked out for one cluster: what a scheduler could know from profiling it.
// It never changes, so many stages may share one.
type Profile struct {
	taskType int
	seconds  []float64 // by machine type
	peak     Amounts
	needs    Amounts
	phases   []phase
	input    bool
	shape    uint64
	fastest  float64
	rate     float64 // units of work a second, if the whole cluster ran nothing else
}

type phase struct {
	demand Amounts
	share  []float64 // of the task's time, by machine type; no policy sees it
}

// roundoff is the share by which a sum of demands may seem to exceed a capacity that it only fills.
const roundoff = 1e-9

// Profile works out a task type. Each figure of demand that is not negative replaces the type's own; it may be nil.
func (s *Spec) Profile(taskType int, demand *Amounts) *Profile {
	t := s.Tasks[taskType]
	p := &Profile{taskType: taskType, input: !t.NoInput, fastest: math.Inf(1), seconds: make([]float64, len(s.Machines))}
	phases, weight := t.Phases, 0.0
	if len(phases) == 0 {
		phases = []Phase{{1, t.Demand}}
	}
	for _, one := range phases {
		weight += one.Weight
	}
	for _, one := range phases {
		for r := 0; demand != nil && r < len(s.Resources); r++ {
			if demand[r] >= 0 {
				one.Demand[r] = demand[r]
			}
		}
		p.add(s, one.Weight/weight, one.Demand)
	}
	for kind, m := range s.Machines {
		for _, one := range p.phases {
			one.share[kind] /= p.seconds[kind]
		}
		p.seconds[kind] /= cmp.Or(m.Speed, 1)
		if t.Seconds != nil {
			p.seconds[kind] *= t.Seconds[kind]
		}
		fit := s.fit(kind, s.limit(kind), &p.peak, &Amounts{})
		if fit == 0 || m.Count == 0 || !eet.CanRun(p.seconds[kind]) {
			p.seconds[kind] = math.Inf(1)
			continue
		}
		p.fastest, p.shape = min(p.fastest, p.seconds[kind]), scramble(p.shape+uint64(kind)+1)
		p.rate += float64(m.Count*fit) / p.seconds[kind]
	}
	for r := range s.Resources {
		p.shape = scramble(scramble(p.shape+math.Float64bits(p.peak[r])) + math.Float64bits(p.phases[0].demand[r]))
	}
	return p
}

// add appends a phase, whose time is split among the resources that do work as its demand for them is.
func (p *Profile) add(s *Spec, weight float64, demand Amounts) {
	var needs Amounts
	for r := range s.Resources {
		p.peak[r] = max(p.peak[r], demand[r])
		if s.Paced(r) {
			needs[r] = demand[r]
		}
	}
	total, share := floats.Sum(needs[:]), make([]float64, len(s.Machines))
	if total > 0 {
		floats.Scale(weight/total, needs[:])
		floats.Add(p.needs[:], needs[:])
	}
	for kind, m := range s.Machines {
		for r, need := range needs {
			share[kind] += need / cmp.Or(m.Speeds[r], 1)
		}
		share[kind] = cmp.Or(share[kind], weight)
		p.seconds[kind] += share[kind]
	}
	p.phases = append(p.phases, phase{demand, share})
}

// fit returns how many tasks with a demand a machine has room for beside what is used, up to its free slots.
func (s *Spec) fit(kind, slots int, demand, used *Amounts) int {
	room := float64(min(slots, MaxSlots))
	for r, resource := range s.Resources {
		if capacity := s.Machines[kind].Capacity[r]; demand[r] > 0 && (!resource.Shared || capacity == 0) {
			room = min(room, (capacity*(1+roundoff)-used[r])/demand[r])
		}
	}
	return int(max(room, 0))
}

// Misfit says why no machine can run a stage, or is empty if one can.
func (s *Spec) Misfit(stage *StageSpec) string {
	p, room := stage.Profile, 0
	if p.rate > 0 && !stage.Gang {
		return ""
	}
	var wants []string
	for r, resource := range s.Resources {
		if p.peak[r] > 0 {
			wants = append(wants, resource.Name+" "+units.Amount(p.peak[r]))
		}
	}
	for kind, m := range s.Machines {
		if p.RunsOn(kind) {
			room += m.Count * s.fit(kind, s.limit(kind), &p.peak, &Amounts{})
		}
	}
	switch name := s.Tasks[p.taskType].Name; {
	case room >= stage.Tasks:
		return ""
	case room > 0:
		return fmt.Sprintf("its %d tasks must run at once, and the cluster has room for %d", stage.Tasks, room)
	case wants == nil:
		return fmt.Sprintf("no machine of the cluster can run the task type %s", name)
	default:
		return fmt.Sprintf("a task of type %s that needs %s fits no machine", name, strings.Join(wants, " and "))
	}
}

// Type returns the index of the task type in [Spec.Tasks].
func (p *Profile) Type() int { return p.taskType }

// Seconds returns the expected time of one unit of work on a machine type, or +Inf if it cannot run there.
func (p *Profile) Seconds(kind int) float64 { return p.seconds[kind] }

// RunsOn reports whether the cluster has machines of a type, and an empty one can run the task.
func (p *Profile) RunsOn(kind int) bool { return p.seconds[kind] <= math.MaxFloat64 }

// Fastest returns the least of [Profile.Seconds].
func (p *Profile) Fastest() float64 { return p.fastest }

// Rate returns the units of work a second that the cluster would do if it ran nothing else.
func (p *Profile) Rate() float64 { return p.rate }

// Demand returns the most that any phase uses of each resource.
func (p *Profile) Demand() Amounts { return p.peak }

// Needs returns the share of a task's time that each resource takes on a machine of speed 1.
func (p *Profile) Needs() Amounts { return p.needs }

// Phases returns how many phases a task has.
func (p *Profile) Phases() int { return len(p.phases) }

// PhaseDemand returns what one phase uses of each resource.
func (p *Profile) PhaseDemand(phase int) Amounts { return p.phases[phase].demand }

// Shape is the same for profiles whose tasks always fit the same machines.
func (p *Profile) Shape() uint64 { return p.shape }

// scramble is the output function of the SplitMix64 generator.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
