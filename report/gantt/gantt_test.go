package gantt

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/schedule/mapping"
)

func chart(t *testing.T, name string, tasks int) *mapping.Report {
	t.Helper()
	p := &mapping.Problem{
		Seconds: [][]float64{{100}}, Tasks: slices.Repeat([]mapping.Task{{Name: name, Kind: "blur", Work: 1}}, tasks),
		Clusters: []mapping.Cluster{{Name: "idle", Machines: 1, Wait: 1e9}, {Name: "queued", Machines: 2, Wait: 200}},
	}
	report, err := mapping.NewReport(p, mapping.Options{Algorithm: mapping.MCT})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestChartNamesWhatIsUsed(t *testing.T) {
	t.Parallel()
	svg := string(Figure(chart(t, "<b>", 4)).Inline().SVG)
	for text, want := range map[string]int{
		"&lt;b&gt;": 4, "<b>": 0, "queued (": 2, "idle": 0, "queue wait": 1, ">2 min<": 1,
	} {
		if got := strings.Count(svg, text); got != want {
			t.Errorf("%q appears %d times, want %d", text, got, want)
		}
	}
}

func TestThinTasksMerge(t *testing.T) {
	t.Parallel()
	c := chart(t, "t", 10_000)
	makespan := c.Schedule.Makespan()
	if runs := runsOf(c); len(runs) != 2 || runs[1].Start != 200 || runs[1].End != makespan {
		t.Errorf("got %d bars, starting with %+v", len(runs), runs[0])
	}
}
