package simulation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/schedule/noise"
)

// Limits on a simulated fleet.
const (
	MaxMachines   = 100_000
	DefaultWindow = 1 << 17
	MaxWindow     = 1 << 24
)

// FleetOptions says how a fleet is run. Slices by machine type follow the matrix's columns, and may be nil.
type FleetOptions struct {
	Noise            noise.Distribution
	Seed             uint64
	Prices           *pricing.List
	Watts, IdleWatts []float64 // a machine type that the fleet lacks may have NaN
	Capacity         []float64 // each user's guaranteed part of the machines, as weights; nil for equal ones
	// Window is the most waiting tasks that a policy sees; 0 means DefaultWindow. Later ones wait
	// their turn outside, and that counts in their latency.
	Window int
}

// PolicyResult is how a fleet fared under one policy.
type PolicyResult struct {
	Policy          string  `json:"policy"`
	Tasks           int64   `json:"tasks"`    // that were run
	Stranded        int64   `json:"stranded"` // that no machine of the fleet can run
	MakespanSeconds float64 `json:"makespan_seconds"`
	Throughput      float64 `json:"throughput"`
	Latency         Latency `json:"latency_seconds"`
	MeanWaitSeconds float64 `json:"mean_wait_seconds"`
	WaitedShare     float64 `json:"waited_share"` // of tasks that did not start on arrival
	Utilization     float64 `json:"utilization"`
	Deadlines       int64   `json:"deadlines"`
	DeadlinesMet    int64   `json:"deadlines_met"`
	// Fairness is Jain's index of the progress shares of the users who have tasks waiting, averaged
	// over the time that two or more have. It is nil if they never do.
	Fairness   *float64     `json:"fairness"`
	USD        *float64     `json:"usd"`    // the whole fleet for the makespan; nil without prices
	Joules     *float64     `json:"joules"` // busy and idle; nil without power figures
	Backups    int64        `json:"backups"`
	WindowFull bool         `json:"window_full"`
	Users      []UserResult `json:"users"` // by index
}

// UserResult is how one user's tasks fared.
type UserResult struct {
	Tasks              int64   `json:"tasks"`
	MeanLatencySeconds float64 `json:"mean_latency_seconds"`
	FinishedSeconds    float64 `json:"finished_seconds"`
	DeadlinesMet       int64   `json:"deadlines_met"`
}

// ComparePolicies runs a workload on a fleet under each policy. If the system has
// no mix, policies that need one are told that of the workload's first tasks.
func ComparePolicies(
	ctx context.Context, system eet.System, w Stream, policies []NamedPolicy, opts FleetOptions,
) (results []PolicyResult, err error) {
	var usdPerHour []float64
	clusters, err := runAll(ctx, w, opts.Noise, opts.Seed, func(first []Task) (clusters []*Cluster, err error) {
		if system.Mix == nil {
			system.Mix, err = mixOf(first, system.Matrix)
		}
		if err := cmp.Or(err, system.Check()); err != nil {
			return nil, err
		}
		usdPerHour, err = opts.usdPerHour(system)
		if err := cmp.Or(opts.check(system), err); err != nil {
			return nil, err
		}
		for _, named := range policies {
			c := newCluster(system, opts)
			c.policy, err = named.New(c)
			if err != nil {
				return nil, err
			}
			clusters = append(clusters, c)
		}
		return clusters, nil
	})
	for i, c := range clusters {
		results = append(results, c.result(policies[i].Name, usdPerHour))
	}
	return results, err
}

func mixOf(tasks []Task, matrix *eet.Matrix) (eet.Mix, error) {
	counts := make([]float64, len(matrix.TaskTypes))
	for _, t := range tasks {
		counts[t.Type]++
	}
	return eet.NewMix(counts)
}

// usdPerHour returns the price of each machine type, or nil without prices.
func (o FleetOptions) usdPerHour(system eet.System) (prices []float64, err error) {
	for j := 0; o.Prices != nil && j < len(system.Fleet); j++ {
		price, err := o.Prices.Of(system.Matrix.MachineTypes[j])
		if err != nil && system.Fleet[j] > 0 {
			return nil, err
		}
		prices = append(prices, price.USDPerHour)
	}
	return prices, nil
}

func (o FleetOptions) check(system eet.System) error {
	const largest = 1e12
	outOfRange := func(value float64) bool { return !(value >= 0 && value <= largest) }
	for _, watts := range [][]float64{o.Watts, o.IdleWatts} {
		if watts != nil && len(watts) != len(system.Fleet) {
			return input.Errorf("there must be a power figure for each machine type")
		}
		for j, figure := range watts {
			if system.Fleet[j] > 0 && math.IsNaN(figure) {
				return input.Errorf("FleetOptions.Watts: %s is in the fleet and has no figure", system.Matrix.MachineTypes[j])
			} else if outOfRange(figure) && !math.IsNaN(figure) {
				return input.Errorf("power figures must be from 0 to %g", largest)
			}
		}
	}
	switch {
	case o.IdleWatts != nil && o.Watts == nil:
		return input.Errorf("FleetOptions.IdleWatts needs FleetOptions.Watts")
	case system.Fleet.Machines() > MaxMachines:
		return input.Errorf("%d machines are above the limit of %d for a simulation", system.Fleet.Machines(), MaxMachines)
	case o.Window < 0 || o.Window > MaxWindow:
		return input.Errorf("the window must be from 1 to %d tasks", MaxWindow)
	case o.Noise.Shape == noise.Modelled:
		return input.Errorf("a matrix has no models to take noise from: give a spread, such as 20%%, or exponential")
	case slices.ContainsFunc(o.Capacity, outOfRange):
		return input.Errorf("shares must be from 0 to %g", largest)
	}
	return nil
}

func (c *Cluster) result(policy string, usdPerHour []float64) PolicyResult {
	r := c.totals
	r.Policy, r.Tasks, r.Latency, r.Fairness = policy, c.latencies.count, c.latencies.latency(), c.users.fairness()
	r.Users = c.users.results()
	if r.MakespanSeconds == 0 {
		return r
	}
	tasks := float64(r.Tasks)
	r.Throughput, r.MeanWaitSeconds, r.WaitedShare = tasks/r.MakespanSeconds, c.waitSeconds/tasks, float64(c.waited)/tasks
	// total weighs the seconds that each machine type was busy and idle.
	total := func(busy, idle []float64, unit float64) *float64 {
		if busy == nil {
			return nil
		}
		sum := 0.0
		for j, count := range c.Fleet {
			if count > 0 {
				sum += busy[j] * c.busySeconds[j]
			}
			if count > 0 && idle != nil {
				sum += idle[j] * (float64(count)*r.MakespanSeconds - c.busySeconds[j])
			}
		}
		return new(sum / unit)
	}
	r.USD = total(usdPerHour, usdPerHour, units.SecondsPerHour)
	r.Joules = total(c.Options.Watts, c.Options.IdleWatts, 1)
	r.Utilization = *total(slices.Repeat([]float64{1}, len(c.Fleet)), nil, float64(len(c.machines))*r.MakespanSeconds)
	return r
}
