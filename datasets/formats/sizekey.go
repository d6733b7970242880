package formats

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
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
		shape := m.name
		for _, p := range m.parameters {
			shape += "\xff" + p.key
		}
		return shape
	})
}

// groupBy keeps the order in which members and groups are first met.
func groupBy(members []*member, keyOf func(*member) string) []family {
	var groups []family
	at := map[string]int{}
	for _, m := range members {
		key := keyOf(m)
		if _, ok := at[key]; !ok {
			at[key], groups = len(groups), append(groups, nil)
		}
		groups[at[key]] = append(groups[at[key]], m)
	}
	return groups
}

// findSizes looks for each benchmark's size among its parameters, then inside
// its name, then among its counters. A benchmark may go without one, but not all of them.
func findSizes(families []family, opts *Options) error {
	keys, err := checkKeys(families, opts)
	if err != nil {
		return err
	}
	var all, open []*member
	for _, f := range families {
		if err := f.sizeByParameter(opts); err != nil {
			return err
		}
		if all = append(all, f...); !f[0].sized && distinct(f.sizes()) < 2 {
			open = append(open, f...)
		}
	}
	sizeByName(open, all, opts)
	for _, f := range families {
		if err := f.sizeByCounter(opts); err != nil {
			return err
		}
		f.poolRepeats(opts)
	}
	if slices.ContainsFunc(all, func(m *member) bool { return m.size != "" }) {
		return nil
	}
	return noSizeError(all, keys)
}

