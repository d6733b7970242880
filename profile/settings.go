package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/internal/yamlfile"
	"github.com/perfkit/perfkit/pricing"
)

// This file turns a target with `vary` into one for each combination of its settings, and prices them.

// The settings that are a target's resources. All others are the function's own options.
const (
	cpusSetting   = "cpus"
	memorySetting = "memory"
)

// choice is a setting under `vary`, with the values to try.
type choice struct {
	name   string
	values []string
	line   int
}

// decodeVary lays a target's settings over those at the top of the spec.
func (t *targetDraft) decodeVary(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return errors.New("give each setting its values, as in `vary: {cpus: [1, 2], level: [1, 6]}`")
	}
	return yamlfile.EachEntry(node, func(name, values *yaml.Node) error {
		c := choice{name: name.Value, line: name.Line}
		if lower := strings.ToLower(c.name); lower == cpusSetting || lower == memorySetting {
			c.name = lower
		} else if lower == "gpus" {
			return errors.New("`vary` does not choose cards: list their numbers in `device_counts`")
		}
		if err := checkName("setting", c.name, "size"); err != nil {
			return err
		}
		if values.Kind == yaml.ScalarNode && values.Style == 0 && strings.Contains(values.Value, ",") {
			return fmt.Errorf("setting %s: put a list in brackets, as in [%s], or one value in quotes", c.name, values.Value)
		}
		if err := yamlfile.List(&c.values, c.parse)(values); err != nil {
			return fmt.Errorf("setting %s: %w", c.name, err)
		}
		if len(c.values) == 0 {
			return fmt.Errorf("setting %s: list the values to try", c.name)
		}
		t.stopVarying(c.name)
		t.vary = append(t.vary, c)
		return nil
	})
}

var numberRange = lazy.Regexp(`^\d\w*\.\.\d\w*$`)

// parse reads one more of the setting's values.
func (c *choice) parse(value string) (string, error) {
	switch {
	case numberRange().MatchString(value):
		return "", fmt.Errorf("each value makes a target, so list those to try in place of the range %s", value)
	case slices.Contains(c.values, value):
		return "", fmt.Errorf("%s is listed twice", value)
	}
	_, err := text(value)
	return value, cmp.Or(err, new(TargetSpec).set(datasets.Setting{Name: c.name, Value: value}))
}

func (t *targetDraft) stopVarying(name string) {
	t.vary = list.Where(t.vary, func(c choice) bool { return c.name != name })
}

// fixResources lets a target's own `cpus` or `memory` replace the values that the top of the spec varies.
// The mapping is the one just decoded.
func (t *targetDraft) fixResources(mapping *yaml.Node) error {
	var fixed []string
	var varied []*yaml.Node
	_ = yamlfile.EachEntry(mapping, func(key, value *yaml.Node) error {
		if name := strings.ToLower(key.Value); name == cpusSetting || name == memorySetting {
			fixed = append(fixed, name)
		} else if name == "vary" {
			varied = append(varied, value)
		}
		return nil
	})
	for _, name := range fixed {
		t.stopVarying(name)
	}
	if varied == nil {
		return nil
	}
	return yamlfile.EachEntry(varied[0], func(key, _ *yaml.Node) error {
		if slices.Contains(fixed, strings.ToLower(key.Value)) {
			return fmt.Errorf("`%s` is both given and varied: leave one of the two out", key.Value)
		}
		return nil
	})
}

// set gives the target one more setting.
func (t *TargetSpec) set(setting datasets.Setting) (err error) {
	t.Settings = append(slices.Clone(t.Settings), setting)
	switch setting.Name {
	case cpusSetting:
		t.CPUs, err = count(setting.Value)
	case memorySetting:
		t.MemoryBytes, err = memory(setting.Value)
	}
	return err
}

// combinations returns a draft for each combination of the settings, in which the last changes fastest.
func (t *targetDraft) combinations() ([]targetDraft, error) {
	total := 1.0
	for _, c := range t.vary {
		total *= float64(len(c.values))
	}
	if total > maxTargets {
		counts := list.Map(t.vary, func(c choice) string { return fmt.Sprint(len(c.values), " ", c.name) })
		return nil, fmt.Errorf("`vary` makes %.0f combinations (%s), and the limit is %d: list fewer values, "+
			"and then try others near the best", total, strings.Join(counts, " × "), maxTargets)
	}
	drafts := []targetDraft{*t}
	for _, c := range t.vary {
		var longer []targetDraft
		for _, shorter := range drafts {
			for _, value := range c.values {
				draft, setting := shorter, datasets.Setting{Name: c.name, Value: value}
				draft.Name, draft.Group = shorter.Name+"-"+label(setting), t.Name
				_ = draft.set(setting) // it was tried when it was read
				longer = append(longer, draft)
			}
		}
		drafts = longer
	}
	return drafts, nil
}

