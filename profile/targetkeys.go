package profile

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/internal/yamlfile"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/profile/sampling"
)

// targetDraft is one entry under `targets`, which `vary` and `device_counts` turn into several targets.
type targetDraft struct {
	TargetSpec
	deviceCounts []int
	rates        *pricing.Rates
	items        string
	cards        [][]string // `devices`, with the nodes of each card together
	imageKey     string     // which of image and dockerfile this entry has set
	ownURL       bool       // it has set one
}

// keys are those of a target. At the top of a spec they are defaults for all targets.
func (t *targetDraft) keys() yamlfile.Keys {
	return yamlfile.Keys{
		"command":       command(&t.Command),
		"worker":        yamlfile.Scalar(&t.Worker, truth),
		"timeout":       yamlfile.Scalar(&t.Timeout, duration),
		"warmup":        yamlfile.Scalar(&t.Warmup, sampling.ParseWarmup),
		"before_each":   command(&t.BeforeEach),
		"build":         command(&t.Build),
		"env":           t.decodeEnv,
		"workdir":       yamlfile.Scalar(&t.Workdir, text),
		"success_codes": yamlfile.List(&t.SuccessCodes, exitStatus),
		"price":         t.decodePrice,
		"vary":          t.decodeVary,
		"items":         yamlfile.Scalar(&t.items, text),
		"simulated":     yamlfile.Scalar(&t.Simulated, text),

		"http":          t.decodeHTTP,
		"lambda":        t.decodeLambda,
		"start_timeout": yamlfile.Scalar(&t.StartTimeout, duration),
		"concurrency":   withWords(t.decodeConcurrency),

		"cpus":          yamlfile.Scalar(&t.CPUs, count),
		"cpuset":        t.decodeCPUSet,
		"memory":        yamlfile.Scalar(&t.MemoryBytes, memory),
		"gpus":          t.decodeGPUs,
		"devices":       t.decodeDevices,
		"device_counts": yamlfile.List(&t.deviceCounts, count),

		"image":        t.imageSource("image", &t.Image, &t.Dockerfile),
		"dockerfile":   t.imageSource("dockerfile", &t.Dockerfile, &t.Image),
		"host":         yamlfile.Scalar(&t.Container.Host, text),
		"mounts":       yamlfile.List(&t.Container.Mounts, t.mount),
		"network":      yamlfile.Scalar(&t.Container.Network, network),
		"runtime":      yamlfile.Scalar(&t.Container.Runtime, text),
		"capabilities": yamlfile.List(&t.Container.Capabilities, text),
		"ulimits":      t.decodeUlimits,
		"shm_size":     yamlfile.Scalar(&t.Container.ShmBytes, units.ParseSize),
		"privileged":   yamlfile.Scalar(&t.Container.Privileged, truth),
		"user":         yamlfile.Scalar(&t.Container.User, text),
		"group_add":    yamlfile.List(&t.Container.Groups, text),
		"entrypoint":   yamlfile.Scalar(&t.Container.SkipEntrypoint, skipsEntrypoint),

		"slurm":    t.decodeSlurm,
		"launcher": command(&t.Launcher),
	}
}

// imageSource sets image or dockerfile, either of which replaces the other's default.
func (t *targetDraft) imageSource(key string, value, other *string) yamlfile.Decoder {
	return func(node *yaml.Node) error {
		if t.imageKey != "" {
			return fmt.Errorf("there is already `%s`: give one of the two", t.imageKey)
		}
		t.imageKey, *other = key, ""
		return yamlfile.Scalar(value, text)(node)
	}
}

