package eet_test

import (
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
)

func TestASharedMachineHasItsTimeForEachTask(t *testing.T) {
	t.Parallel()
	fitted := queueing.Slots(4).Model(1)
	fitted.Setup.ObjectiveSeconds = 0.02
	build := func(opts eet.BuildOptions) (*eet.Matrix, error) {
		return eet.FromModels([]*model.Model{fitted}, []int64{500, 4000}, opts)
	}
	for _, c := range []struct {
		most, atOnce int
		caveat       string
	}{{0, 1, "can finish more with several"}, {2, 2, "1 / throughput"}, {1000, 4, "1 / throughput"}} {
		m := testkit.Must(build(eet.BuildOptions{Concurrency: c.most}))
		// Size 4000 misses the objective even alone, and so is not shared.
		if math.Abs(m.Seconds[0][0]*float64(c.atOnce)/0.00605-1) > 0.03 || math.Abs(m.Seconds[1][0]/0.041-1) > 0.03 ||
			!strings.Contains(strings.Join(m.Caveats, " "), c.caveat) {
			t.Errorf("with at most %d: %+v", c.most, m)
		}
		path := filepath.Join(t.TempDir(), "eet.json")
		testkit.Must(m.Save(path, eet.SaveOptions{}))
		got := testkit.Must(eet.Read(path, eet.ReadOptions{})).Concurrency
		if c.most > 0 && !reflect.DeepEqual(got, [][]int{{c.atOnce}, {1}}) || c.most == 0 && got != nil {
			t.Errorf("with at most %d, the file has %v", c.most, got)
		}
	}
	_, err := build(eet.BuildOptions{Concurrency: 4, Quantile: 0.95})
	testkit.WantBadInput(t, err, "no quantile")
}
