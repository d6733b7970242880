package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/schedule/noise"
)

// The default and the limit of [Options.Window].
const (
	DefaultWindow = 1 << 17
	MaxWindow     = 1 << 24
)

// Options says how a cluster is run. Slices by machine type follow [Spec.Machines], and may be nil.
type Options struct {
	Noise  noise.Distribution
	Seed   uint64
	Prices *pricing.List
	// Watts is the power of a machine that is full, and IdleWatts of one that is empty.
	// A machine type that the cluster lacks may have NaN.
	Watts, IdleWatts []float64
	// Window is the most stages with waiting tasks that a policy sees; 0 means DefaultWindow. Later jobs wait
	// their turn outside, and that counts in their times.
	Window   int
	Timeline bool // fill in [Result.Timeline]

	// The rest is only for policies to read.
	Mix      eet.Mix   // the task types' expected shares; nil if they are not known
	Capacity []float64 // each user's guaranteed part of the slots, as weights; nil for equal ones
	Pools    []Pool    // by user; those beyond its end have the zero value
	Settings Settings
}

// Pool is what an operator has set for one user.
type Pool struct {
	Weight   float64 // of their fair share; 0 means 1
	Min, Max float64 // slots; a Max of 0 means no limit
	FIFO     bool    // their jobs go by priority and arrival, and do not share
}

// Settings are the built-in policies' parameters. A zero stands for the default that the policy describes.
type Settings struct {
	PreemptSeconds   float64 // fair: how long a user may be kept under their minimum
	Delay            int     // delay: the offer at which a job takes a machine that lacks its input
	HeartbeatSeconds float64 // delay and those that back up tasks: the time between two looks at the cluster
	BackupShare      float64 // late and its successors: of the slots that may run backups
	Clusters         int     // esamr: the k of k-means
	InteractiveTasks int     // dyscale: the most tasks of an interactive job
}

// NamedPolicy is a way to make a policy for a cluster.
type NamedPolicy struct {
	Name    string
	New     func(*Cluster) (Policy, error)
	Needs   Traits
	NoGangs bool // it cannot start all tasks of a stage at once
}

// Check reports what the policy needs and a simulation with the given traits lacks.
func (p NamedPolicy) Check(traits Traits) error {
	if missing := p.Needs &^ traits; missing != 0 {
		return input.Errorf("the %s policy needs %s", p.Name, cmp.Or(lacking[missing&-missing], "another workload"))
	}
	if p.NoGangs && traits&Gangs != 0 {
		return input.Errorf("the %s policy places one task at a time, and the trace has jobs whose tasks start at once",
			p.Name)
	}
	return nil
}

// Choice picks the policies to compare, once the first jobs have shown the workload's traits.
type Choice func(Traits) []NamedPolicy

// Only is the choice of the given policies.
func Only(policies ...NamedPolicy) Choice { return func(Traits) []NamedPolicy { return policies } }

// The first so many jobs settle the traits. After those the policies take a batch at a time, which fits a cache.
const firstJobs, batchJobs = 1 << 15, 1 << 12

// Compare runs a workload on a cluster under each policy, side by side, while it reads on.
func Compare(ctx context.Context, spec *Spec, w Workload, choose Choice, opts Options) ([]Result, error) {
	opts.Window = cmp.Or(opts.Window, DefaultWindow)
	if err := cmp.Or(spec.Check(), opts.check(spec)); err != nil {
		return nil, err
	}
	usdPerHour, err := opts.usdPerHour(spec)
	if err != nil {
		return nil, err
	}
	var clusters []*Cluster
	var batch, handed []JobSpec
	done := make(chan error, 1) // holds the outcome of the batch that was handed over last
	done <- nil
	flush := func(last bool) error {
		err := cmp.Or(<-done, ctx.Err())
		if clusters == nil && err == nil {
			traits := traitsOf(spec, &opts, batch)
			clusters, err = start(spec, opts, traits, choose(traits))
		}
		batch, handed = handed[:0], batch
		if err != nil {
			done <- err
			return err
		}
		go func() {
			done <- parallel.Try(len(clusters), func(i int) error { return clusters[i].run(ctx, handed, last) })
		}()
		return nil
	}
	draw, latest := opts.Noise.Sampler(newRandom(opts.Seed, noiseStream)), 0.0
	err = w(func(job *JobSpec) error {
		if !(job.Arrival >= latest && job.Arrival <= largest) {
			return input.Errorf("job %q arrives at %g s, which is out of order", job.Name, job.Arrival)
		}
		if err := job.Check(spec); err != nil {
			return err
		}
		batch, latest = append(batch, *job), job.Arrival
		batch[len(batch)-1].factor = draw()
		if len(batch) == firstJobs || len(batch) == batchJobs && clusters != nil {
			return flush(false)
		}
		return nil
	})
	if err == nil {
		err = flush(true)
	}
	if err := cmp.Or(<-done, err, ctx.Err()); err != nil {
		return nil, err
	}
	return list.Map(clusters, func(c *Cluster) Result { return c.result(usdPerHour) }), nil
}

