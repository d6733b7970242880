// Package sizing says what a fleet delivers, with [Assess], and finds the best fleet to rent, with [Choose]:
// the cheapest for a throughput or a makespan, or the fastest for a budget. A [Problem] has the single searches.
//
// Under one shared queue each machine adds a fixed throughput, and the question is a
// bounded knapsack. Under affinity routing it is an integer program, solved by branch
// and bound over the counts with the routing as its linear relaxation. So is one queue with
// machines that can run only part of the mix. A makespan adds the drain to either,
// and branches until the bound on it is tight.
//
// Answers are exact to a billionth. A search ends with its context, or if that has no deadline after
// 0.8 s, or 2 s under affinity. [Choice.Gap] then says what is proven.
// Every fleet is evaluated by package eet's own formulas before it is returned.
package sizing

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/pricing"
)

// Unlimited is the MaxCount of a machine type that is always to be had.
const Unlimited = eet.MaxMachines

// tolerance is the relative difference below which two costs or throughputs are the same.
const tolerance = 1e-9

// The ways in which a search gives no fleet.
var (
	ErrNoFleet   = errors.New("no fleet meets the target")
	ErrUndecided = errors.New("the search found no fleet in its time, and did not prove that there is none")
)

// Routing is how tasks reach machines.
type Routing string

// The routings.
const (
	FCFS     Routing = "fcfs"     // one queue, from which any free machine takes the next task
	Affinity Routing = "affinity" // each task type goes to the machine types that suit it
)

// Offer is the terms on which a machine type is rented.
type Offer struct {
	USDPerHour float64
	MaxCount   int // 0 allows none; see [Unlimited]
}

// Offers looks up each machine type in a price list.
func Offers(m *eet.Matrix, prices *pricing.List) ([]Offer, error) {
	return OffersOf(m.MachineTypes, prices)
}

// OffersOf is [Offers] for machine types by name.
func OffersOf(machineTypes []string, prices *pricing.List) ([]Offer, error) {
	offers := make([]Offer, len(machineTypes))
	for j, name := range machineTypes {
		price, err := prices.Of(name)
		if err != nil {
			return nil, err
		}
		offers[j] = Offer{price.USDPerHour, Unlimited}
		if price.MaxCount != nil {
			offers[j].MaxCount = min(*price.MaxCount, Unlimited)
		}
	}
	return offers, nil
}

// Problem is the work to be done and the machines on offer. For a dispatch overhead, use [eet.Matrix.WithOverhead].
type Problem struct {
	Matrix  *eet.Matrix
	Mix     eet.Mix
	Offers  []Offer // by machine type
	Routing Routing // empty means FCFS
}

// Choice is a fleet and what it delivers.
type Choice struct {
	Fleet      eet.Fleet
	USDPerHour float64
	Throughput float64 // tasks a second
	// MakespanSeconds is the expected time of the bag; only [Problem.CheapestForBag] sets it.
	MakespanSeconds float64
	// Table is the routing table; nil under FCFS.
	Table *eet.Routing
	// Gap is 0 when the fleet is proven best. After a search that was cut short, no
	// fleet is cheaper, or for a budget faster, by more than this share.
	Gap float64
}

// Cheapest finds the cheapest fleet that delivers a throughput, in tasks a second.
// Under FCFS it is the fastest of those that cost the same.
func (p Problem) Cheapest(ctx context.Context, throughput float64) (Choice, error) {
	return p.solve(ctx, "throughput", throughput, func(ctx context.Context, m *instance) (Choice, error) {
		if p.branches() {
			return m.cheapestRouted(ctx, throughput, nil)
		}
		return m.cheapestQueued(ctx, throughput)
	})
}

// Fastest finds the fleet with the highest throughput within a budget, in dollars
// an hour, and the cheapest of those that are as fast.
func (p Problem) Fastest(ctx context.Context, usdPerHour float64) (Choice, error) {
	return p.solve(ctx, "budget", usdPerHour, func(ctx context.Context, m *instance) (Choice, error) {
		for j, offer := range p.Offers {
			if offer.USDPerHour == 0 && offer.MaxCount == Unlimited {
				return Choice{}, input.Errorf("%q is free and has no max_count, so no budget limits the fleet",
					p.Matrix.MachineTypes[j])
			}
		}
		if p.branches() {
			return m.fastestRouted(ctx, m.budget(usdPerHour))
		}
		return m.fastestQueued(ctx, m.budget(usdPerHour))
	})
}

