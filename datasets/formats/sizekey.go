package formats

import (
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
)

// family is the series, from any file, that share a name and the keys of their parameters.
type family struct {
	members  []member
	sizeKey  string   // "" when it has none
	sizeKeys []string // sizeKey and the keys that always equal it, as in a square matrix
}

type member struct {
	*series
	file *reading
}

func groupFamilies(readings []*reading) []*family {
	var families []*family
	byShape := map[string]*family{}
	for _, r := range readings {
		for i := range r.series {
			s := &r.series[i]
			shape := s.name
			for _, p := range s.parameters {
				shape += "\xff" + p.key
			}
			if byShape[shape] == nil {
				byShape[shape] = &family{}
				families = append(families, byShape[shape])
			}
			byShape[shape].members = append(byShape[shape].members, member{s, r})
		}
	}
	return families
}

// chooseKeys finds each family's size. A family may go without one, but not all of them.
func chooseKeys(families []*family, opts *Options) error {
	var keys []string
	seen := map[string]bool{}
	for _, f := range families {
		m := f.members[0]
		if len(m.parameters) > MaxParameters {
			return m.file.tooManyParameters(m.series)
		}
		for _, p := range m.parameters {
			if !seen[p.key] {
				seen[p.key], keys = true, append(keys, p.key)
			}
		}
	}
	first := families[0].members[0]
	for _, asked := range append(slices.Clone(opts.SizeKeys), opts.TargetKey) {
		if asked != "" && !slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, asked) }) {
			return input.At(first.file.Path, 0, "%w", input.Unknown("parameter", asked, keys))
		}
	}
	for _, f := range families {
		if err := f.chooseSizeKey(opts); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(families, func(f *family) bool { return f.sizeKey != "" }) {
		advice := "measure over a parameter that holds the size"
		if len(keys) > 0 {
			advice = "measure at several sizes, or name one of " + strings.Join(keys[:min(len(keys), MaxParameters)], ", ") + " with --size-key"
		}
		return input.At(first.file.Path, 0, "no benchmark has a number that varies and could be its size: %s", advice)
	}
	return nil
}

func (r *reading) tooManyParameters(s *series) error {
	return input.At(r.Path, s.line, "%.60q has more parameters than the limit of %d", s.name, MaxParameters)
}

func (f *family) chooseSizeKey(opts *Options) error {
	first := f.members[0]
	var candidates []string
	for _, asked := range opts.SizeKeys {
		if at := slices.IndexFunc(first.parameters, func(p parameter) bool { return strings.EqualFold(p.key, asked) }); at >= 0 {
			if candidates = []string{first.parameters[at].key}; f.numbers(at) == 0 {
				return input.At(first.file.Path, first.line, "--size-key %s: %q is not a number", asked, first.parameters[at].value)
			}
			break
		}
	}
	if first.sized {
		candidates = []string{first.parameters[0].key}
	}
	if candidates == nil {
		candidates = f.varyingNumbers(opts.TargetKey)
	}
	if len(candidates) == 0 {
		return nil
	}
	f.sizeKey = candidates[0]
	for i, p := range first.parameters {
		if p.key == f.sizeKey || p.kind != setting && f.numbers(i) > 1 && f.alwaysEqual(p.key, f.sizeKey) {
			f.sizeKeys = append(f.sizeKeys, p.key)
		}
	}
	if slices.ContainsFunc(candidates, func(key string) bool { return !slices.Contains(f.sizeKeys, key) }) {
		return input.At(first.file.Path, first.line, "the size of %q could be %s: name it with --size-key",
			first.name, strings.Join(candidates, " or "))
	}
	return nil
}

func (f *family) varyingNumbers(targetKey string) []string {
	var keys []string
	for i, p := range f.members[0].parameters {
		if p.kind != setting && !strings.EqualFold(p.key, targetKey) && f.numbers(i) > 1 && !isThreadCount(p.key) {
			keys = append(keys, p.key)
		}
	}
	return keys
}

// numbers counts the different numbers that the parameter at an index takes, up to 2.
func (f *family) numbers(index int) int {
	seen := ""
	for _, m := range f.members {
		if value := m.parameters[index].value; value != seen && isNumeric(value) {
			if seen != "" {
				return 2
			}
			seen = value
		}
	}
	return min(len(seen), 1)
}

func (f *family) alwaysEqual(key, other string) bool {
	return !slices.ContainsFunc(f.members, func(m member) bool { return m.value(key) != m.value(other) })
}
