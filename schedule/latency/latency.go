// Package latency finds the cheapest fixed fleet that answers a percentile of some traffic within an objective.
//
// A [Service] gives each request a time on each machine type, from a matrix or from models. [Cheapest] rules fleets
// out by a queueing bound, and decides on the others by simulating the traffic on them. [Replay] does that for one
// given fleet. Package sizing answers the simpler question of throughput, with formulas.
//
// Every fleet meets the same requests with the same random draws, and a search is bounded by how many requests it
// simulates and not by the clock. So the same input gives the same answer on any computer.
package latency

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// BySize gives each machine type a range of the requests and a queue of its own. [sizing.FCFS] is one queue for all.
const BySize sizing.Routing = "size"

// The requests that a search may simulate, for the routing that was asked for and for each lesser question.
const (
	mainEffort = 240_000_000
	sideEffort = 60_000_000
)

// Options are a latency promise, and how to look for a fleet that keeps it.
type Options struct {
	ObjectiveSeconds float64        // from a request's arrival to its answer
	Percentile       float64        // of the requests that must meet it; 0 means 95
	Headroom         float64        // the promise must also hold if requests come this much faster
	Routing          sizing.Routing // empty means one queue; [sizing.Affinity] means [BySize]
	Frontier         bool           // also find the cheapest fleet for tighter and looser objectives

	Noise           *noise.Distribution // nil means as the models or the matrix say
	OverheadSeconds float64             // added to every time
	Seed            uint64
	Time            time.Duration // for each search, in place of a bound on the requests that it simulates
}

// Rental is the cheapest fleet that was found for one objective and routing. Without one, the fleet and cost are nil.
type Rental struct {
	ObjectiveSeconds float64        `json:"objective_seconds"`
	Routing          sizing.Routing `json:"routing"`
	Fleet            map[string]int `json:"fleet"`
	USDPerHour       *float64       `json:"usd_per_hour"`
	// Gap is 0 when the fleet is proven cheapest, or proven not to exist. Otherwise none is cheaper by a larger share.
	Gap float64 `json:"gap"`
	// Screened says that each fleet within the gap was tried on the hardest part of the traffic, and fell behind.
	Screened bool  `json:"screened,omitempty"`
	Counts   []int `json:"-"` // by machine type
}

// Single is the cheapest fleet of one machine type.
type Single struct {
	Type       string  `json:"machine_type"`
	Count      int     `json:"count"`
	USDPerHour float64 `json:"usd_per_hour"`
	Saving     float64 `json:"saving"` // the share of that cost which the chosen fleet saves
}

// Result is the cheapest fleet and how it fares, or the reason why there is none.
type Result struct {
	Rental
	*Forecast
	Percentile   float64         `json:"percentile"`
	Headroom     float64         `json:"headroom,omitempty"`
	Traffic      traffic.Summary `json:"traffic"`
	BestSingle   *Single         `json:"best_single"`   // nil if no one type will do
	OtherRouting *Rental         `json:"other_routing"` // nil where there is nothing to route
	Frontier     []Rental        `json:"frontier,omitempty"`
	Reason       string          `json:"reason,omitempty"`

	MachineTypes []string `json:"-"`
	Scatters     bool     `json:"-"` // run times were drawn, and not all the expected one
	Warnings     []string `json:"-"`
}

func (o *Options) settle() error {
	o.Percentile, o.Routing = cmp.Or(o.Percentile, model.DefaultPercentile), cmp.Or(o.Routing, sizing.FCFS)
	if o.Routing == sizing.Affinity {
		o.Routing = BySize
	}
	switch {
	case !(o.ObjectiveSeconds > 0) || math.IsInf(o.ObjectiveSeconds, 0):
		return input.Errorf("give the longest that a request may take, as in Options.ObjectiveSeconds=1s")
	case !(o.Percentile > 0 && o.Percentile < 100):
		return input.Errorf("Options.Percentile must be above 0 and below 100")
	case !(o.Headroom >= 0) || math.IsInf(o.Headroom, 0):
		return input.Errorf("Options.Headroom cannot be negative")
	case o.Routing != sizing.FCFS && o.Routing != BySize:
		return input.Unknown("routing", string(o.Routing), []string{string(sizing.FCFS), string(BySize)})
	}
	return nil
}

