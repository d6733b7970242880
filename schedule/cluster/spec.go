package cluster

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
)

// Limits on a cluster.
const (
	MaxMachines  = 100_000
	MaxSlots     = 10_000_000 // in all
	MaxResources = 6
	MaxReplicas  = 16
	MaxPhases    = 16
)

// Amounts has a figure for each of a cluster's resources, in the order of [Spec.Resources].
type Amounts [MaxResources]float64

// Resource is something that a machine has and a task uses, besides a slot.
type Resource struct {
	Name string
	// Shared says that tasks may ask for more than there is, which slows those that use it.
	// Any other resource is reserved: a task starts only where enough is free.
	Shared bool
}

// MachineType is a number of identical machines.
type MachineType struct {
	Name     string
	Count    int
	Slots    int // the most tasks at once; 0 means 1, or no limit on a machine that has the reserved resource "cpu"
	Capacity Amounts
	Speed    float64 // divides every task's time; 0 means 1
	Speeds   Amounts // divide the part of the time that a task spends on each resource; 0 means 1
}

// TaskType says what tasks of one kind take and need.
type TaskType struct {
	Name    string
	Seconds []float64 // for one unit of work, by machine type, +Inf where it cannot run; nil means 1 everywhere
	Demand  Amounts   // if it has no Phases
	Phases  []Phase
	NoInput bool // it reads no stored block, even in a job's first stage
}

// Phase is a part of a task.
type Phase struct {
	Weight float64 // its part of the time on a machine of speed 1
	Demand Amounts
}

// Storage says where input lies. Each task of a job's first stages reads one block, if Replicas is above 0.
type Storage struct {
	Replicas     int     // how many machines, drawn at random, hold each block
	RackFactor   float64 // multiplies the time of a task whose block is on another machine of its rack; 0 means 1
	RemoteFactor float64 // the same for another rack
}

// Spec describes a cluster. Machines are numbered from 0, type by type, and dealt to the racks in turn.
type Spec struct {
	Resources []Resource
	Machines  []MachineType
	Tasks     []TaskType
	Racks     int // 0 means that each machine is a rack of its own
	Storage   Storage
}

// FromMatrix returns the simplest cluster: a fleet whose machines each run one task at a time.
func FromMatrix(m *eet.Matrix, fleet eet.Fleet) *Spec {
	s := &Spec{}
	for kind, name := range m.MachineTypes {
		s.Machines = append(s.Machines, MachineType{Name: name, Count: fleet[kind]})
	}
	for i, name := range m.TaskTypes {
		s.Tasks = append(s.Tasks, TaskType{Name: name, Seconds: m.Seconds[i]})
	}
	return s
}

// Fleet lists the machines, as in "cpu=8,gpu=2".
func (s *Spec) Fleet() string {
	m, fleet := &eet.Matrix{}, eet.Fleet{}
	for _, t := range s.Machines {
		m.MachineTypes, fleet = append(m.MachineTypes, t.Name), append(fleet, t.Count)
	}
	return m.FormatFleet(fleet)
}

// Size returns the number of machines.
func (s *Spec) Size() (machines int) {
	for _, m := range s.Machines {
		machines += m.Count
	}
	return machines
}

// CPU returns the index of the reserved resource "cpu", or [None]. A task takes 1 of it unless it says otherwise.
func (s *Spec) CPU() int { return slices.Index(s.Resources, Resource{Name: "cpu"}) }

// limit returns the most tasks that a machine of a type may hold.
func (s *Spec) limit(kind int) int {
	if cpu := s.CPU(); s.Machines[kind].Slots == 0 && cpu != None && s.Machines[kind].Capacity[cpu] > 0 {
		return math.MaxInt32
	}
	return max(1, s.Machines[kind].Slots)
}

// Width returns a machine type's slots or, if it has no limit, its processors. Shares are counted in these.
func (s *Spec) Width(kind int) int {
	if s.limit(kind) == math.MaxInt32 {
		return int(math.Ceil(min(s.Machines[kind].Capacity[s.CPU()], 2*MaxSlots)))
	}
	return s.limit(kind)
}

// Slots returns the sum of all machines' [Spec.Width].
func (s *Spec) Slots() (slots int) {
	for kind, m := range s.Machines {
		slots += m.Count * s.Width(kind)
	}
	return slots
}

// Paced reports whether a resource does work, so that its use is a part of a task's time: it is shared, or has a speed.
func (s *Spec) Paced(resource int) bool {
	return s.Resources[resource].Shared ||
		slices.ContainsFunc(s.Machines, func(m MachineType) bool { return m.Speeds[resource] > 0 })
}

// CheckDemand refuses an amount so far below every machine's that its unit must be another.
func (s *Spec) CheckDemand(resource int, amount float64) error {
	const slightest = 1e-6
	most := 0.0
	for _, m := range s.Machines {
		most = max(most, m.Capacity[resource])
	}
	if amount > 0 && amount < slightest*most {
		return input.Errorf("%g of %s is under a millionth of a machine's: write its unit, as in 4Gi",
			amount, s.Resources[resource].Name)
	}
	return nil
}

const largest = 1e18

func outOfRange(value float64) bool { return !(value >= 0 && value <= largest) }

// Check reports the first figure that is out of range.
func (s *Spec) Check() error {
	for _, m := range s.Machines {
		figures := slices.Concat(m.Capacity[:], m.Speeds[:], []float64{m.Speed, float64(m.Count), float64(m.Slots)})
		if slices.ContainsFunc(figures, outOfRange) || m.Slots > MaxSlots {
			return input.Errorf("the machine type %s has a figure that is negative or too large", m.Name)
		}
	}
	for _, t := range s.Tasks {
		switch {
		case t.Seconds != nil && len(t.Seconds) != len(s.Machines):
			return input.Errorf("the task type %s needs a time for each machine type", t.Name)
		case len(t.Phases) > MaxPhases:
			return input.Errorf("the task type %s has more phases than the limit of %d", t.Name, MaxPhases)
		case slices.ContainsFunc(t.Phases, func(p Phase) bool { return p.Weight == 0 || outOfRange(p.Weight) }):
			return input.Errorf("each phase of the task type %s needs a weight above 0", t.Name)
		}
	}
	switch {
	case len(s.Resources) > MaxResources:
		return input.Errorf("%d resources are above the limit of %d", len(s.Resources), MaxResources)
	case s.Size() == 0:
		return input.Errorf("the cluster has no machines")
	case s.Size() > MaxMachines:
		return input.Errorf("%d machines are above the limit of %d for a simulation", s.Size(), MaxMachines)
	case s.Slots() > MaxSlots:
		return input.Errorf("%d slots are above the limit of %d for a simulation", s.Slots(), MaxSlots)
	case s.Storage.Replicas < 0 || s.Storage.Replicas > MaxReplicas:
		return input.Errorf("a block has from 0 to %d replicas", MaxReplicas)
	case s.Racks < 0 || !(cmp.Or(s.Storage.RackFactor, 1) >= 1 && cmp.Or(s.Storage.RemoteFactor, 1) >= 1):
		return input.Errorf("racks cannot be negative, and reading from afar cannot be faster than 1")
	}
	return nil
}