func (t *targetDraft) decodeEnv(node *yaml.Node) error {
	env := map[string]string{}
	maps.Copy(env, t.Env)
	t.Env = env
	return yamlfile.EachEntry(node, func(name, value *yaml.Node) error {
		fromHost, isSet := os.LookupEnv(name.Value)
		switch {
		case value.Kind != yaml.ScalarNode || name.Value == "" || strings.Contains(name.Value, "="):
			return errors.New("env: write each variable as NAME: value")
		case !yamlfile.IsNull(value):
			env[name.Value] = value.Value
		case isSet:
			env[name.Value] = fromHost
		default:
			return fmt.Errorf("env: %s has no value here, and perfkit's own environment does not set it", name.Value)
		}
		return nil
	})
}

func (t *targetDraft) decodeCPUSet(node *yaml.Node) error {
	var parts [][]int
	err := yamlfile.List(&parts, harness.ParseCPUSet)(node)
	t.CPUSet = slices.Compact(slices.Sorted(slices.Values(slices.Concat(parts...))))
	return err
}

func (t *targetDraft) decodeGPUs(node *yaml.Node) (err error) {
	t.GPUs = harness.GPUs{}
	switch {
	case node.Kind != yaml.ScalarNode || strings.HasPrefix(node.Value, "GPU-") || strings.HasPrefix(node.Value, "MIG-"):
		return yamlfile.List(&t.GPUs.IDs, text)(node)
	case strings.EqualFold(node.Value, "all"):
		t.GPUs.Count = harness.AllGPUs
	case node.Value != "0":
		t.GPUs.Count, err = count(node.Value)
		if err != nil {
			return fmt.Errorf("%q is not a count, `all`, or a list of ids such as [0, 2]", node.Value)
		}
	}
	return nil
}

// decodeDevices reads a list in which an inner list holds the nodes of one card.
func (t *targetDraft) decodeDevices(node *yaml.Node) error {
	entries := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		entries = node.Content
	}
	t.cards = make([][]string, len(entries))
	for i, entry := range entries {
		if err := yamlfile.List(&t.cards[i], device)(entry); err != nil {
			return err
		}
	}
	t.Devices = slices.Concat(t.cards...)
	return nil
}

// mixesNodes reports whether `devices` has numbered nodes of several kinds, which cannot each be a card.
func (t *targetDraft) mixesNodes() bool {
	kinds, numbered := map[string]bool{}, false
	for _, card := range t.cards {
		nodes := afterNode().ReplaceAllString(strings.Join(card, " "), "")
		kinds[digits().ReplaceAllString(nodes, "")], numbered = true, numbered || digits().MatchString(nodes)
	}
	return numbered && len(kinds) > 1
}

var (
	afterNode = lazy.Regexp(`[:=]\S*`) // the path inside a container, or a CDI name's id
	digits    = lazy.Regexp(`\d+`)
)

func (t *targetDraft) decodeUlimits(node *yaml.Node) error {
	t.Container.Ulimits = map[string]int64{}
	return yamlfile.EachEntry(node, func(name, value *yaml.Node) error {
		var limit int64
		err := yamlfile.Scalar(&limit, ulimit)(value)
		t.Container.Ulimits[name.Value] = limit
		return err
	})
}

func (t *targetDraft) decodeSlurm(node *yaml.Node) error {
	var slurm harness.Slurm
	if t.Slurm != nil {
		slurm = *t.Slurm
	}
	t.Slurm = &slurm
	return slurmKeys(t.Slurm).Decode(node)
}

func slurmKeys(slurm *harness.Slurm) yamlfile.Keys {
	return yamlfile.Keys{
		"partition":     yamlfile.Scalar(&slurm.Partition, text),
		"gres":          yamlfile.Scalar(&slurm.Gres, text),
		"constraint":    yamlfile.Scalar(&slurm.Constraint, text),
		"account":       yamlfile.Scalar(&slurm.Account, text),
		"qos":           yamlfile.Scalar(&slurm.QOS, text),
		"nodelist":      yamlfile.Scalar(&slurm.NodeList, text),
		"exclusive":     yamlfile.Scalar(&slurm.Exclusive, truth),
		"time":          yamlfile.Scalar(&slurm.TimeLimit, duration),
		"queue_timeout": yamlfile.Scalar(&slurm.QueueTimeout, duration),
		"container":     yamlfile.Scalar(&slurm.Container, oneOf("container runtime", harness.Pyxis, harness.Apptainer)),
		"args":          command(&slurm.Args),
	}
}

