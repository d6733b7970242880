package sizing

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// DefaultTasks is the size of the bag whose makespan [Assess] gives when it is told none.
const DefaultTasks = 1000

// Assessment is what a given fleet delivers; docs/fleets.md has each formula. A time that never ends is nil.
type Assessment struct {
	Fleet                   map[string]int     `json:"fleet"`
	Mix                     map[string]float64 `json:"mix"`
	Tasks                   int                `json:"tasks"`
	HEETSeconds             *float64           `json:"heet_seconds"`
	SHEETSeconds            *float64           `json:"s_heet_seconds"`
	LowRateHEETSeconds      *float64           `json:"low_rate_heet_seconds"`
	Throughput              float64            `json:"throughput"`
	ExpectedThroughput      float64            `json:"expected_throughput"`
	PhasedThroughput        float64            `json:"phased_throughput"`
	RoutedThroughput        float64            `json:"routed_throughput"`
	MakespanSeconds         *float64           `json:"makespan_seconds"`
	ExpectedMakespanSeconds *float64           `json:"expected_makespan_seconds"`
	Calibration             *eet.Calibration   `json:"calibration"`
	RoutingTable            *RoutingTable      `json:"routing_table"`
	Explanation             *Explanation       `json:"explanation,omitempty"` // nil until set from [Explain]

	System   eet.System `json:"-"`
	Warnings []string   `json:"-"`
}

// Assess gives a system's HEET score and throughputs, and the makespan of a bag of so many tasks.
// Tasks may be 0 for [DefaultTasks]. The calibration, which may be nil, changes only the expected figures.
func Assess(s eet.System, tasks int, calibration *eet.Calibration) (*Assessment, error) {
	if tasks < 0 {
		return nil, input.Errorf("a bag needs at least one task")
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	routing, err := s.Route()
	if err != nil {
		return nil, err
	}
	tasks = cmp.Or(tasks, DefaultTasks)
	score, m, calibrated := s.Score(), s.Matrix, s
	if calibration != nil {
		calibrated.Matrix = m.WithOverhead(calibration.OverheadSeconds)
	}
	a := &Assessment{
		System: s, Fleet: byName(m.MachineTypes, s.Fleet), Mix: byName(m.TaskTypes, s.Mix), Tasks: tasks,
		HEETSeconds: finite(score.HEETSeconds), SHEETSeconds: finite(score.SHEETSeconds),
		Throughput: score.Throughput, ExpectedThroughput: calibrated.Score().Throughput,
		PhasedThroughput: s.PhasedThroughput(), RoutedThroughput: routing.Throughput,
		MakespanSeconds:         finite(score.MakespanSeconds(tasks)),
		ExpectedMakespanSeconds: finite(calibrated.ExpectedMakespanSeconds(tasks)),
		LowRateHEETSeconds:      lowRateHEET(s), Calibration: calibration, RoutingTable: newRoutingTable(m, routing),
		Warnings: append(selectiveWarning(s), smallBagWarning(s.Fleet, tasks)...),
	}
	if stranded := s.Stranded(); stranded != nil {
		a.Warnings = []string{"no machine of this fleet can run " + units.Few(stranded) +
			": add one that can, or leave it out with Options.Mix"}
	}
	return a, nil
}

func finite(seconds float64) *float64 {
	if !eet.CanRun(seconds) {
		return nil
	}
	return &seconds
}

// lowRateHEET is HEET at a low arrival rate, when one machine is busy at a time and they take turns:
// sum_j n_j m_j / sum_j n_j, over the machine types that can run the whole mix.
func lowRateHEET(s eet.System) *float64 {
	var seconds, machines float64
	for j, mean := range s.Matrix.MeanSeconds(s.Mix) {
		if eet.CanRun(mean) {
			seconds, machines = seconds+float64(s.Fleet[j])*mean, machines+float64(s.Fleet[j])
		}
	}
	if machines == 0 {
		return nil
	}
	return new(seconds / machines)
}

// selectiveWarning names the machine types of a fleet that cannot take just any task from a shared queue.
func selectiveWarning(s eet.System) []string {
	if names := s.Selective(); names != nil && s.Stranded() == nil {
		return []string{units.Few(names) + " cannot run the whole mix. The figures for one shared queue are for a " +
			"dispatcher that gives a free machine the oldest task it can run, and may be a few percent off"}
	}
	return nil
}

// smallBagWarning points out where the drain formula stops holding.
func smallBagWarning(fleet eet.Fleet, tasks int) []string {
	const fewTasksEach = 5
	if tasks <= fleet.Machines() || tasks >= fewTasksEach*fleet.Machines() {
		return nil
	}
	return []string{fmt.Sprintf("with %d tasks on %d machines the expected makespan may be off by half a task; "+
		"perfkit simulate is closer", tasks, fleet.Machines())}
}

// RoutingTable is an [eet.Routing] by name. Shares of 0 are left out.
type RoutingTable struct {
	Shares      map[string]map[string]float64 `json:"shares"` // by task type, then machine type
	Utilization map[string]float64            `json:"utilization"`
}

func newRoutingTable(m *eet.Matrix, routing eet.Routing) *RoutingTable {
	t := &RoutingTable{map[string]map[string]float64{}, byName(m.MachineTypes, routing.Utilization)}
	for i, row := range routing.Shares {
		shares := byName(m.MachineTypes, row)
		maps.DeleteFunc(shares, func(_ string, share float64) bool { return share == 0 })
		if len(shares) > 0 {
			t.Shares[m.TaskTypes[i]] = shares
		}
	}
	return t
}

func byName[T any](names []string, values []T) map[string]T {
	named := make(map[string]T, len(values))
	for at, value := range values {
		named[names[at]] = value
	}
	return named
}
