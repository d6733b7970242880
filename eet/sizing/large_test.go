package sizing

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// markets make the price and the speed of a machine type, from the ordinary to the hardest for a search.
var markets = []struct {
	name string
	draw func(r *rand.Rand) (price, speed float64)
}{
	{"unrelated", func(r *rand.Rand) (float64, float64) { return cents(r), 0.1 + 5*r.Float64() }},
	{"priced by speed", func(r *rand.Rand) (float64, float64) { p := cents(r); return p, p * (1 + 0.05*r.NormFloat64()) }},
	{"nearly proportional",
		func(r *rand.Rand) (float64, float64) { p := cents(r); return p, p * (1 + 1e-4*r.NormFloat64()) }},
	{"proportional", func(r *rand.Rand) (float64, float64) { p := cents(r); return p, p }},
	{"fixed bonus", func(r *rand.Rand) (float64, float64) { p := cents(r); return p, p + 0.5 }},
	{"fixed fee", func(r *rand.Rand) (float64, float64) { p := cents(r); return p + 0.5, p }},
	{"unrounded", func(r *rand.Rand) (float64, float64) { p := 0.05 + 5*r.Float64(); return p, p }},
}

func cents(r *rand.Rand) float64 { return float64(500+r.IntN(50000)) / 1e4 }

// largeProblem scatters each cell by affinity, the standard deviation of its logarithm.
func largeProblem(seed uint64, market, tasks, machines int, affinity float64, routing Routing) Problem {
	r := rand.New(rand.NewPCG(seed, 7))
	p, seconds := Problem{Routing: routing}, make([][]float64, tasks)
	work := make([]float64, tasks)
	for i := range work {
		work[i] = 0.01 * math.Exp(r.NormFloat64())
	}
	for range machines {
		price, speed := markets[market].draw(r)
		p.Offers = append(p.Offers, Offer{price, 1000})
		for i := range seconds {
			seconds[i] = append(seconds[i], work[i]/speed*math.Exp(affinity*r.NormFloat64()))
		}
	}
	p.Matrix = matrixOf(seconds)
	p.Mix = p.Matrix.EvenMix()
	return p
}

// goals ask for about the given throughput in each of the three ways.
var goals = []struct {
	name string
	ask  func(ctx context.Context, p Problem, throughput float64) (Choice, error)
}{
	{"throughput", func(ctx context.Context, p Problem, throughput float64) (Choice, error) {
		return p.Cheapest(ctx, throughput)
	}},
	{"budget", func(ctx context.Context, p Problem, throughput float64) (Choice, error) {
		return p.Fastest(ctx, throughput/60)
	}},
	{"makespan", func(ctx context.Context, p Problem, throughput float64) (Choice, error) {
		return p.CheapestForBag(ctx, int(throughput*600), 600)
	}},
}

func benchmarkGoals(b *testing.B, name string, p Problem, throughput float64) {
	for _, goal := range goals {
		b.Run(fmt.Sprintf("%s/%s=%g", name, goal.name, throughput), func(b *testing.B) {
			for b.Loop() {
				choice, err := goal.ask(b.Context(), p, throughput)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(100*choice.Gap, "%gap")
			}
		})
	}
}

func BenchmarkOneQueue(b *testing.B) {
	for market, m := range markets {
		for _, machines := range []int{3, 30, 300} {
			for _, each := range []float64{321, 54321} {
				benchmarkGoals(b, fmt.Sprintf("%s/%d types", m.name, machines), largeProblem(1, market, 10, machines, 0, FCFS),
					each*float64(machines))
			}
		}
	}
}

func BenchmarkAffinity(b *testing.B) {
	for market, m := range markets[:2] {
		for _, shape := range [][2]int{{10, 3}, {30, 10}, {300, 30}, {3000, 30}} {
			for _, throughput := range []float64{5e3, 5e4} {
				benchmarkGoals(b, fmt.Sprintf("%s/%dx%d", m.name, shape[0], shape[1]),
					largeProblem(1, market, shape[0], shape[1], 0.5, Affinity), throughput)
			}
		}
	}
}

func TestGapHoldsWhenCutShort(t *testing.T) {
	expired, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	cut := 0
	for seed := range uint64(5) {
		p := largeProblem(seed, 1, 20, 8, 0.5, Affinity)
		for _, goal := range goals {
			best, err := goal.ask(patient(t), p, 2000)
			if err != nil || best.Gap != 0 {
				t.Fatal(best, err)
			}
			hasty, err := goal.ask(expired, p, 2000)
			lost := 1 - best.USDPerHour/hasty.USDPerHour
			if goal.name == "budget" {
				lost = best.Throughput/hasty.Throughput - 1
			}
			if err != nil || lost < -1e-8 || lost > hasty.Gap+1e-8 {
				t.Errorf("seed %d, %s: lost %v with a gap of %v: %v", seed, goal.name, lost, hasty.Gap, err)
			}
			if hasty.Gap > 0 {
				cut++
			}
		}
	}
	if cut == 0 {
		t.Error("no search was cut short")
	}
}

// A limit that no answer comes near must not change the answer.
func TestUnlimitedMatchesAHighLimit(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		for _, routing := range []Routing{FCFS, Affinity} {
			limited, unlimited := largeProblem(seed, 1, 6, 4, 0.5, routing), largeProblem(seed, 1, 6, 4, 0.5, routing)
			for j := range unlimited.Offers {
				unlimited.Offers[j].MaxCount = Unlimited
			}
			for _, goal := range goals {
				want, wantErr := goal.ask(patient(t), limited, 1000)
				got, err := goal.ask(patient(t), unlimited, 1000)
				if err != nil || wantErr != nil || math.Abs(got.USDPerHour-want.USDPerHour) > 1e-9 {
					t.Errorf("seed %d, %s, %s: got %v, %v; want %v, %v", seed, routing, goal.name, got.Fleet, err, want.Fleet, wantErr)
				}
			}
		}
	}
}
