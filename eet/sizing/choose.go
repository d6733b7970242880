package sizing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/pricing"
)

// DefaultPoints is the most fleets on a frontier, unless [Options.Points] says otherwise.
const DefaultPoints = 20

// Options say what [Choose] is to find: one of the three goals, the frontier, or both.
type Options struct {
	Throughput       float64 // the cheapest fleet that delivers so many tasks a second
	MakespanSeconds  float64 // the cheapest that finishes a bag of Tasks in this time
	BudgetUSDPerHour float64 // the fastest at this cost or less
	Tasks            int
	Headroom         float64 // the share by which to beat the throughput or the makespan
	Frontier         bool    // also list up to Points fleets of rising cost and throughput
	Points           int

	Mix         eet.Mix          // nil means the matrix's default
	Routing     Routing          // empty means FCFS
	Calibration *eet.Calibration // its overhead is added to every time; may be nil
	Time        time.Duration    // for the goal, and again for the frontier; 0 means the package's default
}

// Rental is a [Choice] as JSON holds it, with its machine types by name. Without a fleet, the fleet and cost are nil.
type Rental struct {
	Choice     Choice         `json:"-"`
	Fleet      map[string]int `json:"fleet"`
	USDPerHour *float64       `json:"usd_per_hour"`
	Throughput float64        `json:"throughput"`
	Gap        float64        `json:"gap"`
}

// Result is the best fleet for a goal, or the reason why there is none.
type Result struct {
	Rental
	Routing Routing `json:"routing"`
	// Headroom is the share by which the goal is beaten, or of the budget that is unspent.
	Headroom                *float64         `json:"headroom,omitempty"`
	ExpectedMakespanSeconds float64          `json:"expected_makespan_seconds,omitempty"`
	Calibration             *eet.Calibration `json:"calibration"`
	RoutingTable            *RoutingTable    `json:"routing_table,omitempty"`
	Reason                  string           `json:"reason,omitempty"` // why there is no fleet
	Frontier                []Rental         `json:"frontier,omitempty"`

	Problem  Problem  `json:"-"` // with the overhead in its times
	Options  Options  `json:"-"`
	Warnings []string `json:"-"`
}

// Choose finds the best fleet for a goal. That no fleet meets it is no error: see [Result.Reason].
func Choose(ctx context.Context, m *eet.Matrix, prices *pricing.List, opts Options) (*Result, error) {
	offers, err := Offers(m, prices)
	p := Problem{Matrix: m, Mix: opts.Mix, Offers: offers, Routing: cmp.Or(opts.Routing, FCFS)}
	if p.Mix == nil {
		p.Mix = m.DefaultMix()
	}
	if err := cmp.Or(opts.check(), err, p.check()); err != nil {
		return nil, err
	}
	if opts.Calibration != nil {
		p.Matrix = m.WithOverhead(opts.Calibration.OverheadSeconds)
	}
	r := &Result{Problem: p, Options: opts, Routing: p.Routing, Calibration: opts.Calibration}
	if opts.goals() != nil {
		err = r.meetGoal(ctx)
	}
	if err == nil && opts.Frontier {
		err = r.traceFrontier(ctx)
	}
	if errors.Is(err, ErrUndecided) {
		return nil, fmt.Errorf("%w: allow it more with Options.Time", err)
	}
	if p.Routing == FCFS && r.Fleet != nil {
		r.Warnings = selectiveWarning(p.system(r.Choice.Fleet))
	}
	r.Warnings = append(r.Warnings, smallBagWarning(r.Choice.Fleet, opts.Tasks)...)
	return r, err
}

// goals names the goals that are set.
func (o Options) goals() (names []string) {
	for at, value := range []float64{o.Throughput, o.MakespanSeconds, o.BudgetUSDPerHour} {
		if value != 0 {
			names = append(names, "Options."+[]string{"Throughput", "MakespanSeconds", "BudgetUSDPerHour"}[at])
		}
	}
	return names
}

