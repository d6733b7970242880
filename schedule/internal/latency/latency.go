// Package latency sums up times in constant memory.
package latency

import "math"

// Summary sums up the times from arrival to answer. Percentiles are within 0.2%.
type Summary struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

const (
	mantissaBits = 52
	bucketBits   = 8 // of the mantissa, so there are 256 buckets to each doubling
)

// Histogram counts times in buckets named by the leading bits of their floating-point form.
type Histogram struct {
	octaves          [1 << 11]*[1 << bucketBits]int64
	count            int64
	sum, least, most float64
}

// Add counts a time.
func (h *Histogram) Add(seconds float64) {
	bucket := math.Float64bits(max(seconds, 0)) >> (mantissaBits - bucketBits)
	octave := &h.octaves[bucket>>bucketBits]
	if *octave == nil {
		*octave = new([1 << bucketBits]int64)
	}
	(*octave)[bucket%(1<<bucketBits)]++
	if h.count == 0 || seconds < h.least {
		h.least = seconds
	}
	h.count, h.sum, h.most = h.count+1, h.sum+seconds, max(h.most, seconds)
}

// Count returns how many times were added.
func (h *Histogram) Count() int64 { return h.count }

// Summary returns the mean and the usual percentiles, or zeros if there are no times.
func (h *Histogram) Summary() Summary {
	if h.count == 0 {
		return Summary{}
	}
	return Summary{h.sum / float64(h.count), h.Quantile(0.5), h.Quantile(0.95), h.Quantile(0.99), h.most}
}

// Quantile returns the time that a share q of the times do not exceed.
func (h *Histogram) Quantile(q float64) float64 {
	left := int64(math.Ceil(q * float64(h.count)))
	for exponent, octave := range &h.octaves {
		for i := 0; octave != nil && i < len(octave); i++ {
			left -= octave[i]
			if left <= 0 {
				middle := math.Float64frombits(uint64(2*(exponent<<bucketBits+i)+1) << (mantissaBits - bucketBits - 1))
				return min(max(middle, h.least), h.most)
			}
		}
	}
	return h.most
}
