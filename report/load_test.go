package report

import (
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/datasets"
)

func TestLatencyIsDrawnAgainstThroughput(t *testing.T) {
	t.Parallel()
	server := queueing.Slots(4)
	server.Backlog = 6
	loaded := server.Curve([]int64{64, 512, 4096}, []int{1, 2, 4, 8, 16}, 1)
	loaded.Setup.ObjectiveSeconds, loaded.Setup.USDPerHour = 0.1, new(0.1)
	_, page := render(t, Input{Curves: []datasets.Curve{loaded, made("f", "alone", 1e-3, 1e-5, 0.1, 3)}})
	wantInOrder(t, page, `Use slots \(4 in flight\) for sizes 64 to 4Ki`, "In flight", "share an instance's price",
		"f: under load, size 64", "calls failed</text>", `"h":"3 in flight"`, "f: under load, size 512",
		"f: under load, size 4Ki", "deadline 100 ms",
		"more than 4 in flight only adds waiting at sizes 64 to 4Ki", "of calls failed with 16 in flight")
	if strings.Contains(page, "status 503") {
		t.Error("the cause of a failure, which may be the function's output, is in the page")
	}
}
