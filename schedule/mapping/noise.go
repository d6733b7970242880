package mapping

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
)

// Limits on noise.
const (
	MaxSpread  = 10 // a standard deviation as a multiple of the mean
	MaxSamples = 1_000_000
)

// Noise says how actual times scatter. Each is drawn on its own from a gamma
// distribution whose mean is the expected time. Transfers and waits stay as they are.
type Noise struct {
	// Spread is the standard deviation as a share of the expected time.
	Spread float64
	// Spreads, if set, replaces Spread with a value for each cell of Problem.Seconds.
	Spreads [][]float64
	// Samples is how many runs judge a schedule. 0 stands for 2000, or fewer with over 500 tasks.
	Samples int
}

func (n *Noise) check(p *Problem) error {
	if n == nil {
		return nil
	}
	if n.Samples < 0 || n.Samples > MaxSamples {
		return input.Errorf("the number of samples must be from 1 to %d", MaxSamples)
	}
	if n.Spreads != nil && !slices.EqualFunc(n.Spreads, p.Seconds, func(a, b []float64) bool { return len(a) == len(b) }) {
		return input.Errorf("the matrix of spreads differs in shape from the matrix of times")
	}
	for _, spread := range append(slices.Concat(n.Spreads...), n.Spread) {
		if !(spread >= 0 && spread <= MaxSpread) {
			return input.Errorf("a standard deviation of %g times the mean is outside 0 to %d", spread, MaxSpread)
		}
	}
	return nil
}

// SpreadsOf returns Noise.Spreads for a matrix, from one of standard deviations whose rows and columns have the same names.
func SpreadsOf(m, deviations *eet.Matrix) ([][]float64, error) {
	rows, rowErr := locate("row", m.TaskTypes, deviations.TaskTypes)
	columns, columnErr := locate("column", m.MachineTypes, deviations.MachineTypes)
	if err := cmp.Or(rowErr, columnErr); err != nil {
		return nil, err
	}
	spreads := make([][]float64, len(rows))
	for i, row := range m.Seconds {
		spreads[i] = make([]float64, len(row))
		for j, seconds := range row {
			if !eet.CanRun(seconds) {
				continue
			}
			if spreads[i][j] = deviations.Seconds[rows[i]][columns[j]] / seconds; spreads[i][j] > MaxSpread {
				return nil, input.Errorf("%s on %s needs a standard deviation of at most %d times its mean", m.TaskTypes[i], m.MachineTypes[j], MaxSpread)
			}
		}
	}
	return spreads, nil
}

// locate returns the index of each name among others.
func locate(kind string, names, others []string) ([]int, error) {
	index := make(map[string]int, len(others))
	for at, name := range others {
		index[name] = at
	}
	found := make([]int, len(names))
	for i, name := range names {
		var ok bool
		if found[i], ok = index[name]; !ok {
			return nil, input.Errorf("there is no %s for %q", kind, name)
		}
	}
	return found, nil
}

// spread is that of task t on machine m.
func (n *Noise) spread(in *instance, t, m int) float64 {
	if n.Spreads == nil {
		return n.Spread
	}
	return n.Spreads[in.Tasks[t].Type][in.Clusters[in.source[in.clusterOf[m]]].Type]
}

// Trial is how a schedule fares when times are noisy. Every machine keeps its
// tasks and their order, and starts each as soon as it can.
type Trial struct {
	Name    string  `json:"schedule"` // of the algorithm, or "robust"
	Samples int     `json:"samples"`
	Planned float64 `json:"planned_seconds"`    // the makespan at the expected times
	Mean    float64 `json:"mean_seconds"`       // of the actual makespans
	P95     float64 `json:"p95_seconds"`        // their 95th percentile
	Delay   float64 `json:"mean_delay"`         // the mean of max(0, actual − planned) / planned
	Slack   float64 `json:"mean_slack_seconds"` // the tasks' mean slack in seconds, weighted by their standard deviations
}

// sampler replays plans with drawn times.
type sampler struct {
	*replay
	*Noise
	seed uint64
}

// drawEffort is the work of drawing one time.
const drawEffort = 40

// try gives each task a stream of random numbers of its own, so that two plans meet the same luck.
func (s sampler) try(name string, p plan, samples int) Trial {
	trial := Trial{Name: name, Samples: samples, Planned: s.measure(p)}
	trial.Slack = s.weightedSlack(p, trial.Planned, func(slack float64) float64 { return slack })
	times := tabulate(len(p.machine), func(t int) func() float64 {
		expected, spread := s.taken[t], s.spread(s.instance, t, p.machine[t])
		if spread < rounding {
			return func() float64 { return expected }
		}
		shape := 1 / (spread * spread)
		factor := distuv.Gamma{Alpha: shape, Beta: shape, Src: rand.NewPCG(s.seed, uint64(t))}
		return func() float64 { return expected * factor.Rand() }
	})
	makespans := tabulate(samples, func(int) float64 {
		for t, draw := range times {
			s.taken[t] = draw()
		}
		return s.forward(p)
	})
	slices.Sort(makespans)
	trial.Mean, trial.P95 = stat.Mean(makespans, nil), stat.Quantile(0.95, stat.Empirical, makespans, nil)
	for _, makespan := range makespans {
		if makespan > trial.Planned {
			trial.Delay += (makespan/trial.Planned - 1) / float64(samples)
		}
	}
	return trial
}

// weightedSlack is the mean worth of the slack in the plan last measured. Tasks whose time is less sure count for more.
func (s sampler) weightedSlack(p plan, makespan float64, worth func(slack float64) float64) float64 {
	sum, weights := 0.0, 0.0
	for t, m := range p.machine {
		weight := s.taken[t] * s.spread(s.instance, t, m)
		sum, weights = sum+weight*worth(s.slack(t, makespan)), weights+weight
	}
	return sum / cmp.Or(weights, 1)
}

// faceNoise makes the result's schedule robust if asked, and tries it out beside the others.
func (s solver) faceNoise(in *instance, used subset, result *Result, budget phase) {
	samples := cmp.Or(s.Noise.Samples, min(max(1_000_000/len(in.Tasks), 20), 2000))
	// The search below draws from another seed, so it cannot fit itself to the samples that judge it.
	judge := sampler{in.newReplay(), s.Noise, s.Seed}
	result.Trials = []Trial{judge.try(string(s.Algorithm), in.planOf(result.Schedule), samples)}
	if s.Algorithm != HEFT {
		result.Trials = append(result.Trials, judge.try(string(HEFT), in.planOf(in.heft()), samples))
	}
	if s.Robust == 0 {
		return
	}
	budget.spend(len(result.Trials) * samples * (drawEffort*len(in.Tasks) + in.passEffort()))
	breeder := breeder{sampler: sampler{used.newReplay(), s.Noise, s.random.Uint64()}, random: s.random}
	result.Schedule = used.toPool(breeder.evolve(used.fromPool(result.Schedule), used.heft(), s.Robust, budget))
	result.Trials = slices.Insert(result.Trials, 0, judge.try("robust", in.planOf(result.Schedule), samples))
}