var unfitForName = lazy.Regexp(`[^\pL\pN._-]+`)

// label is a setting's part of a target's name: 2cpu, 1Gi, level6, or a word that speaks for itself, as veryfast does.
func label(setting datasets.Setting) string {
	value := strings.TrimLeft(unfitForName().ReplaceAllString(setting.Value, "_"), "_")
	_, notSwitch := truth(value)
	switch word := strings.TrimLeft(value, "-"); {
	case setting.Name == cpusSetting:
		return value + "cpu"
	case setting.Name == memorySetting:
		return value
	case notSwitch == nil:
		return setting.Name + "_" + value
	case word == "" || strings.ContainsAny(word[:1], "0123456789."):
		return setting.Name + value
	default:
		return word
	}
}

// decodePrice reads one price, or a rate for each resource.
func (t *targetDraft) decodePrice(node *yaml.Node) error {
	t.USDPerHour, t.rates = nil, nil
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		return yamlfile.Scalar(&t.USDPerHour, price)(node)
	}
	t.rates = &pricing.Rates{}
	return rateKeys(t.rates).Decode(node)
}

func rateKeys(rates *pricing.Rates) yamlfile.Keys {
	return yamlfile.Keys{
		"base": yamlfile.Scalar(&rates.Base, units.ParsePrice),
		"cpu":  yamlfile.Scalar(&rates.CPU, units.ParsePrice),
		"gib":  yamlfile.Scalar(&rates.GiB, units.ParsePrice),
		"gpu":  yamlfile.Scalar(&rates.GPU, units.ParsePrice),
	}
}

// finish works out what follows from the resources and settings of one of the draft's targets.
func (t *targetDraft) finish(target *TargetSpec, s *Spec) error {
	cpus := cmp.Or(target.CPUs, len(target.CPUSet))
	for _, fixed := range []struct {
		name  string
		value int64
	}{{cpusSetting, int64(cpus)}, {memorySetting, target.MemoryBytes}} {
		if _, varied := target.setting(fixed.name); !varied && fixed.value > 0 && s.uses(*target, fixed.name) {
			target.Settings = append(slices.Clone(target.Settings),
				datasets.Setting{Name: fixed.name, Value: units.Size(fixed.value)})
		}
	}
	if t.rates != nil {
		cards := cmp.Or(target.GPUs.Count, len(target.GPUs.IDs))
		if cards == 0 && t.rates.GPU > 0 && (target.Devices != nil || target.Slurm != nil && target.Slurm.Gres != "") {
			return errors.New("its price is by `gpu`, which counts only `gpus`: put the price of its devices in `base`")
		}
		usdPerHour, err := t.rates.USDPerHour(cpus, target.MemoryBytes, cards)
		if err != nil {
			return err
		}
		target.USDPerHour = &usdPerHour
	}
	return target.setItems(t.items)
}

func (t TargetSpec) setting(name string) (value string, found bool) {
	for _, setting := range t.Settings {
		if setting.Name == name {
			return setting.Value, true
		}
	}
	return "", false
}

// setItems reads a number or a placeholder. One that is no setting is checked with the parameters.
func (t *TargetSpec) setItems(items string) (err error) {
	if names := harness.NamesIn([]string{items}); len(names) == 1 && items == "{"+names[0]+"}" {
		value, isSetting := t.setting(names[0])
		if !isSetting {
			t.ItemsParam = names[0]
			return nil
		}
		items = value
	}
	if items == "" {
		return nil
	}
	t.Items, err = units.ParseSize(items)
	if err != nil {
		return fmt.Errorf("`items` is %s: give the requests that a call serves, as a whole number or as the "+
			`placeholder of one, such as "{batch}"`, strconv.Quote(items))
	}
	return nil
}

// describeFlatPrice points out combinations that differ in their resources and not in their price.
func (s *Spec) describeFlatPrice(t TargetSpec) []string {
	group := list.Where(s.Targets, func(other TargetSpec) bool { return other.Group == t.Group })
	differs := func(other TargetSpec) bool {
		return (other.CPUs != t.CPUs || other.MemoryBytes != t.MemoryBytes) && other.USDPerHour == t.USDPerHour
	}
	if t.Group == "" || t.USDPerHour == nil || group[0].Name != t.Name || !slices.ContainsFunc(group, differs) {
		return nil
	}
	return []string{fmt.Sprintf("all combinations of %s have one price, so more cores and memory look free: price them "+
		"by resource, as in `price: {cpu: 0.04/h, gib: 0.005/h}`", t.Group)}
}