// CheapestForBag finds the cheapest fleet whose expected makespan for a bag of tasks, the drain included,
// is within seconds. Under Affinity no task is routed to a machine on which it alone takes longer.
func (p Problem) CheapestForBag(ctx context.Context, tasks int, seconds float64) (Choice, error) {
	if tasks < 1 {
		return Choice{}, input.Errorf("a bag needs at least one task")
	}
	if p.Routing == Affinity {
		p.Matrix = within(p.Matrix, seconds)
	}
	choice, err := p.solve(ctx, "makespan", seconds, func(ctx context.Context, m *instance) (Choice, error) {
		if p.branches() {
			return m.cheapestRoutedBag(ctx, bag{tasks, seconds})
		}
		return m.cheapestQueuedBag(ctx, bag{tasks, seconds})
	})
	if err == nil {
		choice.MakespanSeconds = p.makespan(choice, tasks)
	}
	return choice, err
}

// branches reports whether machines do not each add a fixed throughput, so that the question is no knapsack.
// The best routing then bounds what one queue delivers too.
func (p Problem) branches() bool {
	return p.Routing == Affinity || p.system(p.maxCounts()).Selective() != nil
}

// maxCounts is the fleet of every machine on offer, whose throughput no other beats.
func (p Problem) maxCounts() eet.Fleet {
	return list.Map(p.Offers, func(o Offer) int { return o.MaxCount })
}

func (p Problem) usdPerHour() []float64 {
	return list.Map(p.Offers, func(o Offer) float64 { return o.USDPerHour })
}

func (p Problem) solve(ctx context.Context, name string, target float64,
	search func(context.Context, *instance) (Choice, error)) (Choice, error) {
	if err := p.check(); err != nil {
		return Choice{}, err
	}
	if !(target > 0) || math.IsInf(target, 0) {
		return Choice{}, input.Errorf("the %s must be above 0, and is %g", name, target)
	}
	ctx, cancel := context.WithTimeout(ctx, p.timeLeft(ctx))
	defer cancel()
	found, err := search(ctx, newInstance(p))
	if err != nil {
		return Choice{}, err
	}
	choice, err := p.evaluate(found.Fleet)
	choice.Gap = found.Gap
	return choice, err
}

func (p Problem) timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	if p.branches() {
		return 2 * time.Second
	}
	return 800 * time.Millisecond
}

func (p Problem) check() error {
	if err := p.system(p.Matrix.OneOfEach()).Check(); err != nil {
		return err
	}
	if p.Routing != "" && p.Routing != FCFS && p.Routing != Affinity {
		return input.Unknown("routing", string(p.Routing), []string{string(FCFS), string(Affinity)})
	}
	if len(p.Offers) != len(p.Matrix.MachineTypes) {
		return input.Errorf("%d offers for %d machine types", len(p.Offers), len(p.Matrix.MachineTypes))
	}
	for j, offer := range p.Offers {
		priced := offer.USDPerHour >= 0 && offer.USDPerHour <= pricing.MaxUSDPerHour
		if !priced || offer.MaxCount < 0 || offer.MaxCount > Unlimited {
			return input.Errorf("the price or the most machines of %q is out of range", p.Matrix.MachineTypes[j])
		}
	}
	return nil
}

func (p Problem) system(fleet eet.Fleet) eet.System {
	return eet.System{Matrix: p.Matrix, Fleet: fleet, Mix: p.Mix}
}

func (p Problem) evaluate(fleet eet.Fleet) (Choice, error) {
	choice := Choice{Fleet: fleet, USDPerHour: dot(fleet, p.usdPerHour())}
	if p.Routing != Affinity {
		choice.Throughput = p.system(fleet).Score().Throughput
		return choice, nil
	}
	table, err := p.system(fleet).Route()
	choice.Throughput, choice.Table = table.Throughput, &table
	return choice, err
}
