package segment

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/perfkit/perfkit/internal/testkit"
)

func saved(t *testing.T, plan *Plan) []byte {
	path := testkit.File(t, "plan.json", "")
	if err := plan.Save(path); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	return data
}

// The fixture is never made again: every later release has to read it as it is.
func TestVersion1StillLoads(t *testing.T) {
	plan, err := Load("testdata/plan-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	wantSegments(t, plan, "10..460:cpu 470..4590:gpu 4600..10000:")
	f := plan.Functions[0]
	cpu, gpu := f.Route(460), f.Route(461)
	if f.ObjectiveSeconds != 0.5 || f.Step != 10 || cpu.MinInstances != 2 ||
		gpu.ColdStartSeconds != 1.5 || f.Segments[2].Best.Target != "gpu" {
		t.Errorf("%+v with %+v and %+v", f, cpu, gpu)
	}
	near(t, "the request cost", plan.RequestUSD, 0.01*(2*0.036+3.6)/3600, 1e-12)
	near(t, "the time", gpu.Model.Predict(1000).Seconds, 0.1, 1e-9)
	near(t, "the billed cost", gpu.Cost(0.11), 0.0002, 1e-9)
}

func TestAPlanSurvivesItsFile(t *testing.T) {
	data := saved(t, mustMake(t, Options{ObjectiveSeconds: 0.5}, exact("cpu", 1, 1, 0.001, 1000, 1),
		exact("gpu", 9, 1, 0.1, 1000, 0.6)))
	loaded, err := Decode("plan.json", data)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(saved(t, loaded), data) || !bytes.Contains(data, []byte(`"target": null`)) {
		t.Errorf("the plan changed, or has no null target:\n%s", data)
	}
}

func TestAPlanDecodedAsJSONRoutes(t *testing.T) {
	data, err := os.ReadFile("testdata/plan-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var plan Plan
	if err := json.Unmarshal(data, &plan); err != nil {
		t.Fatal(err)
	}
	first := plan.Functions[0].Segments[0]
	if target := plan.Functions[0].Route(first.Min); target == nil || target.Name != first.Target {
		t.Errorf("size %d goes to %v, want %s", first.Min, target, first.Target)
	}
}

func TestDamagedPlans(t *testing.T) {
	good, _ := os.ReadFile("testdata/plan-v1.json")
	for want, edit := range map[string][2]string{
		"upgrade perfkit":      {`"version": 1`, `"version": 3, "request_share": "1%"`},
		"plan.json:2:":         {`"version": 1`, `"version": one`},
		"no functions":         {`"functions"`, `"models"`},
		"one step after":       {`"min": 470`, `"min": 480`},
		"multiples":            {`"max": 460`, `"max": 455`},
		`did you mean "gpu"`:   {`"target": "gpu"`, `"target": "gpus"`},
		"was not measured":     {`"target": null`, `"target": "cpu"`},
		"min_instances must":   {`"min_instances": 2`, `"min_instances": -2`},
		"no model":             {`"model"`, `"other"`},
		"the model of \"cpu\"": {`"table"`, `"other"`},
	} {
		_, err := Decode("plan.json", bytes.Replace(good, []byte(edit[0]), []byte(edit[1]), 1))
		testkit.WantBadInput(t, err, want)
	}
}

func FuzzDecode(f *testing.F) {
	good, _ := os.ReadFile("testdata/plan-v1.json")
	f.Add(good)
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := Decode("plan.json", data)
		if err != nil {
			testkit.WantBadInput(t, err, "plan.json")
			return
		}
		for _, target := range plan.Singles() {
			for _, f := range plan.Single(target).Functions {
				f.Route(f.Segments[0].Max)
			}
		}
	})
}
