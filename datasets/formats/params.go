package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// This file holds what all formats share for functions of several parameters.

func paramsNamed(names []string) datasets.Params {
	if len(names) < 2 {
		return nil
	}
	return list.Map(names, func(name string) datasets.Param { return datasets.Param{Name: name} })
}

// splitParam separates "m=arg1" into the parameter's name and its key in the file.
func splitParam(text string) (name, key string) {
	name, key, _ = strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	return name, cmp.Or(strings.TrimSpace(key), name)
}

func (o *Options) params() datasets.Params {
	return paramsNamed(list.Map(o.Params, func(text string) string { name, _ := splitParam(text); return name }))
}

func (o *Options) paramKeys() []string {
	return list.Map(o.Params, func(text string) string { _, key := splitParam(text); return key })
}

// paramsOption is the option that makes the keys a function's parameters, quoted as for a shell.
func paramsOption(keys []string) string {
	return "Options.Params=" + shellWord(strings.Join(keys, ","))
}

// settleParams checks Options.Params. A single parameter is the size.
func (o *Options) settleParams() error {
	if len(o.Params) == 1 {
		o.SizeKeys, o.Params = append(o.paramKeys(), o.SizeKeys...), nil
	}
	if err := o.params().Check(); err != nil {
		return input.Errorf("%s: %w", paramsOption(o.Params), err)
	}
	if keys := o.paramKeys(); len(list.Distinct(keys, func(key string) string { return key })) < len(keys) {
		return input.Errorf("%s takes two parameters from one place: name each once", paramsOption(o.Params))
	}
	return nil
}

// hintAtParams says, once for a file, that numbers which were read in another way may be one function's parameters.
func (r *reading) hintAtParams(keys []string) {
	if r.hint == "" && len(keys) > 1 && len(keys) <= datasets.MaxParams && len(r.opts.Params) == 0 {
		r.hint = fmt.Sprintf("Several whole numbers vary. To model the time against all of them at once, pass %s",
			paramsOption(keys))
	}
}

func describeInputs(params datasets.Params) string {
	if params == nil {
		return "one size"
	}
	return "the parameters " + strings.Join(params.Names(), ", ")
}

func mixedInputs(curve datasets.Key, a, b datasets.Params) error {
	return fmt.Errorf("%s has runs with %s and runs with %s: give them different names",
		curve, describeInputs(a), describeInputs(b))
}

// alignParams gives a curve's parameters the order that they have in the function's first curve.
func (m *merger) alignParams(curve *datasets.Curve, r *reading) error {
	at, known := m.first[curve.Function]
	if !known {
		m.first[curve.Function] = len(m.curves)
		return nil
	}
	first, own := m.curves[at].Setup.Params, curve.Setup.Params
	if first == nil && own == nil || slices.Equal(first.Names(), own.Names()) {
		return nil
	}
	from := list.Map(first.Names(), func(name string) int { return slices.Index(own.Names(), name) })
	if len(first) != len(own) || slices.Contains(from, -1) {
		return r.errorf(0, "%q has %s on %q, but %s on %q in %s, so they are not one function: "+
			"import one with Options.Function to keep them apart, or read both with the same Options.Params",
			curve.Function, describeInputs(own), curve.Target, describeInputs(first), m.curves[at].Target, m.from[at])
	}
	curve.Setup.Params = list.Map(from, func(i int) datasets.Param { return own[i] })
	points := make([]datasets.Point, len(curve.Samples))
	for s := range curve.Samples {
		for i := range from {
			points[s][i] = curve.Samples[s].At[from[i]]
		}
		curve.Samples[s].At = &points[s]
	}
	return nil
}

// mergeParams covers what either file asked for.
func mergeParams(a, b datasets.Params) datasets.Params {
	merged := slices.Clone(a)
	for i, q := range b {
		switch p := &merged[i]; {
		case p.Max == 0: // it states nothing
			*p = q
		case q.Max != 0:
			values := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Values, q.Values))))
			if p.Values == nil || q.Values == nil {
				values = nil
			}
			p.Min, p.Max, p.Values = min(p.Min, q.Min), max(p.Max, q.Max), values
			if p.Step != q.Step {
				p.Step = units.GCD(max(p.Step, 1), max(q.Step, 1))
			}
		}
	}
	return merged
}

// checkParams refuses Options.Params if no function has them, or if one of them has a single value in all of a
// function's runs. A profile that was cut short may have that too, and is read as it is.
func (m *merger) checkParams(opts *Options) error {
	names := opts.params().Names()
	if len(opts.Params) == 0 || len(m.curves) == 0 {
		return nil
	}
	curves := list.Where(m.curves, func(c datasets.Curve) bool {
		isOther := func(p datasets.Param) bool { return !slices.Contains(names, p.Name) }
		return c.Setup.Params != nil && !slices.ContainsFunc(c.Setup.Params, isOther)
	})
	isUnused := func(name string) bool {
		has := func(c datasets.Curve) bool { return slices.Contains(c.Setup.Params.Names(), name) }
		return !slices.ContainsFunc(curves, has)
	}
	if slices.ContainsFunc(names, isUnused) {
		return input.At(m.from[0], 0, "%q has %s, and no function has those of %s: correct it, or leave it out",
			m.curves[0].Function, describeInputs(m.curves[0].Setup.Params), paramsOption(opts.Params))
	}
	for _, function := range list.GroupBy(curves, func(c datasets.Curve) string { return c.Function }) {
		first := function[0]
		for i, p := range first.Setup.Params {
			if len(first.Samples) == 0 || p.Max != 0 {
				break
			}
			value := first.Samples[0].At[i]
			differs := func(s datasets.Sample) bool { return s.At[i] != value }
			if !slices.ContainsFunc(function, func(c datasets.Curve) bool { return slices.ContainsFunc(c.Samples, differs) }) {
				return input.At(m.from[m.at[first.Key()]], 0, "the parameter %s never varies: it is %d in every run of %q. "+
					"Measure at other values of it, or leave it out of Options.Params", p.Name, value, first.Function)
			}
		}
	}
	return nil
}
