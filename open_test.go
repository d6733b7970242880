package perfkit_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/segment"
)

// runFolder holds a function that takes 1 ms for each unit of size. Its spec's price is $1 an hour,
// and its plan's is $2 with a billing step.
func runFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	curve := datasets.Curve{Function: "f", Target: "cpu", Setup: datasets.Setup{ObjectiveSeconds: 9, USDPerHour: new(1.0)}}
	for _, size := range []int64{1, 10, 100, 1000} {
		curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Seconds: float64(size) / 1000})
	}
	err := formats.Write(in(perfkit.ResultsFile), []datasets.Curve{curve})
	files := testkit.Must(perfkit.Open(perfkit.Options{}, dir))
	prices := &pricing.List{Prices: []pricing.Price{{Name: "cpu", USDPerHour: 2, BillingStepSeconds: new(0.1)}}}
	plan := testkit.Must(files.MakePlan(
		perfkit.PlanOptions{Options: segment.Options{ObjectiveSeconds: 5, Prices: prices}}))
	testkit.Must(testkit.Must(files.Matrix()).Save(in(perfkit.MatrixFile), eet.SaveOptions{}))
	testkit.Must(testkit.Must(files.Matrix()).Save(in("matrix.parquet"), eet.SaveOptions{}))
	err = errors.Join(err, testkit.Must(files.Models()).Save(in(perfkit.ModelsFile)), plan.Save(in(perfkit.PlanFile)))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFilesAreKnownByTheirContent(t *testing.T) {
	t.Parallel()
	dir := runFolder(t)
	for name, want := range map[string]perfkit.Kind{
		perfkit.ResultsFile: perfkit.Results, perfkit.ModelsFile: perfkit.Models, perfkit.PlanFile: perfkit.Plan,
		perfkit.MatrixFile: perfkit.Matrix, "matrix.parquet": perfkit.Matrix,
	} {
		path := testkit.FileIn(t, dir, "renamed", string(testkit.Must(os.ReadFile(filepath.Join(dir, name)))))
		if got := perfkit.KindOf(path); got != want {
			t.Errorf("%s is taken for %q", name, got)
		}
	}
}

func TestWhatTheCallerExpectsSettlesATable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		content      string
		assume, want perfkit.Kind
	}{
		{"machine,usd_per_hour\ncpu,1\n", perfkit.Unknown, perfkit.Prices},
		{"machine,blur,usd_per_hour\ncpu,3,1\n", perfkit.Matrix, perfkit.Matrix},
		{"Tokens,Wait (ms),usd_per_hour\n10,3,1\n", perfkit.Results, perfkit.Results},
		{"task_type,Tokens,Wait (ms)\nblur,10,3\n", perfkit.Results, perfkit.Results},
		{"Tokens,Wait (ms)\n10,3\n", perfkit.Models, perfkit.Results},
		{"size,seconds\n10,3\n", perfkit.Matrix, perfkit.Results},
		{`{"version": 1, "mod`, perfkit.Models, perfkit.Models},
	} {
		path := testkit.FileIn(t, t.TempDir(), "file", c.content)
		if files := testkit.Must(perfkit.Open(perfkit.Options{Assume: c.assume}, path)); files.Path(c.want) != path {
			t.Errorf("%q, expected to be %q: got %v, want %s", c.content, c.assume, files.Paths, c.want)
		}
	}
}

func TestEveryLaterStageFollowsFromAnyFile(t *testing.T) {
	t.Parallel()
	dir := runFolder(t)
	for name, objective := range map[string]float64{
		"": 5, perfkit.ResultsFile: 9, perfkit.ModelsFile: 9, perfkit.PlanFile: 5,
	} {
		files := testkit.Must(perfkit.Open(perfkit.Options{}, filepath.Join(dir, name)))
		if got := testkit.Must(files.Models()).Models[0].Seconds(500); got < 0.49 || got > 0.51 {
			t.Errorf("%q: size 500 takes %g s", name, got)
		}
		if got := testkit.Must(files.Plan()).Functions[0].ObjectiveSeconds; got != objective {
			t.Errorf("%q: the objective is %g s, want %g", name, got, objective)
		}
		if got := testkit.Must(files.Matrix()).MachineTypes; len(got) != 1 || got[0] != "cpu" {
			t.Errorf("%q: the machine types are %q", name, got)
		}
	}
}

