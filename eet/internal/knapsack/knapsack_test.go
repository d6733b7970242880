package knapsack

import (
	"context"
	"math/rand/v2"
	"testing"
)

// byTable is the textbook dynamic program over whole weights.
func byTable(items []Item, capacity int) float64 {
	best := make([]float64, capacity+1)
	for _, item := range items {
		for range item.Count {
			for room := capacity; room >= int(item.Weight); room-- {
				best[room] = max(best[room], best[room-int(item.Weight)]+item.Profit)
			}
		}
	}
	return best[capacity]
}

func TestMatchesTheTextbookTable(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	trials := 400
	if testing.Short() {
		trials = 100
	}
	for trial := range trials {
		items, capacity := make([]Item, 1+r.IntN(12)), r.IntN(3000)
		for j := range items {
			weight := r.IntN(200)
			profit := []int{r.IntN(200), weight, weight + 10, max(0, weight-10)}[trial%4]
			items[j] = Item{float64(weight), float64(profit), r.IntN(80)}
		}
		want := byTable(items, capacity)
		for _, ctx := range []context.Context{t.Context(), expired} {
			packing := Pack(ctx, items, float64(capacity), 0.999)
			var weight, profit float64
			for j, count := range packing.Counts {
				if count < 0 || count > items[j].Count {
					t.Fatalf("trial %d: %v is not on offer", trial, packing.Counts)
				}
				weight, profit = weight+float64(count)*items[j].Weight, profit+float64(count)*items[j].Profit
			}
			if weight > float64(capacity) || profit+packing.Shortfall < want || ctx.Err() == nil && profit != want {
				t.Fatalf("trial %d: weight %v of %d, profit %v + %v, want %v", trial, weight, capacity, profit, packing.Shortfall,
					want)
			}
		}
	}
}