func noSizeError(all []*member, keys []string) error {
	for _, m := range all {
		if m.advice != "" {
			return input.At(m.file.Path, m.line, "%s", m.advice)
		}
	}
	for _, m := range all {
		if failures := m.failures(); len(failures) > 0 {
			return input.At(m.file.Path, m.line, "%q failed, and no benchmark has results at several sizes: %s",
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
	return input.At(all[0].file.Path, 0, "no benchmark has a number that varies and could be its size: %s", advice)
}

// checkKeys refuses a key that the user named and no benchmark has. It returns the first of those that there are.
func checkKeys(families []family, opts *Options) ([]string, error) {
	var keys []string
	seen := map[string]bool{}
	for _, f := range families {
		for _, m := range f {
			if len(m.parameters) > MaxParameters {
				return nil, m.file.tooManyParameters(m.series)
			}
			for _, p := range slices.Concat(m.parameters, m.counters) {
				if !seen[p.key] {
					seen[p.key], keys = true, append(keys, p.key)
				}
			}
		}
	}
	for _, asked := range append(slices.Clone(opts.SizeKeys), opts.TargetKey) {
		isKnown := func(key string) bool { return isKey(asked, key) || isKey(slotText(asked), key) }
		if asked != "" && !slices.ContainsFunc(keys, isKnown) && (asked == opts.TargetKey || !isKnown(nameKey)) {
			return nil, input.At(families[0][0].file.Path, 0, "%w", input.Unknown("parameter", asked, keys))
		}
	}
	return keys[:min(len(keys), MaxParameters)], nil
}

// isKey reports whether the user means a key, perhaps by the title of its column in JMH's CSV.
func isKey(asked, key string) bool {
	return strings.EqualFold(strings.TrimPrefix(asked, jmhParam), key)
}

func (r *reading) tooManyParameters(s *series) error {
	return input.At(r.Path, s.line, "%.60q has more parameters than the limit of %d", s.name, MaxParameters)
}

// askedKey returns the first of Options.SizeKeys that the family has, or "".
func (f family) askedKey(opts *Options) string {
	for _, asked := range opts.SizeKeys {
		for _, m := range f {
			for _, p := range slices.Concat(m.parameters, m.counters) {
				if isKey(asked, p.key) {
					return p.key
				}
			}
		}
	}
	return ""
}

// sizeByParameter takes the key that the user or the format names, or else the one parameter that could be the size.
func (f family) sizeByParameter(opts *Options) error {
	first := f[0]
	if first.sized {
		f.takeSize(first.parameters[0].key)
		return nil
	}
	if key := f.askedKey(opts); key != "" {
		f.takeSize(key)
		return nil
	}
	if len(opts.SizeKeys) > 0 && f.slotKeys(opts, func(s slot) bool { return isAsked(opts, s.key) }) != nil {
		return nil
	}
	candidates := f.candidates(opts)
	if len(candidates) == 0 {
		return nil
	}
	key := candidates[0].key
	rivals := []string{key}
	for _, p := range candidates[1:] {
		if !f.alwaysEqual(p.key, key) {
			rivals = append(rivals, p.key)
		}
	}
	rivals = append(rivals, f.countersOfPowers(key)...)
	if candidates[0].kind == named && !isSizeWord(key) {
		rivals = append(rivals, f.slotKeys(opts, slot.labelled)...)
	}
	if len(rivals) > 1 {
		return input.At(first.file.Path, first.line, "%s", askForSize(first.name, rivals))
	}
	f.takeSize(key)
	return nil
}

func isAsked(opts *Options, key string) bool {
	return slices.ContainsFunc(opts.SizeKeys, func(asked string) bool { return isKey(asked, key) })
}

func askForSize(name string, keys []string) string {
	flags := make([]string, len(keys))
	for i, key := range keys {
		flags[i] = sizeKeyFlag(key)
	}
	return fmt.Sprintf("the size of %q could be %s: pass %s",
		name, strings.Join(keys, " or "), strings.Join(flags, " or "))
}

var plainKey = regexp.MustCompile(`^[\w.-]+$`)

// sizeKeyFlag is the flag as it is typed into a shell.
func sizeKeyFlag(key string) string {
	if !plainKey.MatchString(key) {
		key = "'" + strings.ReplaceAll(key, "'", `'\''`) + "'"
	}
	return "Options.SizeKeys=" + key
}

// candidates lists the parameters that take several numbers. One that is called a size goes before any shape.
func (f family) candidates(opts *Options) []parameter {
	var found []parameter
	for _, p := range f[0].parameters {
		if p.kind != setting && !strings.EqualFold(p.key, opts.TargetKey) &&
			distinct(f.quantities(p.key, false)) > 1 && !countsOtherThings(p.key) {
			found = append(found, p)
		}
	}
	if slices.ContainsFunc(found, func(p parameter) bool { return isSizeWord(p.key) }) {
		return slices.DeleteFunc(found, func(p parameter) bool {
			return !isSizeWord(p.key) && slices.ContainsFunc(f.quantities(p.key, false), units.IsShape)
		})
	}
	return found
}

// countersOfPowers lists the counters of bytes or the like that double when a parameter grows by one.
func (f family) countersOfPowers(key string) []string {
	var keys []string
	for _, counter := range f[0].counters {
		if !isSizeWord(counter.key) {
			continue
		}
		exponents := f.quantities(key, false)
		powers := magnitudes(exponents)
		for i, exponent := range powers {
			powers[i] = math.Exp2(exponent)
		}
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
		return input.At(f[0].file.Path, f[0].line, "Options.SizeKeys=%s: %q is not a number", key, f[0].value(key))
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
		if values := f.quantities(p.key, false); p.kind != setting && distinct(values) > 1 &&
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
	s.parameters = slices.DeleteFunc(slices.Clone(s.parameters), func(p parameter) bool {
		return slices.Contains(keys, p.key)
	})
}

// poolRepeats drops a parameter that only numbers the repeats: a seed, or a counter such as run that goes up by one.
func (f family) poolRepeats(opts *Options) {
	for _, p := range f[0].parameters {
		if !isOneOf(repeatWords, p.key) || strings.EqualFold(p.key, opts.TargetKey) || slices.Contains(opts.By, p.key) {
			continue
		}
		values := f.quantities(p.key, false)
		numbersRuns := strings.EqualFold(p.key, "seed") || consecutive(values)
		if numbersRuns && distinct(values) > 1 && !slices.Contains(values, "") {
			f[0].file.warn("%s: runs that differ only in %s count as repeats: Options.By=%[2]s keeps them apart",
				f[0].file.Path, p.key)
			for _, m := range f {
				m.drop(p.key)
			}
		}
	}
}

func (f family) sizes() []string {
	sizes := make([]string, len(f))
	for i, m := range f {
		sizes[i] = m.size
	}
	return sizes
}

// quantities returns each member's value for a key as [sizeText] does.
func (f family) quantities(key string, isSize bool) []string {
	lists := isSize || isOneOf(shapeWords, key)
	values := make([]string, len(f))
	for i, m := range f {
		values[i] = sizeText(m.value(key), lists)
	}
	return values
}

func (f family) alwaysEqual(key, other string) bool {
	return !slices.ContainsFunc(f, func(m *member) bool { return m.value(key) != m.value(other) })
}