func TestPricesComeFromTheFirstSourceThatHasThem(t *testing.T) {
	dir := runFolder(t)
	t.Chdir(t.TempDir())
	in := func(name string) string { return filepath.Join(dir, name) }
	check := func(path, given string, want float64) pricing.Price {
		t.Helper()
		files := testkit.Must(perfkit.Open(perfkit.Options{Prices: given}, path))
		got := testkit.Must(testkit.Must(files.PricesFor(testkit.Must(files.Matrix()))).Of("cpu"))
		if got.USDPerHour != want {
			t.Errorf("%s with prices %q: $%g an hour, want $%g", path, given, got.USDPerHour, want)
		}
		return got
	}
	check(in(perfkit.ResultsFile), "", 1)
	check(in(perfkit.ModelsFile), "", 1)
	check(in(perfkit.MatrixFile), "", 2)
	if step := check(dir, "", 2).BillingStepSeconds; step == nil || *step != 0.1 {
		t.Error("the plan's billing step is lost")
	}
	testkit.FileIn(t, ".", "prices.csv", "machine,usd_per_hour\ncpu,3\n")
	check(dir, "", 3)
	check(testkit.FileIn(t, ".", "sheet.csv", "task_type,cpu\nblur,1\nusd_per_hour,4\n"), "", 4)
	check("sheet.csv", dir, 2)
	check("sheet.csv", in(perfkit.ResultsFile), 1)
}

func TestWhatIsMissingIsBadInput(t *testing.T) {
	t.Parallel()
	dir := runFolder(t)
	bare := testkit.FileIn(t, t.TempDir(), "times.csv", "task_type,cpu\nblur,1\n")
	matrix := testkit.Must(perfkit.Open(perfkit.Options{}, bare))
	_, noModels := matrix.Plan()
	_, noPrices := matrix.PricesFor(testkit.Must(matrix.Matrix()))
	_, noRuns := testkit.Must(perfkit.Open(perfkit.Options{}, filepath.Join(dir, perfkit.PlanFile))).Curves()
	_, emptyFolder := perfkit.Open(perfkit.Options{Assume: perfkit.Models}, t.TempDir())
	_, twoRuns := perfkit.Open(perfkit.Options{}, dir, runFolder(t))
	for want, err := range map[string]error{
		"holds no models": noModels, "no prices": noPrices, "holds no measurements": noRuns,
		"this folder has no": emptyFolder, "give one models file": twoRuns,
	} {
		if !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACallerSettlesADoubtAboutATable(t *testing.T) {
	t.Parallel()
	path := testkit.FileIn(t, t.TempDir(), "runs.csv", "Apples,Pears,time (ms)\n1,30,2\n2,10,4\n4,20,6\n")
	guide := &perfkit.Guide{}
	opts := perfkit.Options{Options: formats.Options{Guide: guide}}
	_, err := testkit.Must(perfkit.Open(opts, path)).Curves()
	if _, ok := errors.AsType[*perfkit.Doubt](err); !ok {
		t.Fatalf("got %v, want a doubt", err)
	}
	guide.Choices = []perfkit.Choice{{Role: "size", Title: "Apples"}, {Role: "ignore", Title: "Pears"}}
	if got := testkit.Must(testkit.Must(perfkit.Open(opts, path)).Curves())[0].Samples[2].Size; got != 4 {
		t.Errorf("the last run has size %d", got)
	}
}
