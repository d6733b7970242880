package text

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/internal/words"
)

// loadedPredictions is [Predictions] for answers of which some have a concurrency.
func loadedPredictions(w io.Writer, answers []model.Answer) error {
	t := terminal.NewTable("function", "target", "size", "in flight",
		"expected", "p95", "p99", "throughput", "saturates", "")
	var anyFull bool
	for _, a := range answers {
		load, throughput, full := cmp.Or(a.Loaded, &model.Loaded{Concurrency: 1, P95: a.High}), "-", "-"
		if load.Throughput != nil {
			throughput = words.Rate(*load.Throughput)
		}
		if load.SaturatesAt != nil {
			full, anyFull = "at "+strconv.Itoa(*load.SaturatesAt), true
		}
		t.Add(a.Function, a.Target, units.Size(a.Size), strconv.Itoa(load.Concurrency), secondsOrDash(a.Seconds),
			secondsOrDash(load.P95), secondsOrDash(load.P99), throughput, full, strings.Join(remarksOn(a), ", "))
	}
	defer sayReasons(w, answers)
	if anyFull {
		defer say(w, "Once an instance saturates, more calls in flight only add waiting.")
	}
	defer say(w, "95%% of calls finish within p95, and 99%% within p99.")
	return t.Write(w)
}
