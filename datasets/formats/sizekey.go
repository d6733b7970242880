package formats

import (
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// family is series, from any file, that are one benchmark. Its members have the same keys in the same order.
type family []*member

// groupFamilies puts together the series that share a name and the keys of their parameters.
func groupFamilies(readings []*reading) []family {
	var members []*member
	for _, r := range readings {
		for i := range r.series {
			members = append(members, &member{series: &r.series[i], file: r})
		}
	}
	return groupBy(members, func(m *member) string {
		return strings.Join(append(list.Map(m.parameters, func(p parameter) string { return p.key }), m.name), "\xff")
	})
}

func groupBy(members []*member, keyOf func(*member) string) []family {
	return list.Map(list.GroupBy(members, keyOf), func(group []*member) family { return group })
}

// findSizes looks for each benchmark's size among its parameters, then inside
// its name, then among its counters. A benchmark may go without one, but not all of them.
func findSizes(families []family, opts *Options) error {
	all := slices.Concat(families...)
	keys, err := checkKeys(all, opts)
	if err != nil {
		return err
	}
	scans := families
	if len(opts.Params) > 0 {
		families, err = findParams(families, keys, opts)
		if err != nil {
			return err
		}
	}
	var open []*member
	for _, f := range families {
		if err := f.sizeByParameter(opts); err != nil {
			return err
		}
		if !f[0].sized && distinct(f.sizes()) < 2 {
			open = append(open, f...)
		}
	}
	sizeByName(open, all, opts)
	for _, f := range families {
		if err := f.sizeByCounter(opts); err != nil {
			return err
		}
	}
	for _, f := range scans {
		f.poolRepeats(opts)
		f.hintAtParams(opts)
	}
	if slices.ContainsFunc(all, (*member).hasInput) {
		return nil
	}
	return noSizeError(all, keys)
}

func noSizeError(all []*member, keys []string) error {
	for _, m := range all {
		if m.advice != "" {
			return m.errorf("%s", m.advice)
		}
	}
	for _, m := range all {
		if failures := m.failures(); len(failures) > 0 {
			return m.errorf("%q failed, and no benchmark has results at several sizes: %s",
				m.name, failures[0].Detail.Cause)
		}
	}
	// Only keys that could work are offered, so that following the advice cannot model a counter of runs.
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return isOneOf(repeatWords, key) || !slices.ContainsFunc(all, func(m *member) bool {
			return slices.ContainsFunc(m.parameters, func(p parameter) bool {
				return p.key == key && isNumeric(p.value) && (p.kind != setting || p.value != all[0].value(key))
			})
		})
	})
	advice := "measure over a parameter that holds the size"
	if len(keys) > 0 {
		advice = "measure at several sizes, or name one of " + strings.Join(keys, ", ") + " with Options.SizeKeys"
	}
	return all[0].file.errorf(0, "no benchmark has a number that varies and could be its size: %s", advice)
}

// checkKeys refuses a key that the user named and no benchmark has. It returns the first of those that there are.
func checkKeys(all []*member, opts *Options) (keys []string, err error) {
	seen := map[string]bool{}
	for _, m := range all {
		if len(m.parameters) > MaxParameters {
			return nil, m.file.tooManyParameters(m.series)
		}
		for _, p := range slices.Concat(m.parameters, m.counters) {
			if !seen[p.key] {
				seen[p.key], keys = true, append(keys, p.key)
			}
		}
	}
	for _, asked := range append(slices.Clone(opts.SizeKeys), opts.TargetKey) {
		isKnown := func(key string) bool { return isKey(asked, key) || isKey(slotText(asked), key) }
		if asked != "" && !slices.ContainsFunc(keys, isKnown) && (asked == opts.TargetKey || !isKnown(nameKey)) {
			return nil, all[0].file.errorf(0, "%w", input.Unknown("parameter", asked, keys))
		}
	}
	return keys[:min(len(keys), MaxParameters)], nil
}

// isKey reports whether the user means a key, perhaps by the title of its column in JMH's CSV.
func isKey(asked, key string) bool {
	return strings.EqualFold(strings.TrimPrefix(asked, jmhParam), key)
}

func (r *reading) tooManyParameters(s *series) error {
	return r.errorf(s.line, "%.60q has more parameters than the limit of %d", s.name, MaxParameters)
}

// askedKey returns the first of Options.SizeKeys that the family has, or "".
func (f family) askedKey(opts *Options) string { return f.keyAmong(opts.SizeKeys...) }

func (f family) keyAmong(wanted ...string) string {
	for _, asked := range wanted {
		for _, m := range f {
			if p := m.find(func(key string) bool { return isKey(asked, key) }); p.key != "" {
				return p.key
			}
		}
	}
	return ""
}

