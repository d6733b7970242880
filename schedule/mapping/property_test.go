package mapping_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/perfkit/perfkit/schedule/mapping"
)

const brief = 2 * time.Millisecond

// trials is fewer under -short.
func trials(n int) int {
	if testing.Short() {
		return n / 5
	}
	return n
}

// solve also checks what holds for every result: a schedule that can be carried out, above its bound.
func solve(t testing.TB, p *mapping.Problem, opts mapping.Options) *mapping.Result {
	t.Helper()
	opts.Repeatable = true
	result, err := mapping.Solve(p, opts)
	if err == nil {
		err = p.Validate(result.Schedule)
	}
	if err != nil {
		t.Fatalf("%+v: %v\n%+v", opts, err, *p)
	}
	if makespan := result.Schedule.Makespan(); !(result.LowerBound >= 0 && result.LowerBound <= makespan) {
		t.Fatalf("%+v: bound %v, makespan %v\n%+v", opts, result.LowerBound, makespan, *p)
	}
	return result
}

func makespan(t testing.TB, p *mapping.Problem, algorithm mapping.Algorithm) float64 {
	t.Helper()
	return solve(t, p, mapping.Options{Algorithm: algorithm, Time: brief}).Schedule.Makespan()
}

func TestEveryAlgorithmGivesValidSchedules(t *testing.T) {
	t.Parallel()
	for seed := range trials(150) {
		p := randomProblem(seeded(seed), 40, 5, 5)
		for _, algorithm := range mapping.Algorithms() {
			makespan(t, p, algorithm)
		}
	}
}

func TestEveryMethodGivesValidSchedules(t *testing.T) {
	t.Parallel()
	algorithms := mapping.Algorithms()
	for seed := range trials(120) {
		p := randomProblem(seeded(seed), 25, 4, 4)
		opts := mapping.Options{Algorithm: algorithms[seed%len(algorithms)], Time: brief}
		plain := solve(t, p, opts).Schedule

		opts.Select = len(p.Clusters) // enough for one machine that runs each task
		if used := len(solve(t, p, opts).Schedule.Usage()); used > opts.Select {
			t.Errorf("seed %d: %d machines used of %d selected", seed, used, opts.Select)
		}
		opts.Provision = 0.5
		solve(t, p, opts)

		opts.Provision, opts.Select = 0, seed%2*len(p.Clusters)
		opts.Robust, opts.Noise = 0.1, &mapping.Noise{Spread: 0.3, Samples: 20}
		robust := solve(t, p, opts)
		if got, base := robust.Schedule.Makespan(), robust.Trials[1].Planned; got > 1.1*base*(1+1e-9) {
			t.Errorf("seed %d: robust makespan %v is over 10%% above %v", seed, got, base)
		}
		if base := robust.Trials[1].Planned; opts.Select == 0 && opts.Algorithm != mapping.Search &&
			base != plain.Makespan() {
			t.Errorf("seed %d: a replay takes %v, and the schedule %v", seed, base, plain.Makespan())
		}
	}
}

func TestHeuristicsMatchTheTextbook(t *testing.T) {
	t.Parallel()
	inOrder := func(int) float64 { return 0 }
	references := map[mapping.Algorithm]func(*textbook) mapping.Schedule{
		mapping.OLB: func(b *textbook) mapping.Schedule { return b.list(inOrder, false, byStart) },
		mapping.MCT: func(b *textbook) mapping.Schedule { return b.list(inOrder, false, byEnd) },
		mapping.MinMin: func(b *textbook) mapping.Schedule {
			return b.batch(func(o []mapping.Assignment) float64 { return -o[0].End })
		},
		mapping.MaxMin: func(b *textbook) mapping.Schedule {
			return b.batch(func(o []mapping.Assignment) float64 { return o[0].End })
		},
		mapping.Sufferage: func(b *textbook) mapping.Schedule {
			return b.batch(func(o []mapping.Assignment) float64 {
				return append(o, mapping.Assignment{End: never})[1].End - o[0].End
			})
		},
	}
	for seed := range trials(300) {
		p := randomProblem(seeded(seed), 16, 4, 4)
		for algorithm, reference := range references {
			got, want := solve(t, p, mapping.Options{Algorithm: algorithm}).Schedule, reference(newTextbook(p))
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s:\ngot  %v\nwant %v\n%+v", seed, algorithm, got, want, *p)
			}
		}
	}
}

