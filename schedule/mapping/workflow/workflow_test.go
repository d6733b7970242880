package workflow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/schedule/mapping"
)

// In both, scan writes raw and log. Clean reads raw, and sum reads raw, tidy and a file from outside.
// Only scan names its link to sum.
const (
	version15 = `{"schemaVersion": "1.5", "workflow": {
"specification": {"tasks": [
  {"id": "s", "name": "scan_1", "parents": [], "children": ["c", "u"], "outputFiles": ["raw", "log"]},
  {"id": "c", "name": "clean_1", "parents": ["s", "s"], "children": ["u"],
   "inputFiles": ["raw", "raw"], "outputFiles": ["tidy"]},
  {"id": "u", "name": "sum_1", "parents": ["c"], "inputFiles": ["tidy", "raw", "key"]}],
 "files": [{"id": "raw", "sizeInBytes": 700}, {"id": "log", "sizeInBytes": 5}, {"id": "tidy", "sizeInBytes": 40}]},
"execution": {"tasks": [
  {"id": "u", "runtimeInSeconds": 0, "command": {"program": "sum"}},
  {"id": "s", "runtimeInSeconds": 6, "command": {"program": "scan"}},
  {"id": "c", "runtimeInSeconds": 2.5, "command": {"program": "clean"}}]}}}`
	version14 = `{"schemaVersion": "1.4", "workflow": {"tasks": [
{"name": "s", "id": "ID1", "category": "scan", "children": ["u"], "runtimeInSeconds": 6,
 "files": [{"name": "raw", "sizeInBytes": 700, "link": "output"}, {"name": "log", "sizeInBytes": 5, "link": "output"}]},
{"name": "c", "command": {"program": "clean"}, "parents": ["s"], "runtimeInSeconds": 2.5,
 "files": [{"name": "raw", "sizeInBytes": 700, "link": "input"},
  {"name": "tidy", "sizeInBytes": 40, "link": "output"}]},
{"name": "u", "category": "sum", "parents": ["c"], "runtimeInSeconds": 0,
 "files": [{"name": "raw", "link": "input"}, {"name": "tidy", "link": "input"},
  {"name": "key", "sizeInBytes": 9, "link": "input"}]}]}}`
)

