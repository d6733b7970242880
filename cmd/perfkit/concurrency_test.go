package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
)

// TestLoadsFromResultsToPlans gives its script a server with 4 slots, and the same measured only one call at a time.
func TestLoadsFromResultsToPlans(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/concurrency.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", binDir+string(os.PathListSeparator)+env.Getenv("PATH"))
			loaded := queueing.Slots(4).Curve([]int64{64, 512, 4096}, []int{1, 2, 4, 8}, 1)
			loaded.Setup = datasets.Setup{MaxConcurrency: 32, ObjectiveSeconds: 0.1, USDPerHour: new(0.2)}
			alone := loaded
			alone.Target, alone.Loads = "alone", nil
			return formats.Write(filepath.Join(env.WorkDir, "results.parquet"), []datasets.Curve{loaded, alone})
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exitsCommand},
	})
}
