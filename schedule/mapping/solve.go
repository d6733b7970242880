package mapping

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfkit/perfkit/input"
)

// Algorithm names a way to schedule.
type Algorithm string

// The algorithms. All but Search ignore Options.Time and Options.Seed.
const (
	Search    Algorithm = "search"    // improves on the heuristics; on a workflow never worse than HEFT
	OLB       Algorithm = "olb"       // in input order, to the machine that can start first
	MET       Algorithm = "met"       // in input order, to the fastest cluster
	MCT       Algorithm = "mct"       // in input order, to the machine that ends it first
	MinMin    Algorithm = "min-min"   // next the task that can end first
	MaxMin    Algorithm = "max-min"   // next the task whose earliest end is last
	Sufferage Algorithm = "sufferage" // next the task that loses most on its second-best machine
	TopDown   Algorithm = "top-down"  // the best of the three before
	HEFT      Algorithm = "heft"      // by upward rank, to the earliest end, filling gaps
	MCP       Algorithm = "mcp"       // by latest possible start, to the earliest start, filling gaps
	Greedy    Algorithm = "greedy"    // as tasks become ready, to the earliest start
	ByCluster Algorithm = "cluster"   // a level at a time, dealt to whole clusters
	EMRSAI    Algorithm = "emrsa-1"   // to the cluster with the least power that keeps Options.Deadline
	EMRSAII   Algorithm = "emrsa-2"   // the same, by a cluster's mean power over the tasks in place of its least
	Frugal    Algorithm = "frugal"    // the same, by the energy of each task in place of power
	// All tries each of the others. It keeps the shortest schedule or, given a deadline and Problem.Watts,
	// the one that uses the least energy in time.
	All Algorithm = "all"
)

var heuristics = map[Algorithm]func(*instance) Schedule{
	OLB: (*instance).olb, MET: (*instance).met, MCT: (*instance).mct,
	MinMin: (*instance).minMin, MaxMin: (*instance).maxMin, Sufferage: (*instance).sufferage,
	TopDown: (*instance).topDown, HEFT: (*instance).heft, MCP: (*instance).mcp,
	Greedy: (*instance).greedy, ByCluster: (*instance).byCluster,
}

// Algorithms lists those that need nothing but times, Search last.
func Algorithms() []Algorithm {
	return []Algorithm{OLB, MET, MCT, MinMin, MaxMin, Sufferage, TopDown, HEFT, MCP, Greedy, ByCluster, Search}
}

// forEnergy lists those that need Options.Deadline and Problem.Watts.
var forEnergy = []Algorithm{EMRSAI, EMRSAII, Frugal}

// DefaultTime is how long a search may take unless Options say otherwise.
const DefaultTime = time.Second

// Options choose the method. The zero value searches for DefaultTime.
type Options struct {
	Algorithm Algorithm
	// Time limits all searching together. It is turned into an amount of work, so
	// the same Time and Seed give the same schedule unless Result.CutByClock is set.
	Time time.Duration
	Seed uint64
	// Repeatable does all of that work, however long it takes, and leaves out how long that was.
	Repeatable bool
	// Deadline, if above 0, is the makespan to keep to.
	Deadline float64

	// Select, if above 0, first chooses that many machines and maps onto those alone.
	Select int
	// Provision, if above 0, is the weight up to 1 of reserved machine time against makespan.
	Provision float64
	// Robust, if above 0, is the share by which the makespan may grow to make room for Noise.
	Robust float64
	// Noise, if set, has the schedule tried out with sampled times.
	Noise *Noise
}

// Result is a schedule and what is known about it.
type Result struct {
	Schedule  Schedule  `json:"-"`
	Algorithm Algorithm `json:"algorithm"` // that made it
	Makespan  float64   `json:"makespan_seconds"`
	// LowerBound is a makespan that no schedule on all the problem's machines can beat.
	LowerBound float64 `json:"lower_bound_seconds"`
	Reserved   float64 `json:"reserved_seconds"`
	Effort
	// CutByClock says that the clock cut a search short, so another run may differ.
	CutByClock bool `json:"cut_by_clock"`
	// Compared holds, under [All], each algorithm's makespan, and Skipped why any has none.
	Compared []Compared `json:"algorithms,omitempty"`
	Skipped  []error    `json:"-"`
	// TradeOffs holds, under Options.Provision, the Pareto front of makespan and reserved time.
	TradeOffs []TradeOff `json:"offers,omitempty"`
	// Trials holds, under Options.Noise, how Schedule fares, and then the schedules to compare it with.
	Trials []Trial `json:"trials,omitempty"`
}

// Compared is what one algorithm achieved.
type Compared struct {
	Algorithm Algorithm `json:"algorithm"`
	Makespan  float64   `json:"makespan_seconds"`
	Effort
}

// solver carries what the steps of one Solve share.
type solver struct {
	Options
	random *rand.Rand
	began  *time.Time // when the work on the schedule itself did
}