func read(t *testing.T, text string) *Workflow {
	t.Helper()
	w, err := Read("w.json", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestBothVersions(t *testing.T) {
	t.Parallel()
	want := &Workflow{
		File:  "w.json",
		Tasks: []Task{{"s", "scan", 6}, {"c", "clean", 2.5}, {"u", "sum", 0}},
		Edges: []mapping.Edge{{From: 0, To: 1, Bytes: 700}, {From: 0, To: 2, Bytes: 700}, {From: 1, To: 2, Bytes: 40}},
	}
	for _, text := range []string{version15, version14, "\ufeff" + version15} {
		if diff := cmp.Diff(want, read(t, text)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	for _, test := range [][3]string{
		{`"parents": []`, `"parents": ["u"]`, "w.json: the dependencies form a cycle: s → u → s"},
		{`"parents": ["c"]`, `"parents": ["x"]`, `task "u" is linked to "x"`},
		{`"id": "c", "name"`, `"id": "s", "name"`, `task "s" is listed twice`},
		{`"id": "u", "runtime`, `"id": "v", "runtime`, `"v" is in the execution and not`},
		{`, "sizeInBytes": 40`, ``, `file "tidy", which task "u" reads, needs a sizeInBytes`},
		{`2.5`, `"2.5"`, "w.json:11: unexpected string"},
		{`"1.5"`, `"1.2"`, "WfFormat 1.2 cannot be read"},
		{`"1.5"`, `"1.4"`, "no tasks where WfFormat 1.4 keeps them"},
		{`"schemaVersion"`, `"version"`, "not a WfFormat file"},
	} {
		_, err := Read("w.json", strings.NewReader(strings.Replace(version15, test[0], test[1], 1)))
		testkit.WantBadInput(t, err, test[2])
	}
	_, err := read(t, strings.Replace(version15, `"runtimeInSeconds": 6,`, "", 1)).Problem(nil, nil, mapping.Network{})
	testkit.WantBadInput(t, err, `task "s" has no runtimeInSeconds`)
}

func TestRowsByName(t *testing.T) {
	t.Parallel()
	w := read(t, version15)
	p, err := w.Problem(&eet.Matrix{TaskTypes: []string{"sum", "scan@4Ki", "clean", "u"}}, nil, mapping.Network{})
	if err != nil {
		t.Fatal(err)
	}
	want := []mapping.Task{
		{Name: "s", Kind: "scan", Type: 1, Work: 1}, {Name: "c", Kind: "clean", Type: 2, Work: 1},
		{Name: "u", Kind: w.Tasks[2].Program, Type: 3, Work: 1},
	}
	if diff := cmp.Diff(want, p.Tasks); diff != "" {
		t.Error(diff)
	}
	_, err = w.Problem(&eet.Matrix{TaskTypes: []string{"scan", "claen"}}, nil, mapping.Network{})
	testkit.WantBadInput(t, err, `no row for clean, sum (unknown program "clean": did you mean "claen"?)`)
	_, err = w.Problem(&eet.Matrix{TaskTypes: []string{"scan@1k", "scan@2k"}}, nil, mapping.Network{})
	testkit.WantBadInput(t, err, `program "scan" has 2 rows`)
}

func TestClusters(t *testing.T) {
	t.Parallel()
	load := func(text string) ([]mapping.Cluster, []string, error) {
		path := testkit.File(t, "c.csv", text)
		return ReadClusters(path, nil, &eet.Matrix{MachineTypes: []string{"cpu", "gpu"}})
	}
	got, unread, err := load(
		"cluster,machines,machine_type,speed,wait (min),grant,owner\ngpu,4,,,10,2\nold,30,cpu,0.5,90 s,\n",
	)
	want := []mapping.Cluster{
		{Name: "gpu", Type: 1, Machines: 4, Wait: 600, Grant: 2},
		{Name: "old", Machines: 30, Speed: 0.5, Wait: 90},
	}
	if diff := cmp.Diff(want, got) + cmp.Diff([]string{"owner"}, unread); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for text, want := range map[string]string{
		"cluster,machines,sped\ncpu,1,2\n":  `c.csv:1: unknown column "sped": did you mean "speed"?`,
		"cluster,machines\ncpu,1\ncpu,2\n":  `c.csv:3: cluster "cpu" is listed twice`,
		"cluster,machines\ngpus,1\n":        `c.csv:2: unknown machine type "gpus"`,
		"cluster,machines,wait\ncpu,1,5\n":  "unit",
		"cluster,machines,speed\ncpu,1,0\n": "must be above 0",
	} {
		_, _, err := load(text)
		testkit.WantBadInput(t, err, want)
	}
}

func TestSpeeds(t *testing.T) {
	t.Parallel()
	got, err := ParseSpeeds("1, 2.5x8")
	if diff := cmp.Diff(
		[]mapping.Cluster{{Name: "c0", Machines: 1, Speed: 1}, {Name: "c1", Machines: 8, Speed: 2.5}},
		got,
	); err != nil ||
		diff != "" {
		t.Error(err, diff)
	}
	for _, text := range []string{"", "0", "2x", "1,,2", "NaN", "2x0"} {
		_, err := ParseSpeeds(text)
		testkit.WantBadInput(t, err, "is not a speed")
	}
}

// FuzzRead checks that any file is refused as bad input or gives a valid schedule.
func FuzzRead(f *testing.F) {
	f.Add(version14)
	f.Add(version15)
	f.Fuzz(func(t *testing.T, text string) {
		err := readAndSchedule(text, []mapping.Cluster{{Machines: 2}, {Machines: 1, Speed: 3}})
		if err != nil && !input.Is(err) {
			t.Fatal(err)
		}
	})
}

func readAndSchedule(text string, clusters []mapping.Cluster) error {
	w, err := Read("w.json", strings.NewReader(text))
	if err != nil {
		return err
	}
	p, err := w.Problem(nil, clusters, mapping.Network{})
	if err != nil {
		return err
	}
	p.Network.Bandwidth = 100
	result, err := mapping.Solve(p, mapping.Options{Algorithm: mapping.HEFT})
	if err != nil {
		return err
	}
	return p.Validate(result.Schedule)
}

func BenchmarkRead(b *testing.B) {
	for _, tasks := range []int{1000, 10_000, 100_000} {
		var text strings.Builder
		text.WriteString(`{"schemaVersion": "1.4", "workflow": {"tasks": [{"name": "t0"}`)
		for t := 1; t < tasks; t++ {
			fmt.Fprintf(&text, `,{"name": "t%d", "parents": ["t%d"], "runtimeInSeconds": 1, "files": [
				{"name": "f%[1]d", "sizeInBytes": 9, "link": "output"},
				{"name": "f%[2]d", "sizeInBytes": 9, "link": "input"}]}`, t, t/2)
		}
		text.WriteString("]}}")
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			for b.Loop() {
				if _, err := Read("w.json", strings.NewReader(text.String())); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
