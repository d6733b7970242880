package perfkit

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
)

func TestARunsMatrixSaysThatItsMachinesCouldBeShared(t *testing.T) {
	t.Parallel()
	dir, set := t.TempDir(), &model.Set{Version: model.Version, Models: []*model.Model{queueing.Slots(4).Model(1)}}
	if err := set.Save(filepath.Join(dir, ModelsFile)); err != nil {
		t.Fatal(err)
	}
	for concurrency, warned := range map[int]bool{0: true, 8: false} {
		path, warnings := filepath.Join(dir, MatrixFile), ""
		m := testkit.Must(eet.FromModels(set.Models, nil, eet.BuildOptions{Concurrency: concurrency}))
		testkit.Must(m.Save(path, eet.SaveOptions{}))
		testkit.Must(testkit.Must(Open(Options{Warn: func(text string) { warnings += text }}, path)).MatrixToSize())
		if strings.Contains(warnings, "one task at a time") != warned {
			t.Errorf("concurrency %d: %q", concurrency, warnings)
		}
	}
}