// Cheapest finds the cheapest fleet that keeps a promise. That none does is no error: see [Result.Reason].
func Cheapest(
	ctx context.Context, s Service, r *traffic.Requests, prices *pricing.List, opts Options,
) (*Result, error) {
	offers, err := sizing.OffersOf(s.MachineTypes(), prices)
	if err := cmp.Or(opts.settle(), err); err != nil {
		return nil, err
	}
	t, err := newStudy(s, r, offers, opts)
	if err != nil {
		return nil, err
	}
	result := t.newResult()
	p := t.problem(ctx, opts.ObjectiveSeconds, mainEffort)
	single := p.bestSingle()
	best := t.search(p, opts.Routing, single)
	result.Rental = t.rental(p, opts.Routing, best)
	if len(offers) > 1 && len(r.Kinds) > 1 {
		other, side := BySize, t.problem(ctx, opts.ObjectiveSeconds, sideEffort)
		if opts.Routing == BySize {
			other = sizing.FCFS
		}
		result.OtherRouting = new(t.rental(side, other, t.search(side, other, single)))
	}
	if opts.Frontier {
		result.Frontier = t.frontier(ctx, result.Rental)
	}
	if best.fleet == nil {
		result.Reason, err = t.whyNone(p, best)
		return result, cmp.Or(ctx.Err(), err)
	}
	result.Forecast = t.forecast(best)
	if j := slices.IndexFunc(single, func(count int) bool { return count > 0 }); j >= 0 {
		result.BestSingle = &Single{Type: s.MachineTypes()[j], Count: single[j], USDPerHour: p.cost(single)}
		if p.cost(single) > 0 {
			result.BestSingle.Saving = 1 - p.cost(best.fleet)/p.cost(single)
		}
	}
	return result, ctx.Err()
}

// Replay runs traffic through a given fleet, from one queue. The objective and the prices may be missing.
func Replay(s Service, r *traffic.Requests, fleet []int, prices *pricing.List, opts Options) (*Result, error) {
	objective := opts.ObjectiveSeconds
	opts.ObjectiveSeconds, opts.Headroom = cmp.Or(objective, math.MaxFloat32), 0
	if len(fleet) != len(s.MachineTypes()) || slices.Min(fleet) < 0 || slices.Max(fleet) == 0 {
		return nil, input.Errorf("the fleet needs a count for each of %d machine types, and a machine", len(s.MachineTypes()))
	}
	offers, err := make([]sizing.Offer, len(fleet)), opts.settle()
	if prices != nil && err == nil {
		offers, err = sizing.OffersOf(s.MachineTypes(), prices)
	}
	if err != nil {
		return nil, err
	}
	for j, count := range fleet {
		offers[j].MaxCount = count
	}
	t, err := newStudy(s, r, offers, opts)
	if err != nil {
		return nil, err
	}
	result, given := t.newResult(), found{fleet: fleet, floor: math.Inf(1)}
	result.Rental = t.rental(t.problem(context.Background(), objective, 0), sizing.FCFS, given)
	result.Forecast = t.forecast(given)
	if prices == nil {
		result.USDPerHour = nil
	}
	return result, nil
}

// frontier lets a fleet for a tighter objective stand for a looser one, if the search finds none as cheap.
func (t *study) frontier(ctx context.Context, chosen Rental) (frontier []Rental) {
	for _, factor := range []float64{0.1, 0.2, 0.5, 1, 2, 5, 10} {
		point := chosen
		if factor != 1 {
			p := t.problem(ctx, factor*chosen.ObjectiveSeconds, sideEffort)
			point = t.rental(p, chosen.Routing, t.search(p, chosen.Routing, p.bestSingle()))
		}
		tighter := list.Where(frontier, func(r Rental) bool { return r.Fleet != nil })
		if last := len(tighter) - 1; last >= 0 && (point.Fleet == nil || *tighter[last].USDPerHour < *point.USDPerHour) {
			point.Fleet, point.Counts, point.USDPerHour = tighter[last].Fleet, tighter[last].Counts, tighter[last].USDPerHour
		}
		frontier = append(frontier, point)
	}
	return frontier
}
