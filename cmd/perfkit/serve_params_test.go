package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/testkit"
)

// areaPlan makes a folder with a plan for "area", on small up to a product of about 10,000 and on large above it.
func areaPlan(t *testing.T) (dir string, run func(args ...string) (string, error)) {
	dir, table := t.TempDir(), "function,target,w,h,seconds\n"
	for w := 1; w <= 1024; w *= 4 {
		for h := 1; h <= 1024; h *= 4 {
			table += fmt.Sprintf("area,small,%d,%d,%g\narea,large,%[1]d,%[2]d,%[4]g\n",
				w, h, 1e-4+1e-5*float64(w*h), 0.01+1e-8*float64(w*h))
		}
	}
	testkit.FileIn(t, dir, "area.csv", table)
	testkit.FileIn(t, dir, "prices.csv", "machine,usd_per_hour\nsmall,1\nlarge,10\n")
	run = func(args ...string) (string, error) {
		command := exec.Command(binary(), args...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		return strings.Join(strings.Fields(string(out)), " "), err
	}
	out, err := run("segment", "area.csv", "--params", "w,h", "--objective", "1s", "--prices", "prices.csv")
	if err != nil {
		t.Fatal(err, out)
	}
	return dir, run
}

func TestServeSeveralParameters(t *testing.T) {
	notInShort(t)
	t.Parallel()
	dir, run := areaPlan(t)
	// The spec has the parameters in another order than the plan.
	spec := "name: area\nparams: {h: 1..1Ki, w: 1..1Ki}\ntargets:\n" +
		"  small: {command: 'echo small {w} by {h}'}\n  large: {command: 'echo large {w} by {h}'}\n"
	testkit.FileIn(t, dir, "perfkit.yaml", spec)
	g := startGateway(t, dir, "", planFile, "--log", "calls.csv")
	for _, c := range []struct {
		sent   string
		status int
		says   string
	}{
		{`{"params": {"h": 3, "w": 500}}`, http.StatusOK,
			`"params":{"h":3,"w":500},"target":"small","output":"small 500 by 3`},
		{`{"params": {"w": "1Ki", "h": 900}}`, http.StatusOK, `"target":"large","output":"large 1024 by 900`},
		{`{"params": {"w": 20, "h": 30}}`, http.StatusOK, `{"function":"area","params"`},
		{`{"params": {"w": 700, "h": 600}}`, http.StatusOK, `"target":"large"`},
		{`{"params": {"w": 2000, "h": 1}}`, http.StatusUnprocessableEntity, "outside the plan"},
		{`{"params": {"w": 1.5, "h": 1}}`, http.StatusUnprocessableEntity, "the parameter w: size 1.5 is not a whole number"},
		{`{"params": {"w": 1}}`, http.StatusBadRequest,
			`there is no value for h: send JSON such as {\"params\": {\"w\": 1, \"h\": 1}`},
		{`{"params": {"w": 1, "h": 1, "depth": 1}}`, http.StatusBadRequest, `unknown parameter \"depth\"`},
		{`{"params": [1, 1]}`, http.StatusBadRequest, "no object of params"},
		{`{"size": 100}`, http.StatusBadRequest, "params in place of a size"},
	} {
		if status, _, body := g.post("area", c.sent); status != c.status || !strings.Contains(body, c.says) {
			t.Errorf("%s: got %d %s, want %d with %s", c.sent, status, body, c.status, c.says)
		}
	}
	for _, line := range []string{
		`perfkit_parameter_sum{function="area",parameter="w",target="small"} 520`,
		`perfkit_parameter_bucket{function="area",parameter="h",target="small",le="4"} 1`,
	} {
		if !strings.Contains(g.metrics(), line) {
			t.Errorf("the metrics lack %s", line)
		}
	}
	g.stop(syscall.SIGTERM)

	curves, _, err := formats.Read([]string{filepath.Join(dir, "calls.csv")}, formats.Options{})
	if err != nil || len(curves) != 2 || curves[0].Samples[0].Point() != (datasets.Point{500, 3}) {
		t.Fatalf("the log has %+v, %v", curves, err)
	}
	out, err := run("fit", "calls.csv", "-o", "served.json")
	if err != nil || !strings.Contains(out, "w 20..500, h 3..30") {
		t.Errorf("fitting the log: %v: %s", err, out)
	}

	testkit.FileIn(t, dir, "perfkit.yaml", strings.NewReplacer("{h:", "{d:", "{h}", "{d}").Replace(spec))
	out, err = run("serve", planFile, "--listen", "127.0.0.1:0")
	if err == nil || !strings.Contains(out, "the plan of area is by w, h, and its spec has d, w") {
		t.Errorf("a spec of other parameters gave %v: %s", err, out)
	}
}

func TestServeGivesAWorkerThePlansParameters(t *testing.T) {
	notInShort(t)
	t.Parallel()
	dir, _ := areaPlan(t)
	testkit.FileIn(t, dir, "worker.sh", `while read -r line; do
  id=${line#*\"id\":}; echo "{\"id\": ${id%%,*}, \"output\": $line}"
done`)
	testkit.FileIn(t, dir, "perfkit.yaml",
		"name: area\nworker: true\ncommand: sh worker.sh\ntargets: {small: {}, large: {}}\n")
	g := startGateway(t, dir, "", planFile)
	status, answer, body := g.post("area", `{"params": {"w": 7, "h": 9}, "input": "hello"}`)
	if got := string(answer.Output); status != http.StatusOK || answer.Cold ||
		!strings.Contains(got, `"w":7`) || !strings.Contains(got, `"h":9`) || !strings.Contains(got, `"input":"hello"`) {
		t.Errorf("got %d %s", status, body)
	}
	g.stop(syscall.SIGTERM)
}
