package sizing

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats/scalar"
	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/testkit"
)

func matrixOf(seconds [][]float64) *eet.Matrix {
	m := &eet.Matrix{Seconds: seconds}
	for i := range seconds {
		m.TaskTypes = append(m.TaskTypes, fmt.Sprint("t", i))
	}
	for j := range seconds[0] {
		m.MachineTypes = append(m.MachineTypes, fmt.Sprint("m", j))
	}
	return m
}

// smallProblem draws few enough fleets to try them all, with ties, free machines and cells that cannot run.
func smallProblem(t *rapid.T) Problem {
	tasks, machines := rapid.IntRange(1, 4).Draw(t, "tasks"), rapid.IntRange(1, 4).Draw(t, "machines")
	cell := rapid.OneOf(rapid.Float64Range(0.05, 2), rapid.Float64Range(0.05, 2),
		rapid.SampledFrom([]float64{0.1, 0.2, 0.5, 1, math.Inf(1)}))
	price := rapid.SampledFrom([]float64{0.1, 0.2, 0.3, 0.35, 0.526, 1, 1.7, 0})
	if rapid.Bool().Draw(t, "odd prices") {
		price = rapid.Float64Range(0.05, 2)
	}
	p := Problem{Routing: rapid.SampledFrom([]Routing{FCFS, Affinity}).Draw(t, "routing")}
	p.Matrix = matrixOf(rapid.SliceOfN(rapid.SliceOfN(cell, machines, machines), tasks, tasks).Draw(t, "seconds"))
	weights := rapid.SliceOfN(rapid.SampledFrom([]float64{1, 2, 7, 0}), tasks, tasks).Draw(t, "weights")
	weights[0]++
	p.Mix, _ = eet.NewMix(weights)
	for range machines {
		p.Offers = append(p.Offers,
			Offer{price.Draw(t, "price"), rapid.SampledFrom([]int{4, 3, 5, 1, 0}).Draw(t, "max count")})
	}
	return p
}

func everyFleet(t *rapid.T, p Problem) iter.Seq[Choice] {
	return func(yield func(Choice) bool) {
		for fleet := make(eet.Fleet, len(p.Offers)); ; {
			j := 0
			for ; j < len(fleet) && fleet[j] == p.Offers[j].MaxCount; j++ {
				fleet[j] = 0
			}
			if j == len(fleet) {
				return
			}
			fleet[j]++
			choice, err := p.evaluate(slices.Clone(fleet))
			if err != nil {
				t.Fatal(err)
			}
			if !yield(choice) {
				return
			}
		}
	}
}

// agrees checks a search against the least of value over every fleet, which is +Inf for one that will not do.
func agrees(t *rapid.T, p Problem, got Choice, err error, value func(Choice) float64) {
	want, best := math.Inf(1), Choice{}
	for choice := range everyFleet(t, p) {
		if v := value(choice); v < want {
			want, best = v, choice
		}
	}
	if math.IsInf(want, 1) && errors.Is(err, ErrNoFleet) {
		return
	}
	if err != nil || got.Gap != 0 || math.IsInf(want, 1) || !scalar.EqualWithinAbsOrRel(value(got), want, 1e-12, 1e-8) {
		t.Fatalf("got %+v, %v; want %+v", got, err, best)
	}
	for j, count := range got.Fleet {
		if count < 0 || count > p.Offers[j].MaxCount {
			t.Fatalf("fleet %v is not on offer", got.Fleet)
		}
	}
}

func costIf(enough bool, c Choice) float64 {
	if enough {
		return c.USDPerHour
	}
	return math.Inf(1)
}

// patient leaves a search all the time it needs, however busy the machine is.
func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	t.Cleanup(cancel)
	return ctx
}

func TestCheapestMatchesBruteForce(t *testing.T) {
	t.Parallel()
	ctx := patient(t)
	testkit.Check(t, func(t *rapid.T) {
		p, target := smallProblem(t), float64(rapid.IntRange(1, 80).Draw(t, "target"))/2
		got, err := p.Cheapest(ctx, target)
		agrees(t, p, got, err, func(c Choice) float64 { return costIf(c.Throughput >= target*(1-tolerance), c) })
	})
}

func TestFastestMatchesBruteForce(t *testing.T) {
	t.Parallel()
	ctx := patient(t)
	testkit.Check(t, func(t *rapid.T) {
		p, budget := smallProblem(t), float64(rapid.IntRange(1, 80).Draw(t, "budget"))/10
		got, err := p.Fastest(ctx, budget)
		agrees(t, p, got, err, func(c Choice) float64 {
			if c.USDPerHour > budget*(1+1e-12) || c.Throughput == 0 {
				return math.Inf(1)
			}
			return -c.Throughput
		})
		if err == nil {
			agrees(t, p, got, err, func(c Choice) float64 { return costIf(c.Throughput >= got.Throughput*(1-tolerance), c) })
		}
	})
}

func TestCheapestForBagMatchesBruteForce(t *testing.T) {
	t.Parallel()
	ctx := patient(t)
	testkit.Check(t, func(t *rapid.T) {
		p, tasks := smallProblem(t), rapid.SampledFrom([]int{100, 30, 10, 5, 1}).Draw(t, "bag")
		seconds := 0.1 + float64(tasks*rapid.IntRange(1, 40).Draw(t, "seconds"))/100
		got, err := p.CheapestForBag(ctx, tasks, seconds)
		if p.Routing == Affinity {
			p.Matrix = within(p.Matrix, seconds)
		}
		agrees(t, p, got, err, func(c Choice) float64 {
			return costIf(slices.Max(c.Fleet) <= tasks && p.makespan(c, tasks) <= seconds*(1+tolerance), c)
		})
	})
}

func TestFrontierIsEveryUndominatedFleet(t *testing.T) {
	t.Parallel()
	ctx := patient(t)
	testkit.Check(t, func(t *rapid.T) {
		p := smallProblem(t)
		frontier, err := p.Frontier(ctx, math.Inf(1), 1000)
		if err != nil && !errors.Is(err, ErrNoFleet) {
			t.Fatal(err)
		}
		for k := 1; k < len(frontier); k++ {
			if frontier[k].USDPerHour <= frontier[k-1].USDPerHour || frontier[k].Throughput <= frontier[k-1].Throughput {
				t.Fatalf("%+v does not rise from %+v", frontier[k], frontier[k-1])
			}
		}
		for c := range everyFleet(t, p) {
			matches := func(f Choice) bool {
				return f.USDPerHour <= c.USDPerHour*(1+1e-8) && f.Throughput >= c.Throughput*(1-1e-5)
			}
			if c.Throughput > 0 && !slices.ContainsFunc(frontier, matches) {
				t.Fatalf("%+v is above the frontier %+v", c, frontier)
			}
		}
	})
}