func TestHEFTMatchesTheTextbook(t *testing.T) {
	t.Parallel()
	for seed := range trials(300) {
		random := seeded(seed)
		p := randomProblem(random, 30, 4, 5)
		for i := range p.Tasks {
			p.Tasks[i].Work = 0.2 + random.Float64() // ranks that tie would be at the mercy of rounding
		}
		b := newTextbook(p)
		got, want := solve(t, p, mapping.Options{Algorithm: mapping.HEFT}).Schedule, b.list(b.rank, true, byEnd)
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d:\ngot  %v\nwant %v\n%+v", seed, got, want, *p)
		}
	}
}

func TestLowerBoundIsNeverAboveTheOptimum(t *testing.T) {
	t.Parallel()
	problems := trials(500)
	optimal := 0
	for seed := range problems {
		p := randomProblem(seeded(seed), 7, 3, 2)
		result := solve(t, p, mapping.Options{Time: brief})
		found := result.Schedule.Makespan()
		optimum := newTextbook(p).optimum(0, found)
		if result.LowerBound > optimum*(1+1e-9) {
			t.Fatalf("seed %d: the bound %v is above the optimum %v\n%+v", seed, result.LowerBound, optimum, *p)
		}
		if math.Abs(found-optimum) <= 1e-4*optimum {
			optimal++
		}
	}
	if optimal < problems*9/10 {
		t.Errorf("the search found the optimum of only %d in %d small problems", optimal, problems)
	}
}

func TestSearchIsNeverWorseThanHEFT(t *testing.T) {
	t.Parallel()
	for seed := range trials(150) {
		p := randomProblem(seeded(seed), 60, 5, 3)
		if search, heft := makespan(t, p, mapping.Search), makespan(t, p, mapping.HEFT); search > heft {
			t.Errorf("seed %d: search %v, HEFT %v", seed, search, heft)
		}
	}
}

// A sequence this long is annealed a block at a time.
func TestSearchOnLongWorkflows(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	p := layered(t, 600, 20, 4)
	p.Clusters[0].Machines, p.Clusters[0].Wait, p.Clusters[0].Grant = 3, 40, 1
	search := solve(t, p, mapping.Options{Time: time.Second}).Schedule.Makespan()
	if heft := makespan(t, p, mapping.HEFT); search > 0.98*heft {
		t.Errorf("search %v, HEFT %v", search, heft)
	}
}

func TestTimesOfAnyMagnitude(t *testing.T) {
	t.Parallel()
	algorithms := mapping.Algorithms()
	for seed := range trials(150) {
		random := seeded(seed)
		p := randomProblem(random, 6, 3, 2)
		for _, row := range p.Seconds {
			for c := range row {
				row[c] *= math.Pow(10, float64(random.IntN(30)-13))
			}
		}
		result := solve(t, p, mapping.Options{Time: brief})
		if optimum := newTextbook(p).optimum(0, result.Schedule.Makespan()); result.LowerBound > optimum*(1+1e-9) {
			t.Fatalf("seed %d: the bound %v is above the optimum %v\n%+v", seed, result.LowerBound, optimum, *p)
		}
		algorithm := algorithms[seed%len(algorithms)]
		solve(t, p, mapping.Options{Algorithm: algorithm, Time: brief, Provision: 0.5})
		solve(
			t,
			p,
			mapping.Options{Algorithm: algorithm, Time: brief, Robust: 0.1, Noise: &mapping.Noise{Spread: 0.2, Samples: 5}},
		)
	}
}
