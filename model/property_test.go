package model

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/internal/units"
)

var anySize = rapid.OneOf(rapid.Int64Range(1, 40), rapid.Int64Range(1, units.MaxSize),
	rapid.Int64Range(units.MaxSize-3, units.MaxSize))

func anyCurve(t *rapid.T, target int) datasets.Curve {
	curve := datasets.Curve{Function: "f", Target: fmt.Sprint(target)}
	curve.Setup.Work = rapid.SampledFrom([]datasets.Work{{}, {Log: true}, {Power: 10}, {Power: 0.1, Log: true}}).Draw(t,
		"work")
	wildness := rapid.SampledFrom([]float64{0, 0.1, 3, 60}).Draw(t, "wildness")
	for _, size := range rapid.SliceOfN(anySize, 1, 25).Draw(t, "sizes") {
		for range rapid.IntRange(1, 4).Draw(t, "runs") {
			status := datasets.Status(max(0, rapid.IntRange(-20, int(datasets.Error)).Draw(t, "status")))
			curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Status: status,
				Seconds: math.Exp(wildness * rapid.Float64Range(-1, 1).Draw(t, "time"))})
		}
	}
	return curve
}

func TestAnyCurveGivesOrderedFinitePredictionsThatSurviveSaving(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var curves []datasets.Curve
		for target := range rapid.IntRange(1, 3).Draw(t, "targets") {
			curves = append(curves, anyCurve(t, target))
		}
		set, err := Fit(curves, Options{Method: rapid.SampledFrom([]Method{Auto, Slate}).Draw(t, "method")})
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range set.Models {
			var loaded Model
			data, err := json.Marshal(m)
			if err == nil {
				err = json.Unmarshal(data, &loaded)
			}
			if err != nil || loaded.Restore() != nil || strings.Contains(string(data), "NaN") {
				t.Fatalf("%v, %v in %+v", err, loaded.Restore(), m)
			}
			for _, size := range append(m.Knots(), 1, units.MaxSize, anySize.Draw(t, "asked")) {
				p := m.Predict(size)
				if p != loaded.Predict(size) || p.Reason == "" &&
					!(0 < p.Low && p.Low <= p.Seconds && p.Seconds <= p.High && p.High < math.Inf(1)) {
					t.Fatalf("size %d: %+v, and after saving %+v", size, p, loaded.Predict(size))
				}
			}
		}
	})
}
