package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/profile"
)

func TestParamsInASpecAndOnOneLine(t *testing.T) {
	t.Parallel()
	want := datasets.Params{
		{Name: "batch", Min: 1, Max: 16, Values: []int64{1, 4, 16}}, {Name: "seq", Min: 32, Max: 4096, Step: 32},
	}
	spec := testkit.Must(load(t, t.TempDir(),
		"params: {batch: [16, 1, 4], seq: 32..4Ki step 32}\ncommand: f {batch} {seq}"))
	if diff := cmp.Diff(want, spec.Params); diff != "" {
		t.Error(diff)
	}
	for _, line := range []string{"batch=1,4,16 seq=32..4Ki step 32", " batch = 1, 4, 16, seq=32..4Ki,step 32"} {
		spec := profile.ForTarget("f", harness.Target{Command: []string{"f", "{batch}x{seq}"}})
		if err := spec.SetParams(line); err != nil || spec.Check() != nil || !cmp.Equal(want, spec.Params) {
			t.Errorf("%s: %v, %v", line, spec.Params, err)
		}
	}
	if err := spec.SetParams("seq=1..8"); err != nil || spec.Params[1].Max != 8 || spec.Params[0].Max != 16 {
		t.Errorf("narrowing one: %v, %v", spec.Params, err)
	}
	if err := spec.SetParams("sek=1..8"); !input.Is(err) || !strings.Contains(err.Error(), "seq") {
		t.Errorf("an unknown one: %v", err)
	}
}

