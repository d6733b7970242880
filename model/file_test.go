package model

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
)

const fixture = "testdata/models-v1.json"

func TestSavingKeepsEverythingAndRepeats(t *testing.T) {
	price, curves := 0.5, manyCurves(24)
	curves[0].Setup = datasets.Setup{Step: 8, Work: datasets.Work{Power: 2, Log: true},
		USDPerHour: &price, ObjectiveSeconds: 1}
	curves[1].Samples = append(curves[1].Samples, datasets.Sample{Size: 1 << 40, Status: datasets.Timeout},
		datasets.Sample{Size: 8, Seconds: 99})
	curves = append(curves, synthetic.Corpus(8, 1)...)
	var files [2][]byte
	for i := range files {
		set, path := &Set{Version, fitAll(t, Options{}, curves...)}, filepath.Join(t.TempDir(), "models.json")
		if err := set.Save(path); err != nil {
			t.Fatal(err)
		}
		if loaded, err := Load(path); err != nil || !reflect.DeepEqual(loaded, set) {
			t.Fatalf("loading gave other models, or %v", err)
		}
		files[i], _ = os.ReadFile(path)
		if plain, _ := json.MarshalIndent(set, "", "  "); !bytes.Equal(append(plain, '\n'), files[i]) {
			t.Error("the file is not the set as indented JSON")
		}
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("two fits of the same curves differ")
	}
}

// The values are worked out from the fixture's rows by the rules in docs/models.md.
func TestVersion1ReadsAsItAlwaysHas(t *testing.T) {
	set, err := Load(fixture)
	if err != nil {
		t.Fatal(err)
	}
	cpu, gpu := set.Models[0], set.Models[1]
	for name, c := range map[string]struct{ got, want float64 }{
		"at a knot":       {cpu.Predict(100).Seconds, 0.01},
		"between knots":   {cpu.Predict(1000).Seconds, 0.1},
		"below the table": {cpu.Predict(10).Seconds, 0.001},
		"high":            {cpu.Predict(100).High, 0.01 * math.Exp(tailDeviations*0.05-0.04*0.04/2)},
		"price":           {*cpu.Setup.USDPerHour, 0.07},
		"aligned":         {gpu.Predict(128).Seconds, 0.003},
		"unaligned":       {gpu.Predict(72).Seconds, 0.003 * math.Exp(0.5) * 128 / 72},
		"usual run":       {gpu.Quantile(128, 0.375), 0.002},
		"slow run":        {gpu.Quantile(128, 0.875), 0.006},
	} {
		if math.Abs(c.got/c.want-1) > 1e-9 {
			t.Errorf("%s: got %g, want %g", name, c.got, c.want)
		}
	}
	if reason := cpu.Predict(10_001).Reason; reason != "timed out at size 20k; the largest size that worked is 10k" {
		t.Error(reason)
	}
	if len(cpu.Points) != 2 || cpu.Points[1].Runs != 3 || cpu.Dropped[0].Reason != "spike" ||
		cpu.Saturation.Throughput != 1e4 || gpu.Cliffs[0].Factor != 2 {
		t.Errorf("parts are missing from %+v and %+v", cpu, gpu)
	}
}

func TestDamagedFilesAreBadInput(t *testing.T) {
	good, _ := os.ReadFile(fixture)
	for _, c := range []struct{ from, to, cause string }{
		{`"version": 1`, `"version": 3`, "upgrade perfkit"},
		{`"version": 1,`, ``, "no version"},
		{`"models"`, `"functions"`, "holds no models"},
		{`"models": [`, `"models": [null,`, "model 1: it is null"},
		{`"100 0.01 0.03 0.04"`, `"100 -1 0.03 0.04"`, "positive time"},
		{`"100 0.01 0.03 0.04"`, `"100 0.01"`, "positive time"},
		{`"100 0.01 0.03 0.04"`, `"1e5 0.01 0.03 0.04"`, "do not rise"},
		{`"unit": 16`, `"unit": 0`, "alignment"},
		{`"min_size": 100`, `"min_size": "x"`, "models.json:8: unexpected string"},
		{`"target": "gpu"`, `"target": "cpu"`, "two models"},
	} {
		path := filepath.Join(t.TempDir(), "models.json")
		if err := os.WriteFile(path, bytes.Replace(good, []byte(c.from), []byte(c.to), 1), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !input.Is(err) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("with %s: got %v, want %q", c.to, err, c.cause)
		}
	}
}

func FuzzDecodedModelsPredict(f *testing.F) {
	good, _ := os.ReadFile(fixture)
	f.Add(good, int64(72))
	f.Fuzz(func(t *testing.T, data []byte, size int64) {
		var set Set
		if json.Unmarshal(data, &set) != nil || !isSize(size) {
			return
		}
		for _, m := range set.Models {
			if m.Restore() != nil {
				continue
			}
			for _, p := range []Prediction{m.Predict(size), m.Envelope(size), m.Predict(m.Knots()[0])} {
				if p.Reason == "" && !(0 < p.Low && p.Low <= p.Seconds && p.Seconds <= p.High && p.High <= longestSeconds) {
					t.Errorf("%+v", p)
				}
			}
		}
	})
}

func TestLoadingOneFunctionGivesWhatTheWholeFileDoes(t *testing.T) {
	models := fitAll(t, Options{}, manyCurves(4)...)
	for i, name := range []string{"f", "f2", "g", "f"} {
		models[i].Function, models[i].Target = name, []string{"a", "f", "b", "c"}[i]
	}
	path := filepath.Join(t.TempDir(), "models.json")
	if err := (&Set{Version, models}).Save(path); err != nil {
		t.Fatal(err)
	}
	plain, _ := os.ReadFile(path)
	for name, c := range map[string]struct {
		text     []byte
		function string
		want     []*Model
	}{
		"as saved":            {plain, "f", []*Model{models[0], models[3]}},
		"an unknown function": {plain, "h", models},
		"an escaped name":     {bytes.Replace(plain, []byte(`"f"`), []byte(`"\u0066"`), 1), "f", models},
		"an escape in a row":  {regexp.MustCompile(`(?m)^( +"\d+) `).ReplaceAll(plain, []byte(`$1\t`)), "", models},
	} {
		if err := os.WriteFile(path, c.text, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := LoadFunction(path, c.function); err != nil || !reflect.DeepEqual(got.Models, c.want) {
			t.Errorf("%s: other models, or %v", name, err)
		}
	}
}