func (o Options) check() error {
	switch goals := o.goals(); {
	case len(goals) > 1:
		return input.Errorf("give one goal, not both %s and %s", goals[0], goals[1])
	case goals == nil && !o.Frontier:
		return input.Errorf("give a goal: Options.Throughput, Options.MakespanSeconds with Options.Tasks, " +
			"Options.BudgetUSDPerHour or Options.Frontier")
	case (o.MakespanSeconds == 0) != (o.Tasks == 0):
		return input.Errorf("Options.MakespanSeconds and Options.Tasks go together")
	case o.Headroom != 0 && o.Throughput == 0 && o.MakespanSeconds == 0:
		return input.Errorf("Options.Headroom needs Options.Throughput or Options.MakespanSeconds")
	case o.Headroom < 0:
		return input.Errorf("Options.Headroom cannot be negative")
	}
	return nil
}

func (r *Result) rental(choice Choice) Rental {
	fleet := byName(r.Problem.Matrix.MachineTypes, choice.Fleet)
	return Rental{choice, fleet, &choice.USDPerHour, choice.Throughput, choice.Gap}
}

func (r *Result) meetGoal(ctx context.Context) (err error) {
	p, o := r.Problem, r.Options
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.Time, p.timeLeft(ctx)))
	defer cancel()
	var choice Choice
	var headroom float64
	switch {
	case o.Throughput != 0:
		choice, err = p.Cheapest(ctx, o.Throughput*(1+o.Headroom))
		headroom = choice.Throughput/o.Throughput - 1
	case o.MakespanSeconds != 0:
		choice, err = p.CheapestForBag(ctx, o.Tasks, o.MakespanSeconds/(1+o.Headroom))
		headroom = o.MakespanSeconds/choice.MakespanSeconds - 1
	default:
		choice, err = p.Fastest(ctx, o.BudgetUSDPerHour)
		headroom = 1 - choice.USDPerHour/o.BudgetUSDPerHour
	}
	if err != nil {
		return r.explainFailure(err)
	}
	r.Rental, r.Headroom, r.ExpectedMakespanSeconds = r.rental(choice), new(max(0, headroom)), choice.MakespanSeconds
	if choice.Table != nil {
		r.RoutingTable = newRoutingTable(p.Matrix, *choice.Table)
	}
	return nil
}

// explainFailure turns the lack of a fleet into a reason, and passes other errors on.
func (r *Result) explainFailure(err error) error {
	if !errors.Is(err, ErrNoFleet) {
		return err
	}
	largest, err := r.Problem.evaluate(r.Problem.maxCounts())
	switch o, stranded := r.Options, r.Problem.system(largest.Fleet).Stranded(); {
	case stranded != nil:
		r.Reason = "no machine on offer can run " + units.Few(stranded)
	case o.BudgetUSDPerHour > 0:
		r.Reason = units.Dollars(o.BudgetUSDPerHour) + "/h does not pay for machines that can run the mix"
	case o.MakespanSeconds > 0 && float64(o.Tasks)*(1+o.Headroom)/largest.Throughput < o.MakespanSeconds:
		r.Reason = "there is throughput enough on offer, but the last and longest tasks would end too late"
	default:
		r.Reason = fmt.Sprintf("all the machines on offer deliver %s, for %s/h; raise a max_count",
			units.Rate(largest.Throughput), units.Dollars(largest.USDPerHour))
	}
	return err
}

// traceFrontier goes to twice the chosen fleet's throughput. Without one it goes
// as far as the machines on offer do, counting ten of a type that has no limit.
func (r *Result) traceFrontier(ctx context.Context) error {
	const inPlaceOfUnlimited = 10
	p, top := r.Problem, 2*r.Throughput
	if top == 0 {
		fleet := p.maxCounts()
		for j, count := range fleet {
			if count == Unlimited {
				fleet[j] = inPlaceOfUnlimited
			}
		}
		largest, err := p.evaluate(fleet)
		if err != nil {
			return err
		}
		top = largest.Throughput
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.Options.Time, p.timeLeft(ctx)))
	defer cancel()
	frontier, err := p.Frontier(ctx, top, cmp.Or(r.Options.Points, DefaultPoints))
	for _, choice := range frontier {
		r.Frontier = append(r.Frontier, r.rental(choice))
	}
	return r.explainFailure(err)
}
