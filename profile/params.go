package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/internal/yamlfile"
)

// ParseParams reads parameters and their values, such as "batch=1,4,16 seq=32..4Ki step 32".
func ParseParams(text string) (params datasets.Params, _ error) {
	starts := paramStart().FindAllStringSubmatchIndex(text, -1)
	if starts == nil || starts[0][0] > 0 {
		return nil, input.Errorf("%q does not give each parameter its values, as in 'batch=1,4,16 seq=32..4Ki'", text)
	}
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		param, err := parseParam(text[start[2]:start[3]], text[start[1]:end])
		if err != nil {
			return nil, input.Errorf("%w", err)
		}
		params = append(params, param)
	}
	return params, nil
}

// SetParams reads parameters as [ParseParams] does. If the spec has parameters, it replaces the values of those that
// it names. Otherwise they take the place of the sizes.
func (s *Spec) SetParams(text string) error {
	given, err := ParseParams(text)
	if err := cmp.Or(err, cmp.Or(list.Map(given, checkVaries)...)); err != nil {
		return err
	}
	if s.Params == nil {
		s.Sizes, s.MinSize, s.MaxSize = nil, 0, 0
		s.useParams(given)
		return nil
	}
	s.Params = slices.Clone(s.Params)
	for _, param := range given {
		at := slices.Index(s.Params.Names(), param.Name)
		if at < 0 {
			return input.Unknown("parameter", param.Name, s.Params.Names())
		}
		s.Params[at] = param
	}
	return nil
}

var paramStart = lazy.Regexp(`(?:^\s*|[\s,]+)([^\s,=]+)\s*=`)

func (s *Spec) useParams(params datasets.Params) {
	s.Params = params
	for i := range s.Targets {
		s.Targets[i].Params = s.paramNames()
	}
}

func (s *Spec) decodeParams(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		return errors.New("give each parameter its values, as in `params: {batch: [1, 4, 16], seq: 32..4Ki}`")
	}
	return yamlfile.EachEntry(node, func(name, values *yaml.Node) error {
		if values.Kind == yaml.MappingNode || yamlfile.IsNull(values) {
			return fmt.Errorf("parameter %s: give it a list such as [1, 4, 16], or a range such as 32..4Ki step 32", name.Value)
		}
		return withWords(func(words []string) error {
			param, err := parseParam(name.Value, strings.Join(words, " "))
			s.Params = append(s.Params, param)
			return cmp.Or(err, checkVaries(param))
		})(values)
	})
}

// parseParam reads a list, or a range that may end in "step N".
func parseParam(name, values string) (param datasets.Param, err error) {
	if err := checkName("parameter", name, "cpus", "memory"); err != nil {
		return param, err
	}
	param.Name = name
	values, step, stepped := strings.Cut(values, "step")
	if strings.Contains(values, "..") {
		param.Min, param.Max, err = units.ParseSizeRange(strings.TrimRight(values, ", "))
	} else {
		param.Values, err = units.ParseSizeList(values)
	}
	if param.Values != nil {
		param.Values = slices.Compact(slices.Sorted(slices.Values(param.Values)))
		param.Min, param.Max = param.Values[0], slices.Max(param.Values)
	}
	if err == nil && stepped {
		param.Step, err = units.ParseSize(step)
	}
	switch {
	case err != nil && !strings.ContainsAny(values, "0123456789"):
		return param, fmt.Errorf("parameter %s: its values must be whole numbers; a choice among words is a setting, "+
			"which goes under `vary`", name)
	case err != nil:
		return param, fmt.Errorf("parameter %s: %w", name, err)
	}
	return param, nil
}

func checkVaries(param datasets.Param) error {
	if param.Min < param.Max {
		return nil
	}
	return input.Errorf("parameter %s never varies: give it a range, or a list in brackets, or take it out and "+
		"write %d in its place", param.Name, param.Min)
}

var plainName = lazy.Regexp(`^[A-Za-z]\w*$`)

// checkName refuses what could not be a placeholder, or is one already.
func checkName(kind, name string, alsoTaken ...string) error {
	switch {
	case !plainName().MatchString(name):
		return fmt.Errorf("%s %q: a name is a letter, and then letters, digits and _", kind, name)
	case slices.Contains(append(alsoTaken, "dir", "input", "port", "devices"), strings.ToLower(name)):
		return fmt.Errorf("%s %s: {%s} already has a meaning, so choose another name", kind, name, strings.ToLower(name))
	}
	return nil
}

func (s *Spec) checkParams() error {
	switch {
	case len(s.Params) == 1:
		return s.origin.at("params", "%s is the only parameter, which makes it the size: give its values as `sizes`, "+
			"and write {size} for {%[1]s}", s.Params[0].Name)
	case s.Inputs != nil:
		return s.origin.at("inputs", "the files of `inputs` have one size each: with `params`, make inputs with `prepare`")
	case s.Sizes != nil || s.MaxSize > 0:
		return s.origin.at("sizes", "`params` takes the place of `sizes`: give one of the two")
	case s.Step > 1:
		return s.origin.at("step", "each parameter has its own step: write it after the range, as in 32..4Ki step 32")
	case s.Work != datasets.Work{}:
		return s.origin.at("work", "`work` is for one size: leave it out, since the model finds how `params` combine")
	}
	if err := s.Params.Check(); err != nil {
		return s.origin.at("params", "%w", err)
	}
	return nil
}

// paramNames is nil for a function with one size.
func (s *Spec) paramNames() []string {
	if s.Params == nil {
		return nil
	}
	return s.Params.Names()
}

// pointText names a size or a point in a message.
func pointText(params datasets.Params, point datasets.Point) string {
	if params == nil {
		return fmt.Sprint("size ", point[0])
	}
	return units.Point(params.Names(), point[:])
}

// bySize orders samples by their size, or by the product of their parameters.
func bySize(a, b datasets.Sample) int { return cmp.Compare(a.Point().Product(), b.Point().Product()) }
