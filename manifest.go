package perfkit

import (
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/internal/yamlfile"
	"github.com/perfkit/perfkit/segment"
)

// ReadManifest reads an application manifest: YAML, or JSON, of this form.
//
//	functions:
//	  align: {sizes: 1k..1M, objective: 5s, min_instances: {cpu: 2}}
//	  nbody: {objective: 250ms, percentile: 99, min_instances: 0}
//	  matmul: {params: {m: 1..64}}
func ReadManifest(path string) (wanted []segment.Requirement, err error) {
	add := func(name, keys *yaml.Node) error {
		wanted = append(wanted, segment.Requirement{Function: name.Value, File: path, Line: name.Line})
		return decodeRequirement(&wanted[len(wanted)-1], keys)
	}
	err = yamlfile.Read(path, yamlfile.Keys{
		"functions": func(functions *yaml.Node) error { return yamlfile.EachEntry(functions, add) },
	}.Decode)
	if err == nil && len(wanted) == 0 {
		err = input.At(path, 0, "the manifest lists no functions")
	}
	return wanted, err
}

func decodeRequirement(want *segment.Requirement, keys *yaml.Node) error {
	want.MinInstances = map[string]int{}
	return yamlfile.Keys{
		"objective":  yamlfile.Scalar(&want.ObjectiveSeconds, units.ParsePositiveSeconds),
		"percentile": yamlfile.Scalar(&want.Percentile, segment.ParsePercentile),
		"sizes": yamlfile.Scalar(&want.MaxSize, func(text string) (highest int64, err error) {
			want.MinSize, highest, err = units.ParseSizeRange(text)
			return highest, err
		}),
		"params": func(ranges *yaml.Node) error {
			return yamlfile.EachEntry(ranges, func(name, text *yaml.Node) error {
				lowest, highest, err := units.ParseSizeRange(text.Value)
				want.Ranges = append(want.Ranges, datasets.Param{Name: name.Value, Min: lowest, Max: highest})
				return err
			})
		},
		"min_instances": func(counts *yaml.Node) error {
			if counts.Kind == yaml.ScalarNode {
				return keep(want, "", counts.Value)
			}
			return yamlfile.EachEntry(counts, func(target, count *yaml.Node) error {
				return keep(want, target.Value, count.Value)
			})
		},
	}.Decode(keys)
}

func keep(want *segment.Requirement, target, text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 || count > segment.MaxInstances {
		return input.Errorf("%q is not a number of instances from 0 to %d", text, segment.MaxInstances)
	}
	want.MinInstances[target] = count
	return nil
}
