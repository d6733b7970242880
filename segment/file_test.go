package segment

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfkit/perfkit/internal/input"
)

func fileWith(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func saved(t *testing.T, plan *Plan) []byte {
	path := fileWith(t, "plan.json", "")
	if err := plan.Save(path); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	return data
}

func wantBadInput(t *testing.T, err error, want string) {
	t.Helper()
	if !input.Is(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want bad input with %q", err, want)
	}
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
	if f.ObjectiveSeconds != 0.5 || f.Step != 10 || cpu.MinInstances != 2 || gpu.ColdStartSeconds != 1.5 || f.Segments[2].Best.Target != "gpu" {
		t.Errorf("%+v with %+v and %+v", f, cpu, gpu)
	}
	near(t, "the request cost", plan.RequestUSD, 0.01*(2*0.036+3.6)/3600, 1e-12)
	near(t, "the time", gpu.Model.Predict(1000).Seconds, 0.1, 1e-9)
	near(t, "the billed cost", gpu.Cost(0.11), 0.0002, 1e-9)
}

func TestAPlanSurvivesItsFile(t *testing.T) {
	data := saved(t, mustMake(t, Options{ObjectiveSeconds: 0.5}, exact("cpu", 1, 1, 0.001, 1000, 1), exact("gpu", 9, 1, 0.1, 1000, 0.6)))
	loaded, err := Decode("plan.json", data)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(saved(t, loaded), data) || !bytes.Contains(data, []byte(`"target": null`)) {
		t.Errorf("the plan changed, or has no null target:\n%s", data)
	}
}

func TestDamagedPlans(t *testing.T) {
	good, _ := os.ReadFile("testdata/plan-v1.json")
	for want, edit := range map[string][2]string{
		"upgrade perfkit":      {`"version": 1`, `"version": 2, "request_share": "1%"`},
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
		wantBadInput(t, err, want)
	}
}

func FuzzDecode(f *testing.F) {
	good, _ := os.ReadFile("testdata/plan-v1.json")
	f.Add(good)
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := Decode("plan.json", data)
		if err != nil {
			wantBadInput(t, err, "plan.json")
			return
		}
		for _, target := range plan.Singles() {
			for _, f := range plan.Single(target).Functions {
				f.Route(f.Segments[0].Max)
			}
		}
	})
}

func TestReadPrices(t *testing.T) {
	want := []Price{{Name: "cpu", USDPerHour: 0.072, MaxCount: new(4)}, {Name: "gpu", USDPerHour: 1.8, BillingStepSeconds: new(0.1)}}
	for _, text := range []string{
		"machine,usd_per_hour,max_count,billing_step\ncpu,0.072,4,\ngpu,$1.80,,100ms\n",
		"\ufeffTarget;Max count;USD per second;Billing step (ms)\r\ncpu;4;0,00002;\r\ngpu;unlimited;0,0005;100\r\n",
		"Instance,vCPUs,Cost ($/month),Max,billing step\ncpu,2,52.56,4,\ngpu,8,$1.80/h,,0.1 s\n",
		"Task;cpu (ms);gpu (ms);Notes\nblur;5;1;\n\nPrice per hour;0,072;1,8;on demand\nMax count;4;;\nBilling step;;100 ms;\n",
		"task,machine,time,$/h,quota,billing_step\na,cpu,1,0.072,4,\nb,cpu,2,0.072,4,\na,gpu,1,1.8,,100ms\n",
	} {
		got, err := ReadPrices(fileWith(t, "prices.csv", text))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got.List, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
			t.Error(diff)
		}
	}
	const header = "machine,usd_per_hour\n"
	for want, text := range map[string]string{
		`no column is called "usd_per_hour"`:       "machine,cores\ncpu,1",
		"does not say for how long":                "machine,price\ncpu,1",
		"is not in dollars":                        "machine,€/h\ncpu,1",
		"are all prices":                           "machine,spot $/h,on-demand $/h\ncpu,1,2",
		`:3: "1x" in column "gpu"`:                 "task,cpu,gpu\nblur,1,2\n$/h,1,1x",
		":1: there are no prices":                  header,
		":2: the price of":                         header + "cpu,-1",
		":2: the cell":                             header + "cpu,",
		`:3: "cpu" already has a price, on line 2`: header + "cpu,1\ncpu,2",
		"no unit": "machine,usd_per_hour,billing_step\ncpu,1,100",
	} {
		_, err := ReadPrices(fileWith(t, "prices.csv", text))
		wantBadInput(t, err, want)
	}
}

func TestReadManifest(t *testing.T) {
	got, err := ReadManifest(fileWith(t, "app.yaml",
		"functions:\n  align:\n    sizes: 1k..1M\n    objective: 5s\n    min_instances: {cpu: 2}\n  nbody: {min_instances: 0}\n  blur:\n"))
	want := []Requirement{
		{Function: "align", MinSize: 1e3, MaxSize: 1e6, ObjectiveSeconds: 5, MinInstances: map[string]int{"cpu": 2}},
		{Function: "nbody", MinInstances: map[string]int{"": 0}},
		{Function: "blur", MinInstances: map[string]int{}},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Requirement{})); diff != "" || err != nil {
		t.Error(err, diff)
	}
	const start = "functions:\n  f:\n    "
	for want, text := range map[string]string{
		`:3: unknown key "objectve": did you mean "objective"?`: start + "objectve: 1s",
		":3: objective: the duration 5 needs a unit":            start + "objective: 5",
		":3: objective: ":                       start + "objective: 0s",
		":3: sizes: the range 9..1 is empty":    start + "sizes: 9..1",
		`:3: "-1" is not a number of instances`: start + "min_instances: {cpu: -1}",
		":4: `f` is already given":              start + "objective: 1s\n  f:",
		":1: expected lines":                    "functions: [f]",
		"lists no functions":                    "",
	} {
		_, err := ReadManifest(fileWith(t, "app.yaml", text))
		wantBadInput(t, err, want)
	}
}