func start(spec *Spec, opts Options, traits Traits, policies []NamedPolicy) (clusters []*Cluster, err error) {
	if len(policies) == 0 {
		return nil, input.Errorf("there is no policy to simulate")
	}
	for _, named := range policies {
		c := newCluster(spec, opts, traits, named.Name)
		err = named.Check(traits)
		if err != nil {
			return nil, err
		}
		if halted := guarded(func() { c.policy, err = named.New(c) }); halted != nil || err != nil {
			return nil, cmp.Or(halted, err)
		}
		c.phased, _ = c.policy.(PhasePolicy)
		clusters = append(clusters, c)
	}
	return clusters, nil
}

func (c *Cluster) run(ctx context.Context, jobs []JobSpec, last bool) error {
	return guarded(func() {
		for i := range jobs {
			c.submit(ctx, &jobs[i])
			if jobs[i].Name != "" && ctx.Err() != nil {
				return
			}
		}
		if last {
			c.runUntil(ctx, func() bool { return c.jobs == 0 })
		}
	})
}

func (o *Options) noisy() bool { return o.Noise.Spread > 0 || o.Noise.Shape == noise.Exponential }

// usdPerHour returns the price of each machine type, or nil without prices.
func (o *Options) usdPerHour(spec *Spec) (prices []float64, err error) {
	for kind := 0; o.Prices != nil && kind < len(spec.Machines); kind++ {
		price, err := o.Prices.Of(spec.Machines[kind].Name)
		if err != nil && spec.Machines[kind].Count > 0 {
			return nil, err
		}
		prices = append(prices, price.USDPerHour)
	}
	return prices, nil
}

func (o *Options) check(spec *Spec) error {
	const most = 1e12
	tooLarge := func(value float64) bool { return !(value >= 0 && value <= most) }
	for _, watts := range [][]float64{o.Watts, o.IdleWatts} {
		if watts != nil && len(watts) != len(spec.Machines) {
			return input.Errorf("there must be a power figure for each machine type")
		}
		for kind, figure := range watts {
			if spec.Machines[kind].Count > 0 && math.IsNaN(figure) {
				return input.Errorf("Options.Watts: %s is in the fleet and has no figure", spec.Machines[kind].Name)
			} else if tooLarge(figure) && !math.IsNaN(figure) {
				return input.Errorf("power figures must be from 0 to %g", most)
			}
		}
	}
	switch {
	case o.IdleWatts != nil && o.Watts == nil:
		return input.Errorf("Options.IdleWatts needs Options.Watts")
	case o.Window < 0 || o.Window > MaxWindow:
		return input.Errorf("the window must be from 1 to %d tasks", MaxWindow)
	case o.Noise.Shape == noise.Modelled:
		return input.Errorf("a matrix has no models to take noise from: give a spread, such as 20%%, or exponential")
	case slices.ContainsFunc(o.Capacity, tooLarge):
		return input.Errorf("shares must be from 0 to %g", most)
	case o.Mix != nil && len(o.Mix) != len(spec.Tasks):
		return input.Errorf("the mix must have a share for each task type")
	}
	return nil
}
