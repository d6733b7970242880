package profile

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/internal/yamlfile"
	"github.com/perfkit/perfkit/segment"
)

const maxTargets = 256

func readSpec(path string) (*Spec, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	spec := &Spec{Name: filepath.Base(dir), Dir: dir, origin: origin{path, map[string]int{}}}
	if err := yamlfile.Read(path, spec.decode); err != nil {
		return nil, err
	}
	spec.assumeOneSize()
	return spec, nil
}

func (s *Spec) decode(root *yaml.Node) error {
	defaults := targetDraft{TargetSpec: TargetSpec{Target: harness.Target{Name: LocalTarget, Dir: s.Dir}, line: root.Line}}
	var targets *yaml.Node
	keys := defaults.keys()
	maps.Copy(keys, s.keys())
	keys["targets"] = func(node *yaml.Node) error { targets = node; return nil }
	if err := keys.Decode(root); err != nil {
		return err
	}
	if err := defaults.fixResources(root); err != nil {
		return err
	}
	for entry := range slices.Chunk(root.Content, 2) {
		s.origin.lines[strings.ToLower(entry[0].Value)] = entry[0].Line
	}
	if s.Inputs != nil && s.Sizes == nil && s.MaxSize == 0 {
		s.Sizes = slices.Sorted(maps.Keys(s.Inputs))
	}
	s.Env, defaults.Params = defaults.Env, s.paramNames()
	if !defaults.InDocker() { // beside an image, the command is meant for that image
		defaults.Command, defaults.DefaultCommand = nil, defaults.Command
	}
	if targets == nil || yamlfile.IsNull(targets) {
		defaults.line = cmp.Or(s.origin.lines["command"], root.Line)
		return s.add(defaults)
	}
	return yamlfile.EachEntry(targets, func(name, settings *yaml.Node) error {
		if err := s.refuseOwnKeys(settings); err != nil {
			return err
		}
		draft, err := defaults.decodeTarget(name, settings)
		if err == nil {
			err = draft.fixResources(settings)
		}
		if err != nil {
			return err
		}
		return s.add(draft)
	})
}

// refuseOwnKeys says where a key belongs that is the function's and was given to a target.
func (s *Spec) refuseOwnKeys(settings *yaml.Node) error {
	own := s.keys()
	delete(own, "build") // a target has one too
	return yamlfile.EachEntry(settings, func(key, _ *yaml.Node) error {
		if own[strings.ToLower(key.Value)] != nil {
			return fmt.Errorf("`%s` is the same for all targets: move it to the top of the spec", key.Value)
		}
		return nil
	})
}

func (s *Spec) add(draft targetDraft) error {
	combinations, err := draft.combinations()
	for i := 0; i < len(combinations) && err == nil; i++ {
		var targets []TargetSpec
		targets, err = combinations[i].expand()
		for _, target := range targets {
			err = cmp.Or(err, draft.finish(&target, s))
			s.Targets = append(s.Targets, target)
		}
		if len(s.Targets) > maxTargets {
			err = fmt.Errorf("a spec holds at most %d targets, each combination of settings counted", maxTargets)
		}
	}
	if err != nil {
		return input.At("", draft.line, "target %s: %w", draft.Name, err)
	}
	return nil
}

// keys are those that belong to the function as a whole.
func (s *Spec) keys() yamlfile.Keys {
	return yamlfile.Keys{
		"name":       yamlfile.Scalar(&s.Name, text),
		"step":       yamlfile.Scalar(&s.Step, units.ParseSize),
		"objective":  yamlfile.Scalar(&s.ObjectiveSeconds, units.ParsePositiveSeconds),
		"percentile": yamlfile.Scalar(&s.Percentile, segment.ParsePercentile),
		"budget":     yamlfile.Scalar(&s.BudgetSeconds, units.ParsePositiveSeconds),
		"accuracy":   yamlfile.Scalar(&s.Accuracy, ParseAccuracy),
		"build":      command(&s.Build),
		"prepare":    command(&s.Prepare),
		"work":       func(node *yaml.Node) error { return s.Work.UnmarshalText([]byte(node.Value)) },
		"sizes":      withWords(func(words []string) error { return s.SetSizes(strings.Join(words, " ")) }),
		"params":     s.decodeParams,
		"size_of":    command(&s.SizeOf),
		"inputs":     withWords(s.findInputs),
		"trace":      yamlfile.Scalar(&s.Trace, func(path string) (string, error) { return resolve(s.Dir, path), nil }),
		"cold_start": yamlfile.Scalar(&s.ColdStartSeconds, units.ParsePositiveSeconds),
	}
}

func withWords(use func([]string) error) yamlfile.Decoder {
	return func(node *yaml.Node) error {
		var words []string
		if err := yamlfile.List(&words, text)(node); err != nil {
			return err
		}
		return use(words)
	}
}

// ParseAccuracy reads a mean relative error such as 3% or 0.03.
func ParseAccuracy(text string) (float64, error) {
	accuracy, err := units.ParseFraction(text)
	if err == nil && (accuracy == 0 || accuracy >= 1) {
		err = fmt.Errorf("%s is not between 0 and 100%%: it is the error to stop at, such as 3%%", text)
	}
	return accuracy, err
}
