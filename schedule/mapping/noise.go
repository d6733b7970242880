package mapping

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/schedule/noise"
)

// MaxSamples limits [Noise.Samples].
const MaxSamples = 1_000_000

// Noise says how actual times scatter. Each is drawn on its own from a gamma
// distribution whose mean is the expected time. Transfers and waits stay as they are.
type Noise struct {
	// Spread is the standard deviation as a share of the expected time.
	Spread float64
	// Spreads, if set, replaces Spread with a value for each cell of Problem.Seconds.
	Spreads [][]float64
	// Samples is how many runs test a schedule. 0 stands for 2000, or fewer with over 500 tasks.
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
	spreads := append(slices.Concat(n.Spreads...), n.Spread)
	return cmp.Or(noise.CheckSpread(slices.Min(spreads)), noise.CheckSpread(slices.Max(spreads)))
}

// SpreadsOf returns Noise.Spreads for a matrix, from standard deviations in one with the same row and column names.
func SpreadsOf(m, deviations *eet.Matrix) ([][]float64, error) {
	return ratios(m, deviations, noise.CheckSpread)
}

// ratios divides the cells of another matrix by the times of the same names. It is 0 where a task cannot run.
func ratios(m, other *eet.Matrix, check func(float64) error) ([][]float64, error) {
	rows, rowErr := locate("row", m.TaskTypes, other.TaskTypes)
	columns, columnErr := locate("column", m.MachineTypes, other.MachineTypes)
	if err := cmp.Or(rowErr, columnErr); err != nil {
		return nil, err
	}
	cells := make([][]float64, len(rows))
	for i, row := range m.Seconds {
		cells[i] = make([]float64, len(row))
		for j, seconds := range row {
			if eet.CanRun(seconds) {
				cells[i][j] = other.Seconds[rows[i]][columns[j]] / seconds
			}
			if err := check(cells[i][j]); err != nil {
				return nil, input.Errorf("%s on %s: %w", m.TaskTypes[i], m.MachineTypes[j], err)
			}
		}
	}
	return cells, nil
}

// locate returns the index of each name among others.
func locate(kind string, names, others []string) (found []int, err error) {
	index := make(map[string]int, len(others))
	for at, name := range others {
		index[name] = at
	}
	for _, name := range names {
		at, ok := index[name]
		if !ok {
			return nil, input.Errorf("there is no %s for %q", kind, name)
		}
		found = append(found, at)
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
	Slack   float64 `json:"mean_slack_seconds"` // the tasks' mean slack, weighted by their standard deviations
}

// sampler replays sequences with drawn times.
type sampler struct {
	*replay
	*Noise
	seed uint64
}

// drawEffort is the work of drawing one time.
const drawEffort = 40

// try is a Monte Carlo estimate. Each task has its own random stream, so sequences share common random numbers.
func (s sampler) try(name string, p sequence, samples int) Trial {
	trial := Trial{Name: name, Samples: samples, Planned: s.measure(p)}
	trial.Slack = s.weightedSlack(p, trial.Planned, func(slack float64) float64 { return slack })
	times := tabulate(len(p.machine), func(t int) func() float64 {
		expected, random := s.taken[t], rand.New(rand.NewPCG(s.seed, uint64(t)))
		factor := noise.Distribution{Shape: noise.Gamma, Spread: s.spread(s.instance, t, p.machine[t])}
		return func() float64 { return expected * factor.Draw(random) }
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

// weightedSlack is Σ σ·utility(slack) / Σ σ in the sequence last measured, with σ a task's standard deviation.
func (s sampler) weightedSlack(p sequence, makespan float64, utility func(slack float64) float64) float64 {
	sum, weights := 0.0, 0.0
	for t, m := range p.machine {
		weight := s.taken[t] * s.spread(s.instance, t, m)
		sum, weights = sum+weight*utility(s.slack(t, makespan)), weights+weight
	}
	return sum / cmp.Or(weights, 1)
}

// tryUnderNoise makes the result's schedule robust if asked, and tries it out beside the others.
func (s solver) tryUnderNoise(in *instance, used subset, result *Result, budget phase) {
	samples := cmp.Or(s.Noise.Samples, min(max(1_000_000/len(in.Tasks), 20), 2000))
	// The search below draws from another seed, so it cannot fit itself to the samples that test it.
	test := sampler{in.newReplay(), s.Noise, s.Seed}
	result.Trials = []Trial{test.try(string(s.Algorithm), in.sequenceOf(result.Schedule), samples)}
	if s.Algorithm != HEFT {
		result.Trials = append(result.Trials, test.try(string(HEFT), in.sequenceOf(in.heft()), samples))
	}
	if s.Robust == 0 {
		return
	}
	budget.spend(len(result.Trials) * samples * (drawEffort*len(in.Tasks) + in.passEffort()))
	genetic := geneticSearch{sampler: sampler{used.newReplay(), s.Noise, s.random.Uint64()}, random: s.random}
	result.Schedule = used.toPool(genetic.evolve(used.fromPool(result.Schedule), used.heft(), s.Robust, budget))
	result.Trials = slices.Insert(result.Trials, 0, test.try("robust", in.sequenceOf(result.Schedule), samples))
}
