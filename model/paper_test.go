package model

import (
	"math"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
)

func TestThePapersFamiliesAreRecovered(t *testing.T) {
	for _, c := range []struct {
		family     Family
		throughput truth
		saturation float64
	}{
		{SaturatingLog, func(n float64) float64 { return 1e6 * math.Log(2+min(n, 1000)/10) }, 1000},
		{DecayingExponential, func(n float64) float64 { return math.Exp(15 - min(n, 1000)/1000) }, 1000},
	} {
		seconds := func(n float64) float64 { return n / c.throughput(n) }
		sizes := []int64{10, 20, 40, 80, 150, 300, 500, 750, 1000, 2000, 4000, 8000, 16000}
		for _, method := range []Method{Slate, Auto} {
			m := fitAll(t, Options{Method: method}, synthetic.Measure(sizes, 3, seconds))[0]
			s := m.Saturation
			if m.Family != c.family || s == nil || math.Abs(float64(s.Size)/c.saturation-1) > 0.01 ||
				math.Abs(s.Throughput/c.throughput(1e9)-1) > 1e-3 {
				t.Errorf("%s took a %s for %s %s, saturating at %+v", method, c.family, m.Family, m.Formula, s)
			}
			wantWithin(t, m, seconds, synthetic.Sizes(10, 16000, 100), 0.005)
		}
	}
}

func TestThePlateauIsAveragedBackwards(t *testing.T) {
	throughputs := []float64{100, 90, 97, 103, 100}
	if first, level := plateau(throughputs, 0.05); first != 2 || level != 100 {
		t.Errorf("got the mean %g from index %d, want 100 from 2", level, first)
	}
	if first, _ := plateau(throughputs, 0.2); first != 0 {
		t.Errorf("a wider tolerance starts at index %d, want 0", first)
	}
}

func TestSlateCallsAnEvenThroughputConstant(t *testing.T) {
	m := fitAll(t, Options{Method: Slate}, synthetic.Measure(grid, 3, func(n float64) float64 { return n / 2e6 }))[0]
	if m.Family != ConstantThroughput || m.Formula != "throughput = 2M/s" {
		t.Errorf("got %s: %s", m.Family, m.Formula)
	}
}
