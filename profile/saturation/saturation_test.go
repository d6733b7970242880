package saturation

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/testkit"
)

// service is a server with slots, in which a call takes a microsecond for each unit of size.
type service struct {
	slots func(size int64) float64
	limit int // calls in flight past which it refuses some
	noise float64
	seed  uint64
}

func withSlots(slots float64) service { return service{slots: func(int64) float64 { return slots }} }

func options(concurrency string, sizes ...int64) Options {
	if sizes == nil {
		sizes = []int64{100, 200, 500, 1000, 2000, 5000, 10_000}
	}
	return Options{
		Sizes:       list.Map(sizes, func(size int64) Size { return Size{size, float64(size) / 1e6} }),
		Concurrency: testkit.Must(ParseConcurrency(concurrency, 1024)),
		Accuracy:    0.03, BudgetSeconds: 360, TimeoutSeconds: 60,
	}
}

func (s service) profile(t interface{ Fatal(...any) }, opts Options) (loads []datasets.Load, spent float64, stop Stop) {
	random := rand.New(rand.NewPCG(s.seed, 0))
	for len(loads) < 2000 {
		w, stop := Next(opts, loads, spent)
		if stop != NotYet {
			return loads, spent, stop
		}
		calls := float64(w.Concurrency)
		throughput := min(calls, s.slots(w.Size)) / float64(w.Size) * 1e6 * math.Exp(s.noise*random.NormFloat64())
		load := datasets.Load{Size: w.Size, Concurrency: w.Concurrency}
		load.Calls = max(w.Calls, int(w.Seconds*throughput))
		load.Seconds = float64(load.Calls) / throughput
		if s.limit > 0 && w.Concurrency > s.limit {
			load.Calls, load.Failed = 2*load.Calls, load.Calls
		}
		loads, spent = append(loads, load), spent+load.Seconds+max(w.Seconds/5, calls/throughput)+calls/throughput
	}
	t.Fatal("it does not end")
	return nil, 0, NotYet
}

func levels(loads []datasets.Load, size int64) []int {
	loads = list.Where(loads, func(l datasets.Load) bool { return l.Size == size })
	return slices.Sorted(slices.Values(list.Distinct(loads, func(l datasets.Load) int { return l.Concurrency })))
}

func sizesOf(loads []datasets.Load) []int64 {
	return slices.Sorted(slices.Values(list.Distinct(loads, func(l datasets.Load) int64 { return l.Size })))
}

func TestWhichConcurrenciesAreMeasured(t *testing.T) {
	limited := withSlots(100)
	limited.limit = 10
	for name, c := range map[string]struct {
		service
		asked string
		want  []int
	}{
		"two steps past saturation": {withSlots(4), "1..256", []int{1, 2, 4, 8, 16}},
		"the knee itself":           {withSlots(6), "1..256", []int{1, 2, 4, 6, 8, 16, 32}},
		"one slot":                  {withSlots(1), "1..256", []int{1, 2, 4}},
		"no saturation":             {withSlots(100), "1..12", []int{1, 2, 4, 8, 12}},
		"a range from above 1":      {withSlots(100), "5..20", []int{1, 5, 10, 20}},
		"a list, past saturation":   {withSlots(2), "3, 64, 500", []int{1, 3, 64, 500}},
		"where refusals begin":      {limited, "1..256", []int{1, 2, 4, 8, 10, 11, 12, 16}},
	} {
		loads, _, stop := c.profile(t, options(c.asked))
		if got := levels(loads, 10_000); !slices.Equal(got, c.want) || stop != Done {
			t.Errorf("%s: got %v and stop %d, want %v", name, got, stop, c.want)
		}
	}
}

func TestSizesAreAddedWhereTheGainChanges(t *testing.T) {
	loads, spent, _ := withSlots(4).profile(t, options("1..32"))
	if got := sizesOf(loads); !slices.Equal(got, []int64{100, 1000, 10_000}) || len(loads) != 2*3*5 || spent > 20 {
		t.Errorf("with one gain for all: %d windows at %v, in %.0f s", len(loads), got, spent)
	}
	bends := service{slots: func(size int64) float64 { return map[bool]float64{true: 8, false: 2}[size < 3000] }}
	loads, _, _ = bends.profile(t, options("1..32"))
	if got := sizesOf(loads); !slices.Equal(got, []int64{100, 1000, 2000, 5000, 10_000}) {
		t.Errorf("with a bend at 3000: %v", got)
	}
	opts := options("1..32")
	opts.Listed = true
	if loads, _, _ := withSlots(4).profile(t, opts); len(sizesOf(loads)) != len(opts.Sizes) {
		t.Errorf("of a list: %v", sizesOf(loads))
	}
}

func TestNoiseBringsRepeatsRatherThanSizes(t *testing.T) {
	ladders, windows := 0, 0
	for seed := range uint64(20) {
		noisy := withSlots(4)
		noisy.noise, noisy.seed = 0.15, seed
		loads, _, _ := noisy.profile(t, options("1..32"))
		ladders, windows = ladders+len(sizesOf(loads)), windows+len(loads)
	}
	if ladders > 20*4 || windows < 4*5*ladders {
		t.Errorf("%d ladders and %d windows in 20 profiles", ladders, windows)
	}
}

func TestASizeThatTheBudgetCannotLoadIsLeftOutAndSaidSo(t *testing.T) {
	loads, _, stop := withSlots(4).profile(t, options("1..32", 1000, 1e6, 50e6))
	if got := sizesOf(loads); !slices.Equal(got, []int64{1000, 1e6}) || stop != OutOfBudget {
		t.Errorf("sizes %v, stop %d", got, stop)
	}
}

func TestAlwaysEndsWithinWhatWasAsked(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		s := withSlots(rapid.Float64Range(0.5, 300).Draw(t, "slots"))
		s.noise, s.seed = rapid.Float64Range(0, 0.5).Draw(t, "noise"), rapid.Uint64().Draw(t, "seed")
		s.limit = rapid.IntRange(0, 40).Draw(t, "limit")
		sizes := rapid.SliceOfNDistinct(rapid.Int64Range(10, 1e8), 1, 20, rapid.ID).Draw(t, "sizes")
		opts := options(rapid.SampledFrom([]string{"1..2", "1..1024", "7..50", "8", "2 3 100"}).Draw(t, "asked"),
			slices.Sorted(slices.Values(sizes))...)
		opts.BudgetSeconds = rapid.Float64Range(0, 1000).Draw(t, "budget")
		loads, spent, _ := s.profile(t, opts)
		for _, l := range loads {
			if l.Concurrency > opts.Concurrency.Top() || l.Concurrency != 1 && l.Concurrency < opts.Concurrency.Min {
				t.Fatalf("%d in flight", l.Concurrency)
			}
		}
		if s.noise < 0.05 && s.slots(1) >= 1 && spent > 1.1*opts.BudgetSeconds {
			t.Fatalf("it spent %v s", spent)
		}
	})
}

func TestBadConcurrency(t *testing.T) {
	for _, text := range []string{"", "0", "-1", "8..2", "1..2000", "1.5", "many", "1..", "1..4, 8"} {
		_, err := ParseConcurrency(text, 1024)
		testkit.WantBadInput(t, err, "from 1 to 1024")
	}
}
