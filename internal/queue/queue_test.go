package queue

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAgainstASlice(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	var q Queue[int]
	var want []int
	for i := range 20000 {
		got, expected := 0, 0
		switch action := r.IntN(100); {
		case action < 60 || len(want) == 0:
			q.Push(i)
			want = append(want, i)
		case action < 80:
			got = *q.Front()
			got, expected, want = got+q.Pop(), 2*want[0], want[1:]
		case action < 99:
			got, expected, want = q.PopBack(), want[len(want)-1], want[:len(want)-1]
		default:
			third := func(n int) bool { return n%3 == 0 }
			if q.Remove(third) != slices.ContainsFunc(want, third) {
				t.Fatalf("step %d: Remove misreports", i)
			}
			want = slices.DeleteFunc(want, third)
		}
		if got != expected || q.Len() != len(want) {
			t.Fatalf("step %d: got %d of %d, want %d of %d", i, got, q.Len(), expected, len(want))
		}
	}
}

func TestHeapAgainstAMap(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	var h Heap
	keys := map[int]float64{}
	for range 5000 {
		id, key := r.IntN(40), float64(r.IntN(10))
		if r.IntN(4) == 0 {
			h.Remove(id)
			delete(keys, id)
			continue
		}
		h.Push(id, key)
		keys[id] = key
		if r.IntN(3) == 0 {
			want := slices.MinFunc(slices.Sorted(maps.Keys(keys)), func(a, b int) int { return int(keys[a] - keys[b]) })
			if got := h.Pop(); got.ID != want || got.Key != keys[want] {
				t.Fatalf("got %+v, want %d of %v", got, want, keys)
			}
			delete(keys, want)
		}
	}
}