func TestEachCombinationIsATargetWithItsPrice(t *testing.T) {
	t.Parallel()
	spec := testkit.Must(load(t, t.TempDir(), `sizes: 1..9
command: f {size} {batch} {mode} -j{cpus}
vary: {cpus: [1, 2], batch: [1, 8], mode: -O2}
items: "{batch}"
price: {cpu: 0.04/h, gib: 0.005/h, gpu: 1/h, base: 0.1/h}
targets:
  cpu: {vary: {memory: [512Mi], batch: [4]}}
  gpu: {cpus: 4, memory: 2Gi, gpus: 2, device_counts: [1, 2], vary: {mode: [on]}}
`))
	got := list.Map(spec.Targets, func(t profile.TargetSpec) string {
		return fmt.Sprintf("%s of %s: %d cpus, %d MiB, $%.4f, %d items, %s", t.Name, t.Group, t.CPUs, t.MemoryBytes>>20,
			*t.USDPerHour, t.Items, t.WithSettings(t.DefaultCommand)[2:])
	})
	if diff := cmp.Diff([]string{
		"cpu-1cpu-O2-512Mi-batch4 of cpu: 1 cpus, 512 MiB, $0.1425, 4 items, [4 -O2 -j1]",
		"cpu-2cpu-O2-512Mi-batch4 of cpu: 2 cpus, 512 MiB, $0.1825, 4 items, [4 -O2 -j2]",
		"gpu-batch1-mode_on-x1 of gpu: 4 cpus, 2048 MiB, $1.2700, 1 items, [1 on -j4]",
		"gpu-batch1-mode_on-x2 of gpu: 4 cpus, 2048 MiB, $2.2700, 1 items, [1 on -j4]",
		"gpu-batch8-mode_on-x1 of gpu: 4 cpus, 2048 MiB, $1.2700, 8 items, [8 on -j4]",
		"gpu-batch8-mode_on-x2 of gpu: 4 cpus, 2048 MiB, $2.2700, 8 items, [8 on -j4]",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadParamsAndSettingsAreRefusedAtTheirLine(t *testing.T) {
	t.Parallel()
	const two, one = "params: {m: 1..9, n: 1..9}\n", "sizes: 1..9\n"
	ten := "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	for _, c := range []struct{ spec, line, want string }{
		{"command: f\nparams:\n  m: 1..9\n  n: [4, 4]", "4", "n never varies"},
		{"command: f\nparams:\n  m: 1..9\n  n: [a, b]", "4", "under `vary`"},
		{"command: f\nparams:\n  m: 1..9\n  n: 0..9", "4", "not positive"},
		{"command: f\nparams:\n  m: 1..9\n  dir: 1..9", "4", "another name"},
		{"command: f\nparams: [m, n]", "2", "give each parameter its values"},
		{"command: f\nparams: {m: 1..9}", "2", "`sizes`"},
		{"command: f\nparams: {a: 1..2, b: 1..2, c: 1..2, d: 1..2, e: 1..2, f: 1..2, g: 1..2}", "2", "limit of 6"},
		{two + one + "command: f {m} {n}", "2", "one of the two"},
		{two + "command: f {m}", "2", "never gets the parameter n"},
		{two + "command: sh -c 'f {m} ${n}'", "2", "never gets the parameter n"},
		{two + "command: f {m} {n} {size}", "2", `placeholder "size"`},
		{two + "command: f {m} {n}\nitems: '{k}'", "2", "`items`"},
		{two + "command: f {m} {n}\nconcurrency: 1..4", "2", "`concurrency`"},
		{two + "command: f {m}\nworker: true", "2", "in each request"},
		{two + "command: f\nhttp: /f?m={m}", "2", "never gets the parameter n"},
		{two + "command: f {m} {n}\nvary: {n: [1, 2]}", "3", "both a setting and a parameter"},
		{one + "command: f\nvary: {cpu: [1, 2]}", "3", "never gets the setting cpu"},
		{one + "command: f {levl}\nvary: {level: [1, 2]}", "2", "level"},
		{one + "command: f\nbuild: cc -O{o}\nvary: {o: [1, 2]}", "4", "built last"},
		{one + "command: f {o} {dir}\nprepare: g {o}\nvary: {o: [1, 2]}", "4", "same inputs"},
		{one + "command: f {o}\nvary: {o: 1..9}", "3", "in place of the range"},
		{one + "command: f {o}\nvary: {o: [1, 1]}", "3", "twice"},
		{one + "command: f {o}\nvary:\n  o: 1,6", "4", "in brackets"},
		{one + "command: f {o}\nvary: {o: []}", "3", "list the values"},
		{one + "command: f\nvary: {memory: [256, 512]}", "3", "512Mi"},
		{one + "command: f\ncpus: 1\nvary: {cpus: [1, 2]}", "4", "both given and varied"},
		{one + "command: f\nvary: {a: " + ten + ", b: " + ten + ", c: " + ten + "}", "2", "1000 combinations"},
		{one + "command: f\nprice: {gib: 1/h}", "2", "needs `memory`"},
		{one + "command: f\nprice: {core: 1/h}", "3", "core"},
		{one + "command: f {o}\nvary: {o: [a]}\nitems: '{o}'", "2", "whole number"},
		{one + "command: f\nsize_of: wc {input}", "3", "needs `inputs`"},
	} {
		_, err := load(t, t.TempDir(), c.spec)
		if !input.Is(err) || !strings.Contains(err.Error(), ".yaml:"+c.line+":") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v\nwant line %s and %q", c.spec, err, c.line, c.want)
		}
	}
}

func TestSizeOfGivesInputsTheirSizes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, content := range map[string]string{"a;b.img": "20x30", "c.img": "10x10", "d.img": "7 rows"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const spec = "inputs: '*.img'\ncommand: f {input}\nsize_of: "
	build := func(sizeOf string) (*profile.Spec, error) {
		spec := testkit.Must(load(t, dir, spec+sizeOf))
		workspace := profile.NewWorkspace(spec)
		defer workspace.Close()
		return spec, workspace.Build(t.Context())
	}
	got, err := build("sh -c 'cat {input}'")
	if err != nil || !slices.Equal(got.Sizes, []int64{7, 100, 600}) || filepath.Base(got.Inputs[600]) != "a;b.img" {
		t.Errorf("%v, %v", got.Inputs, err)
	}
	for _, sizeOf := range []string{"wc {input}", "true {input}", "false {input}"} {
		if _, err := build(sizeOf); !input.Is(err) || !strings.Contains(err.Error(), ".yaml:3: `size_of`") {
			t.Errorf("%s: %v", sizeOf, err)
		}
	}
}

func TestACommandWithSettingsNeedsNoSize(t *testing.T) {
	t.Parallel()
	spec := testkit.Must(load(t, t.TempDir(), "command: xz -{level} data\nvary: {level: [1, 6]}"))
	if !slices.Equal(spec.Sizes, []int64{1}) || !spec.Targets[1].Sizeless {
		t.Errorf("sizes %v, %+v", spec.Sizes, spec.Targets[1])
	}
	if err := spec.SetSizes("1..9"); err != nil || spec.Targets[1].Sizeless {
		t.Errorf("sizes that are given do not reach the command: %v", err)
	}
	if _, err := load(t, t.TempDir(), "command: f {level} {size}\nvary: {level: [1, 6]}"); !input.Is(err) {
		t.Errorf("with {size} and no sizes: %v", err)
	}
}
