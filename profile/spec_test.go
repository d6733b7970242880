package profile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/profile"
)

func load(t *testing.T, dir, text string) (*profile.Spec, error) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, profile.SpecFile), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	spec, err := profile.Load(dir)
	if err == nil {
		err = spec.Check()
	}
	return spec, err
}

const fullSpec = `name: nbody
sizes: 64..64Ki
step: 64
work: n^2
objective: 250ms
build: go build -o nbody .
command: ./nbody --label "two words"
worker: true
timeout: 90s
env: {MODE: 010, LEVEL: 1.10}
targets:
  cpu1: {cpus: 1, price: 0.00002/s}
  gpu:  {dockerfile: Dockerfile.cuda, gpus: [0, 2], host: "ssh://gpu-box", env: {LEVEL: 2}, mounts: ["data:/data:ro"]}
  dfe:  {image: maxj, devices: [/dev/maxeler0, /dev/maxeler1], device_counts: [1, 2], price: 2/h,
         ulimits: {memlock: unlimited}}
  a100: {command: ./nbody-cuda, worker: false, slurm: {partition: gpu, gres: "gpu:a100:1"}, memory: 1Gi}
`

func TestLoad(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := map[string]string{"MODE": "010", "LEVEL": "1.10"}
	target := func(name string, price *float64, change func(*harness.Target)) profile.TargetSpec {
		h := harness.Target{Name: name, Dir: dir, DefaultCommand: []string{"./nbody", "--label", "two words"},
			Worker: true, Timeout: 90 * time.Second, Env: env}
		change(&h)
		return profile.TargetSpec{Target: h, USDPerHour: price}
	}
	dfe := func(count string, devices ...string) func(*harness.Target) {
		return func(h *harness.Target) {
			h.Image, h.Devices, h.Container.Ulimits = "maxj", devices, map[string]int64{"memlock": -1}
			h.Env = map[string]string{"MODE": "010", "LEVEL": "1.10", "PERFKIT_DEVICES": count}
		}
	}
	want := &profile.Spec{
		Name: "nbody", Dir: dir, MinSize: 64, MaxSize: 65536, Step: 64, Work: datasets.Work{Power: 2}, ObjectiveSeconds: 0.25,
		Build: []string{"go", "build", "-o", "nbody", "."}, Env: env,
		Targets: []profile.TargetSpec{
			target("cpu1", new(0.072), func(h *harness.Target) { h.CPUs = 1 }),
			target("gpu", nil, func(h *harness.Target) {
				h.Dockerfile, h.GPUs.IDs, h.Env = "Dockerfile.cuda", []string{"0", "2"}, map[string]string{"MODE": "010",
					"LEVEL": "2"}
				h.Container = harness.Container{Host: "ssh://gpu-box",
					Mounts: []harness.Mount{{Source: dir + "/data", Destination: "/data", ReadOnly: true}}}
			}),
			target("dfe-x1", new(2.0), dfe("1", "/dev/maxeler0")),
			target("dfe-x2", new(4.0), dfe("2", "/dev/maxeler0", "/dev/maxeler1")),
			target("a100", nil, func(h *harness.Target) {
				h.Command, h.Worker, h.MemoryBytes = []string{"./nbody-cuda"}, false, 1<<30
				h.Slurm = &harness.Slurm{Partition: "gpu", Gres: "gpu:a100:1"}
			}),
		},
	}
	for form, text := range map[string]string{
		"plain":            fullSpec,
		"saved on Windows": "\ufeff" + strings.ReplaceAll(fullSpec, "\n", "\r\n"),
		"capitals":         strings.NewReplacer("name:", "Name:", "cpus:", "CPUs:").Replace(fullSpec),
	} {
		got, err := load(t, dir, text)
		if err != nil {
			t.Fatal(form, err)
		}
		diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(profile.Spec{}, profile.TargetSpec{}),
			cmpopts.EquateApprox(1e-12, 0))
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", form, diff)
		}
	}
}