// Solve schedules a problem. Its errors are all bad input.
func Solve(p *Problem, opts Options) (*Result, error) {
	if opts.Algorithm == All {
		return solveByAll(p, opts)
	}
	opts.Algorithm = cmp.Or(opts.Algorithm, Search)
	budget := newBudget(cmp.Or(opts.Time, DefaultTime), opts.Repeatable)
	in, err := compile(p)
	if err != nil {
		return nil, err
	}
	if err := opts.check(in); err != nil {
		return nil, err
	}
	s := solver{opts, rand.New(rand.NewPCG(opts.Seed, 0)), new(time.Now())}
	mappingTime := budget.whole()
	if opts.Robust > 0 {
		mappingTime.to = 0.4
	}
	result, used, err := s.mapOntoPool(in, mappingTime)
	if err != nil {
		return nil, err
	}
	took := time.Since(*s.began)
	if opts.Noise != nil {
		s.tryUnderNoise(in, used, result, budget.whole())
	}
	if opts.Robust > 0 {
		took = time.Since(*s.began)
	}
	result.Algorithm, result.CutByClock = opts.Algorithm, budget.cutByClock
	result.Makespan, result.Reserved = result.Schedule.Makespan(), result.Schedule.Reserved()
	result.Effort = opts.effortOf(p, result, took)
	if !before(result.Makespan, result.LowerBound) {
		result.LowerBound = min(result.LowerBound, result.Makespan) // it may be above by rounding
	}
	return result, nil
}

func solveByAll(p *Problem, opts Options) (*Result, error) {
	var best *Result
	var all Result
	algorithms := Algorithms()
	if opts.Deadline > 0 && p.Watts != nil {
		algorithms = append(algorithms, forEnergy...)
	}
	for _, opts.Algorithm = range algorithms {
		result, err := Solve(p, opts)
		switch {
		case err != nil && best == nil: // the first takes any sound problem
			return nil, err
		case err != nil:
			all.Skipped = append(all.Skipped, err)
			continue
		case best == nil || result.beats(best):
			best = result
		}
		all.Compared = append(all.Compared, Compared{opts.Algorithm, result.Makespan, result.Effort})
		all.LowerBound, all.CutByClock = max(all.LowerBound, result.LowerBound), all.CutByClock || result.CutByClock
	}
	best.Compared, best.Skipped = all.Compared, all.Skipped
	best.LowerBound, best.CutByClock = min(all.LowerBound, best.Makespan), all.CutByClock
	return best, nil
}

func (o Options) check(in *instance) error {
	known := append(Algorithms(), forEnergy...)
	_, err := input.Find("algorithm", string(o.Algorithm), known, func(a Algorithm) string { return string(a) })
	switch {
	case err != nil:
		return err
	case slices.Contains(forEnergy, o.Algorithm) && (o.Deadline == 0 || in.Watts == nil):
		return input.Errorf("%s saves energy within a deadline: set Options.Deadline, and Options.Watts or Options.Joules",
			o.Algorithm)
	case o.Time < 0 || o.Select < 0 || !isTime(o.Robust) || !isTime(o.Deadline):
		return input.Errorf("the time, the deadline, the machines to select and the room for robustness cannot be negative")
	case !(o.Provision >= 0 && o.Provision <= 1):
		return input.Errorf("the weight of reserved time must be from 0 to 100%%")
	case o.Robust > 0 && o.Noise == nil:
		return input.Errorf("a robust schedule needs the noise that it should withstand")
	case o.Robust > 0 && o.Provision > 0:
		return input.Errorf("provisioning removes the slack that a robust schedule adds: choose one")
	}
	return cmp.Or(o.Noise.check(in.Problem), in.checkBatch(o.Algorithm))
}

// mapOntoPool returns the result so far and the part of the pool that it may use.
func (s solver) mapOntoPool(in *instance, budget phase) (*Result, subset, error) {
	m := in.relax(s.relaxationEffort(in, budget))
	result := &Result{LowerBound: m.lowerBound()}
	if s.Algorithm != Search {
		*s.began = time.Now()
	}
	if s.Provision == 0 && (s.Select == 0 || s.Select >= in.machines()) {
		if s.Algorithm == Search {
			result.Schedule, result.LowerBound = m.search(result.LowerBound, s.random, budget)
		} else {
			result.Schedule = s.runOn(in, budget)
		}
		return result, subset{in, indices(in.machines())}, nil
	}
	count := min(cmp.Or(s.Select, MaxMachines), in.machines(), len(in.Tasks)+in.clusters())
	ranked := in.rankMachines(count, result.LowerBound)
	used, err := in.subset(ranked)
	if err != nil {
		return nil, used, input.Errorf("the %d selected machines are too few: %w", len(ranked), err)
	}
	if s.Provision > 0 {
		result.TradeOffs, result.Schedule = s.provision(in, ranked, budget)
	} else {
		result.Schedule = used.toPool(s.runOn(used.instance, budget))
	}
	return result, used, nil
}

// runOn returns the algorithm's schedule alone, which spares a heuristic the relaxation.
func (s solver) runOn(in *instance, budget phase) Schedule {
	if heuristic, ok := heuristics[s.Algorithm]; ok {
		return heuristic(in)
	} else if slices.Contains(forEnergy, s.Algorithm) {
		return in.emrsa(s.Deadline, s.Algorithm)
	}
	m := in.relax(s.relaxationEffort(in, budget))
	schedule, _ := m.search(m.lowerBound(), s.random, budget)
	return schedule
}

func (s solver) relaxationEffort(in *instance, budget phase) float64 {
	if s.Algorithm == Search {
		return budget.left() / 2
	}
	return max(leastEffort, min(quickEffortPerCell*float64(len(in.rows)*in.clusters()), quickEffort))
}
