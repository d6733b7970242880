package formats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// findParams gives Options.Params to the benchmarks that have two or more of them, and returns the others, which may
// still have a size. Where the files do not call their numbers so, they are sought inside names and values.
func findParams(families []family, keys []string, opts *Options) ([]family, error) {
	asked := opts.paramKeys()
	unknown := slices.IndexFunc(asked, func(asked string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return isKey(asked, key) })
	})
	if unknown < 0 {
		for _, f := range families {
			f.takeParams(opts)
		}
	} else {
		for _, t := range findTemplates(slices.Concat(families...), opts) {
			t.takeParams(opts)
		}
	}
	others := list.Where(families, func(f family) bool { return !f[0].hasInput() })
	switch file := families[0][0].file; {
	case len(others) < len(families):
		return others, nil
	case unknown >= 0:
		return nil, file.errorf(0, "%w", input.Unknown("parameter", asked[unknown], keys))
	default:
		return nil, file.errorf(0, "no benchmark has two of %s: name the parameters of one", strings.Join(asked, ", "))
	}
}

func (f family) takeParams(opts *Options) {
	var params datasets.Params
	var keys []string
	own := list.Map(opts.paramKeys(), func(asked string) string { return f.keyAmong(asked) })
	for i, key := range own {
		// A benchmark that lacks some is not the one that the user had in mind, so it takes only those that vary.
		if !slices.Contains(own, "") || distinct(f.quantities(key, true)) > 1 {
			params, keys = append(params, opts.params()[i]), append(keys, key)
		}
	}
	if len(keys) < 2 {
		return
	}
	for _, m := range f {
		m.params, m.point = params, list.Map(keys, m.value)
		m.drop(keys...)
	}
}

var onlyPlaceholders = lazy.Regexp(`^\{[^{}]+\}(x\{[^{}]+\})*$`)

// side is a number in a benchmark's name or values. A shape such as 64x128 has several.
type side struct {
	slot, index int
	label       string // the key or word before it, or ""
	unnamed     bool   // only its place says what it is
}

func sidesOf(shape string) []string {
	return strings.FieldsFunc(shape, func(r rune) bool { return strings.ContainsRune("xX×", r) })
}

func (t template) sides() (sides []side) {
	first := t.family[0]
	for i, s := range t.slots {
		at, count := s.spots[0], len(sidesOf(s.values[0]))
		if slices.ContainsFunc(s.values, func(value string) bool { return len(sidesOf(value)) != count }) {
			return nil
		}
		own := side{slot: i, unnamed: count > 1 || at.parameter == inName || first.parameters[at.parameter].kind == bare}
		if match := wordBefore().FindStringSubmatch((*first.text(at.parameter))[:at.from]); match != nil {
			own.label = match[1]
		} else if at.parameter != inName {
			own.label = first.parameters[at.parameter].key
		}
		for own.index = range count {
			sides = append(sides, own)
		}
	}
	return sides
}

// takeParams reads a name such as gemm_m64_n32 by its words. In one such as BM_gemm/64/32 or Mul/64x32 it takes the
// numbers in their order, if they are as many as the parameters.
func (t template) takeParams(opts *Options) {
	all, params, first := t.sides(), opts.params(), t.family[0]
	var sides []side
	for _, key := range opts.paramKeys() {
		sides = append(sides, list.Where(all, func(s side) bool { return isKey(key, s.label) })...)
	}
	labels := list.Distinct(sides, func(s side) string { return s.label })
	labelled := len(sides) == len(params) && len(labels) == len(sides)
	if !labelled {
		unnamed := list.Where(all, func(s side) bool { return s.unnamed && !t.slots[s.slot].other })
		if len(sides) > 0 || len(unnamed) != len(params) {
			return
		}
		sides = unnamed
	}
	for i, m := range t.family {
		m.params = params
		m.point = list.Map(sides, func(s side) string { return sidesOf(t.slots[s.slot].values[i])[s.index] })
		for at, s := range slices.Backward(t.slots) {
			var names []string
			for k := range sides {
				if sides[k].slot == at {
					names = append(names, "{"+params[k].Name+"}")
				}
			}
			if text, spot := m.text(s.spots[i].parameter), s.spots[i]; names != nil {
				*text = (*text)[:spot.from] + strings.Join(names, "x") + (*text)[spot.to:]
			}
		}
		isUsedUp := func(p parameter) bool { return onlyPlaceholders().MatchString(p.value) }
		m.parameters = slices.DeleteFunc(m.parameters, isUsedUp)
	}
	if !labelled {
		first.file.warnOfFile("the numbers of %q have no names, and are read in their order, as in %s", first.name,
			strings.Join(list.Map(sides, func(s side) string {
				at := slices.Index(sides, s)
				return params[at].Name + "=" + first.point[at]
			}), ","))
	}
}

// readPoint returns the zero Point if one of the member's values is 0.
func (m *member) readPoint(base int64) (point datasets.Point, err error) {
	for i, value := range m.point {
		text := sizeText(value, true)
		if isZero(text) {
			return datasets.Point{}, nil
		} else if units.IsShape(text) {
			m.file.warnOfFile(shapeWarning)
		}
		point[i], err = units.ParseSizeBase(cmp.Or(text, value), base)
		if err != nil {
			return point, m.errorf("the parameter %s of %q must be a whole number: %w", m.params[i].Name, m.name, err)
		}
	}
	return point, nil
}

// hintAtParams names the size and the other whole numbers that vary, each of whose values is now a function.
// GOMAXPROCS belongs to the target, and has a warning of its own.
func (f family) hintAtParams(opts *Options) {
	first := f[0]
	if first.size == "" || len(opts.SizeKeys) > 0 || slotText(first.sizeKey) == nameKey {
		return
	}
	keys := []string{first.sizeKey}
	for _, p := range first.parameters {
		values := f.quantities(p.key, false)
		if !opts.isTarget(p.key) && p.key != goProcs && distinct(values) > 1 && !slices.Contains(magnitudes(values), 0) &&
			!isOneOf(repeatWords, p.key) && !isOneOf(effortWords, p.key) && !slices.Contains(opts.By, p.key) {
			keys = append(keys, p.key)
		}
	}
	first.file.hintAtParams(keys)
}