func TestDeviceCountsTakeWholeCards(t *testing.T) {
	t.Parallel()
	spec, err := load(t, t.TempDir(), "sizes: 1\ncommand: f\ndevice_counts: [1, 2]\n"+
		"devices: [[/dev/port.0, /dev/fme.0], [/dev/port.1, /dev/fme.1]]")
	if err != nil {
		t.Fatal(err)
	}
	if one, two := spec.Targets[0].Devices, spec.Targets[1].Devices; len(two) != 4 || !cmp.Equal(one, two[:2]) {
		t.Errorf("got %v and %v", one, two)
	}
}

func TestBadSpecsNameTheLineAndTheCause(t *testing.T) {
	t.Parallel()
	const good = "sizes: 1..9\ncommand: ./f\n"
	for text, want := range map[string]string{
		good + "objectve: 1s":                       `:3: unknown key "objectve": did you mean "objective"?`,
		good + "targets:\n  a:\n    cpu: 2":         `:5: unknown key "cpu": did you mean "cpus"?`,
		good + "targets:\n  a: {cpus: 0.5}":         `:4: cpus: "0.5" is not a whole number`,
		good + "targets:\n  a: {}\n  a: {}":         ":5: `a` is already given on line 4",
		good + "targets: [a, b]":                    ":3: expected lines of the form",
		good + "targets:\n  a: {price: 3}":          `:4: price: "3" is not a price`,
		good + "timeout: 60":                        ":3: timeout: the duration 60 needs a unit",
		good + "memory: 512":                        `:3: memory: "512" is not an amount of memory`,
		good + "work: n!":                           `:3: work: work "n!" is not`,
		good + "step: 10":                           ":3: the domain is empty",
		good + "targets:\n  a: {host: ssh://box}":   ":4: target a: `host` is for a Docker target",
		good + "image: a\ndockerfile: b":            ":4: dockerfile: there is already `image`",
		good + "device_counts: [2]":                 "must offer that many",
		good + "inputs: missing/*":                  ":3: inputs: ",
		good + "inputs: perfkit.yaml":               ":3: the sizes of `inputs` are its files' bytes",
		good + "env:\n  PERFKIT_NOT_SET:":           ":4: env: PERFKIT_NOT_SET has no value",
		good + "env:\n\tA: 1":                       "not tabs",
		good + "name:\u00a0x\nstep: 1":              "no-break space",
		good + "targets:\n  a: {command: f {size}}": `put "quotes"`,
		good + "targets:\n  a: {prepare: f}":        ":4: `prepare` is the same for all targets",
		good + "build: |\n  make a\n  make b":       ":3: build: this is one command",
		good + "name: [x\nstep: 1":                  ":3: not valid YAML",
		"sizes: 9..1":                               ":1: sizes: the range 9..1 is empty",
		"sizes: [1, 2.5]":                           ":1: sizes: size 2.5 is not a whole number",
		"sizes: [1]":                                ":1: target local: `command` is missing",
		"command: ./f":                              "`sizes` is missing",
		"":                                          "`sizes` is missing",
		"sizes: 1\ncommand: gen | sort": `:2: command: the command runs without a shell, ` +
			`so | > < & and ; do not work in it; write: sh -c 'gen | sort'`,
		"sizes: 1\ncommand: f {dir}":              ":2: target local: {dir} needs a `prepare`",
		"sizes: 1\ncommand: f {size}\nworker: on": "take the placeholder out",

		good + "success_codes: [0, 256]":                         `:3: success_codes: "256" is not an exit status`,
		good + "success_codes: 1\nworker: true":                  "is for one process a run",
		good + "group_add: [video]":                              "`group_add` is for a Docker target",
		good + "image: a\nentrypoint: /f":                        "give a `command`",
		good + "devices: [/dev/a0, /dev/b0]\ndevice_counts: [1]": "list each card's together",
		"sizes: 1..9\ncommand: sh -c ./f":                        ":2: target local: the shell script ./f never gets",
	} {
		_, err := load(t, t.TempDir(), text)
		if !input.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), profile.SpecFile) {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}
