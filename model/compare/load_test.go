package compare_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
)

func TestAServerThatLosesSlotsIsSlowerUnderLoad(t *testing.T) {
	measure := func(slots int, seed uint64, levels ...int) []*model.Model {
		random, curve := rand.New(rand.NewPCG(seed, 0)), datasets.Curve{Function: "f", Target: "t"}
		for _, size := range []int64{10, 100, 1000} {
			alone, _ := queueing.Slots(slots).Latencies(size, 1, 20, random)
			for _, seconds := range alone {
				curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Seconds: seconds})
			}
			for _, calls := range levels {
				_, load := queueing.Slots(slots).Latencies(size, calls, 50, random)
				curve.Loads = append(curve.Loads, load)
			}
		}
		set, err := model.Fit([]datasets.Curve{curve}, model.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return set.Models
	}
	levels := []int{1, 2, 4, 8, 16}
	before := measure(4, 0, levels...)
	for seed := range uint64(10) {
		if same := compared(t, before, measure(4, 1+seed, levels...)); same.Regression {
			t.Errorf("the same server: %+v", same.Curves[0])
		}
	}
	fewer := compared(t, before, measure(1, 1, levels...))
	if c := fewer.Curves[0].Changes; !fewer.Regression || c[0].Concurrency != 16 || math.Abs(c[0].Change-3) > 0.3 {
		t.Errorf("one slot in place of four: %+v", c)
	}
	if lone := compared(t, before, measure(4, 1)); !lone.Incomplete || !lone.Curves[0].LoadNotCompared {
		t.Errorf("without load: %+v", lone)
	}
}
