package segment

import (
	"errors"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/units"
)

// MaxManifestBytes bounds a manifest. It is room for about ten thousand functions.
const MaxManifestBytes = 1 << 20

// ReadManifest reads an application manifest: YAML, or JSON, of this form.
//
//	functions:
//	  align: {sizes: 1k..1M, objective: 5s, min_instances: {cpu: 2}}
//	  nbody: {objective: 250ms, min_instances: 0}
func ReadManifest(path string) ([]Requirement, error) {
	data, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if len(data) > MaxManifestBytes {
		return nil, input.At(path, 0, "a manifest may have at most %d bytes", MaxManifestBytes)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, input.At(path, 0, "%w", err)
	}
	m := manifest{file: path}
	if len(document.Content) > 0 {
		err = m.each(document.Content[0], func(key, functions *yaml.Node) error {
			if key.Value != "functions" {
				return input.Unknown("key", key.Value, []string{"functions"})
			}
			return m.each(functions, m.addFunction)
		})
	}
	if err == nil && len(m.wanted) == 0 {
		err = input.At(path, 0, "the manifest lists no functions")
	}
	return m.wanted, err
}

type manifest struct {
	file   string
	wanted []Requirement
}

// each visits the entries of a map, and puts the entry's line on an error that has none.
func (m *manifest) each(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode && node.ShortTag() != "!!null" {
		return input.At(m.file, node.Line, "expected lines of the form name: value")
	}
	seen := map[string]bool{}
	for entry := range slices.Chunk(node.Content, 2) {
		key, value := entry[0], entry[1]
		if seen[key.Value] {
			return input.At(m.file, key.Line, "%q is given twice", key.Value)
		}
		seen[key.Value] = true
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		err := visit(key, value)
		if placed, ok := errors.AsType[*input.Error](err); ok && placed.File != "" {
			return err
		} else if err != nil {
			return input.At(m.file, key.Line, "%w", err)
		}
	}
	return nil
}

func (m *manifest) addFunction(name, keys *yaml.Node) error {
	want := Requirement{Function: name.Value, MinInstances: map[string]int{}, file: m.file, line: name.Line}
	err := m.each(keys, func(key, value *yaml.Node) (err error) {
		switch key.Value {
		case "sizes", "domain":
			want.MinSize, want.MaxSize, err = units.ParseSizeRange(value.Value)
		case "objective":
			want.ObjectiveSeconds, err = ParseObjective(value.Value)
		case "min_instances":
			if value.Kind == yaml.ScalarNode {
				return want.keep("", value.Value)
			}
			err = m.each(value, func(target, count *yaml.Node) error { return want.keep(target.Value, count.Value) })
		default:
			err = input.Unknown("key", key.Value, []string{"sizes", "objective", "min_instances"})
		}
		return err
	})
	m.wanted = append(m.wanted, want)
	return err
}

func (want Requirement) keep(target, text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 || count > MaxInstances {
		return input.Errorf("%q is not a number of instances from 0 to %d", text, MaxInstances)
	}
	want.MinInstances[target] = count
	return nil
}

// ParseObjective reads a duration above zero.
func ParseObjective(text string) (float64, error) {
	seconds, err := units.ParseSeconds(text)
	if err == nil && seconds == 0 {
		return 0, input.Errorf("an objective must be above zero")
	}
	return seconds, err
}
