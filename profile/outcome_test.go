package profile

import (
	"testing"

	"github.com/perfkit/perfkit/datasets"
)

func TestACallThatMadeItsInputIsNotUnderreported(t *testing.T) {
	t.Parallel()
	call := func(size int64, reported, wall float64) datasets.Sample {
		detail := &datasets.Detail{WallSeconds: wall, Timer: datasets.TimedByFunction}
		return datasets.Sample{Size: size, Seconds: reported, Detail: detail}
	}
	samples := []datasets.Sample{call(10, 0.01, 0.1), call(10, 0.01, 0.011), call(100, 0.1, 1)}
	if warnings := describeUnderreporting(datasets.Curve{Samples: samples}); warnings != nil {
		t.Errorf("after one call at the largest size: %q", warnings)
	}
	if describeUnderreporting(datasets.Curve{Samples: append(samples, call(100, 0.1, 1))}) == nil {
		t.Error("no warning after a second slow reply")
	}
}
