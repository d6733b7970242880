package timer

import (
	"maps"
	"math"
	"slices"
)

// histogram sums up any number of times in bounded memory. A bucket spans at most 0.4%, and stands for the mean
// of the times in it.
type histogram struct {
	buckets  map[uint64]*bucket
	all      bucket
	min, max float64
}

type bucket struct {
	count int
	sum   float64
}

func (h *histogram) add(seconds float64) {
	const droppedBits = 52 - 8 // of the mantissa
	if h.buckets == nil {
		h.buckets, h.min = map[uint64]*bucket{}, seconds
	}
	key := math.Float64bits(seconds) >> droppedBits
	b := h.buckets[key]
	if b == nil {
		b = &bucket{}
		h.buckets[key] = b
	}
	b.count, b.sum = b.count+1, b.sum+seconds
	h.all.count, h.all.sum = h.all.count+1, h.all.sum+seconds
	h.min, h.max = min(h.min, seconds), max(h.max, seconds)
}

// times gives the quantile at each of the shares, which ascend.
func (h *histogram) times(shares []float64) (times Times) {
	if h.all.count == 0 {
		return times
	}
	times.Mean = h.all.sum / float64(h.all.count)
	keys, below, value := slices.Sorted(maps.Keys(h.buckets)), 0, h.min
	for _, share := range shares {
		for ; float64(below) < share*float64(h.all.count); keys = keys[1:] {
			b := h.buckets[keys[0]]
			below, value = below+b.count, min(max(b.sum/float64(b.count), value), h.max)
		}
		if share == 1 {
			value = h.max
		}
		times.Quantiles = append(times.Quantiles, value)
	}
	return times
}