// mount reads SOURCE[:DESTINATION[:ro]]. A relative source is in the spec's folder.
func (t *targetDraft) mount(text string) (harness.Mount, error) {
	paths, readOnly := strings.CutSuffix(strings.TrimSuffix(text, ":rw"), ":ro")
	source, destination, elsewhere := strings.Cut(paths, ":")
	if !elsewhere {
		destination = source
	}
	if source == "" || !filepath.IsAbs(destination) || strings.Contains(destination, ":") {
		return harness.Mount{}, fmt.Errorf("%q is not a mount such as ./data:/data or /opt/lib:/opt/lib:ro", text)
	}
	if !filepath.IsAbs(source) {
		source = filepath.Join(t.Dir, source)
	}
	return harness.Mount{Source: source, Destination: destination, ReadOnly: readOnly}, nil
}

const devicesPlaceholder = "{devices}"

// expand gives a target for each of the device counts, with that many of the devices and that many times the price.
func (t *targetDraft) expand() ([]TargetSpec, error) {
	if t.deviceCounts == nil {
		if harness.Mentions(slices.Concat(t.Command, t.DefaultCommand), devicesPlaceholder) {
			return nil, errors.New("{devices} needs `device_counts`")
		}
		return []TargetSpec{t.TargetSpec}, nil
	}
	var targets []TargetSpec
	countsDevices := t.GPUs.Count == 0 && t.GPUs.IDs == nil
	for _, n := range t.deviceCounts {
		target, number := t.TargetSpec, strconv.Itoa(n)
		switch {
		case len(t.GPUs.IDs) >= n:
			target.GPUs.IDs = t.GPUs.IDs[:n]
		case t.GPUs.Count >= n || t.GPUs.Count == harness.AllGPUs:
			target.GPUs.Count = n
		case countsDevices && t.mixesNodes():
			return nil, errors.New("`device_counts` counts cards, and `devices` has nodes of several kinds: " +
				"list each card's together, as in [[/dev/a0, /dev/b0], [/dev/a1, /dev/b1]]")
		case countsDevices && len(t.cards) >= n:
			target.Devices = slices.Concat(t.cards[:n]...)
		default:
			return nil, fmt.Errorf("`device_counts` has %d, and `gpus` or `devices` must offer that many", n)
		}
		target.Name += "-x" + number
		target.Command = replaceAll(t.Command, devicesPlaceholder, number)
		target.DefaultCommand = replaceAll(t.DefaultCommand, devicesPlaceholder, number)
		target.Env = map[string]string{"PERFKIT_DEVICES": number}
		maps.Copy(target.Env, t.Env)
		if t.USDPerHour != nil {
			target.USDPerHour = new(*t.USDPerHour * float64(n))
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func replaceAll(words []string, old, replacement string) []string {
	words = slices.Clone(words)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], old, replacement)
	}
	return words
}

// command takes a line to split into words, or a list of words.
func command(into *[]string) yamlfile.Decoder {
	return func(node *yaml.Node) error {
		if node.Kind == yaml.SequenceNode {
			return yamlfile.List(into, func(word string) (string, error) { return word, nil })(node)
		}
		// Lines that are each complete would run as one command, with the later ones as its arguments.
		if first, _, several := strings.Cut(strings.TrimSpace(node.Value), "\n"); several {
			if _, err := harness.SplitCommand(first); err == nil {
				return errors.New("this is one command, not a script: put several lines inside sh -ec '…', or in a file")
			}
		}
		return yamlfile.Scalar(into, harness.SplitCommand)(node)
	}
}