// sizeByParameter takes the key that the user or the format names, or else the one parameter that could be the size.
func (f family) sizeByParameter(opts *Options) error {
	first := f[0]
	key := f.askedKey(opts)
	if first.sized {
		key = first.parameters[0].key
	}
	if key != "" {
		f.takeSize(key)
		return nil
	}
	isAsked := func(s slot) bool {
		return slices.ContainsFunc(opts.SizeKeys, func(asked string) bool { return isKey(asked, s.key) })
	}
	candidates := f.candidates(opts)
	if len(candidates) == 0 || len(opts.SizeKeys) > 0 && f.slotKeys(opts, isAsked) != nil {
		return nil
	}
	key = candidates[0].key
	rivals := []string{key}
	for _, p := range candidates[1:] {
		if !f.alwaysEqual(p.key, key) {
			rivals = append(rivals, p.key)
		}
	}
	independent := len(rivals)
	rivals = append(rivals, f.countersOfPowers(key)...)
	if candidates[0].kind == named && !isSizeWord(key) {
		rivals = append(rivals, f.slotKeys(opts, slot.labelled)...)
	}
	if len(rivals) > 1 {
		advice := strings.Join(list.Map(rivals, sizeKeyOption), " or ")
		if len(rivals) == independent && paramsNamed(rivals).Check() == nil {
			advice += ", or " + paramsOption(rivals) + " if the time depends on them all"
		}
		return first.errorf("the size of %q could be %s: pass %s", first.name, strings.Join(rivals, " or "), advice)
	}
	f.takeSize(key)
	return nil
}

var plainWord = lazy.Regexp(`^[\w.,=-]+$`)

func shellWord(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// sizeKeyOption is the option that makes key the size, quoted as for a shell.
func sizeKeyOption(key string) string { return "Options.SizeKeys=" + shellWord(key) }

// candidates lists the parameters that take several numbers. One that is called a size goes before any shape.
func (f family) candidates(opts *Options) []parameter {
	found := list.Where(f[0].parameters, func(p parameter) bool {
		return p.kind != setting && !opts.isTarget(p.key) &&
			distinct(f.quantities(p.key, false)) > 1 && !countsOtherThings(p.key)
	})
	if slices.ContainsFunc(found, func(p parameter) bool { return isSizeWord(p.key) }) {
		return slices.DeleteFunc(found, func(p parameter) bool {
			return !isSizeWord(p.key) && slices.ContainsFunc(f.quantities(p.key, false), units.IsShape)
		})
	}
	return found
}

// countersOfPowers lists the counters of bytes or the like that double when a parameter grows by one.
func (f family) countersOfPowers(key string) (keys []string) {
	for _, counter := range f[0].counters {
		if !isSizeWord(counter.key) {
			continue
		}
		exponents := f.quantities(key, false)
		powers := list.Map(magnitudes(exponents), math.Exp2)
		if distinct(exponents) > 2 && proportional(powers, magnitudes(f.quantities(counter.key, false)), 0) {
			keys = append(keys, counter.key)
		}
	}
	return keys
}

// sizeByCounter is the last resort: a counter that is called a size, and varies.
func (f family) sizeByCounter(opts *Options) error {
	if distinct(f.sizes()) > 0 {
		return nil
	}
	if key := f.askedKey(opts); key != "" && f[0].advice == "" {
		return f[0].errorf("Options.SizeKeys=%s: %q is not a number", key, f[0].value(key))
	}
	for _, counter := range f[0].counters {
		if isSizeWord(counter.key) && distinct(f.quantities(counter.key, false)) > 1 {
			f.takeSize(counter.key)
			break
		}
	}
	return nil
}

// takeSize makes a key the size. It drops that parameter and those that always equal it, as in a square matrix.
// For a counter, it drops the numbers that it was computed from.
func (f family) takeSize(key string) {
	sizes := f.quantities(key, true)
	isCounter := !slices.ContainsFunc(f[0].parameters, func(p parameter) bool { return p.key == key })
	dropped := []string{key}
	for _, p := range f[0].parameters {
		if p.kind == setting || p.key == key {
			continue
		}
		if values := f.quantities(p.key, false); distinct(values) > 1 &&
			(f.alwaysEqual(p.key, key) || isCounter && !isThreadCount(p.key) && oneToOne(values, sizes)) {
			dropped = append(dropped, p.key)
		}
	}
	for i, m := range f {
		if sizes[i] != "" {
			m.size, m.sizeKey = sizes[i], key
			m.drop(dropped...)
		}
	}
}

func (s *series) drop(keys ...string) {
	s.parameters = slices.DeleteFunc(s.parameters, func(p parameter) bool { return slices.Contains(keys, p.key) })
}

// poolRepeats drops a parameter that only numbers the repeats: a seed, or a counter such as run that goes up by one.
func (f family) poolRepeats(opts *Options) {
	for _, p := range slices.Clone(f[0].parameters) {
		if !isOneOf(repeatWords, p.key) || opts.isTarget(p.key) || slices.Contains(opts.By, p.key) {
			continue
		}
		values := f.quantities(p.key, false)
		numbersRuns := strings.EqualFold(p.key, "seed") || consecutive(values)
		if numbersRuns && distinct(values) > 1 && !slices.Contains(values, "") {
			f[0].file.warnOfFile("runs that differ only in %s count as repeats: Options.By=%[1]s keeps them apart", p.key)
			for _, m := range f {
				m.drop(p.key)
			}
		}
	}
}

func (f family) sizes() []string { return list.Map(f, func(m *member) string { return m.size }) }

// quantities returns each member's value for a key as [sizeText] does.
func (f family) quantities(key string, isSize bool) []string {
	lists := isSize || isOneOf(shapeWords, key)
	return list.Map(f, func(m *member) string { return sizeText(m.value(key), lists) })
}

func (f family) alwaysEqual(key, other string) bool {
	return !slices.ContainsFunc(f, func(m *member) bool { return m.value(key) != m.value(other) })
}
