package formats

import (
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

const (
	nameKey         = "name"   // what Options.SizeKeys calls a number in a benchmark's name
	sizePlaceholder = "{size}" // stands where that number was
	inName          = -1       // in place of a parameter's index
)

var (
	numberInText = lazy.Regexp(`\{[^{}]*\}|` + // a placeholder, whose digits do not count
		`[1-9]\d*(?:[xX×][1-9]\d*)+|\d+(?:\^|\*\*|<<)\d+|\d{1,3}(?:[_,]\d{3})*[_,]0\d\d\d*|\d+e\d\d?|\d+(?:\.\d+)*`)
	prefixAfter = lazy.Regexp(`^(?:[ _]?[kKMG]i?B|[ _]?[kmg]i?b|[kKMGmg]i?|B)`)
	wordBefore  = lazy.Regexp(`([A-Z]?[a-z]+|[A-Z]+)[ _=:(-]*$`)
	wordAfter   = lazy.Regexp(`^[ _-]?([A-Z]?[a-z]+|[A-Z]+)([ _=:-]*\d)?`)
	// widthWord makes the number after it part of a name, as in Uint32 or sha256.
	widthWord = lazy.Regexp(`^(?i:u?int|float|complex|fp|bf|[uifv]|md|avx|sse|ipv|python|` +
		`(utf|sha|crc|base|aes)[-_]?)$`)
	slotNumber = lazy.Regexp(`\.\d+$`) // as in name.2
	inCapitals = strings.NewReplacer("m", "M", "g", "G", "b", "B", " ", "", "_", "")
)

// spot is a number inside a name or a parameter's value.
type spot struct {
	parameter int // its index, or inName
	from, to  int
	value     string // as sizeText gives it
	labelled  bool   // a word, a unit or its form says that it is a size: N = 100, 4KB, 64x64
	alone     bool   // it is a word of its own, as a command's argument is
	other     bool   // a word says that it counts something else: 4 threads
}

func findSpots(text string, parameter int) []spot {
	const mostSpots, context = 32, 24
	if !strings.ContainsAny(text, "0123456789") {
		return nil
	}
	var spots []spot
	for _, at := range numberInText().FindAllStringIndex(text, mostSpots) {
		s := spot{parameter: parameter, from: at[0], to: at[1]}
		before := text[max(0, s.from-context):s.from]
		prefix := prefixAfter().FindString(text[s.to:])
		if rest := text[s.to+len(prefix):]; rest == "" || rest[0] < 'a' || rest[0] > 'z' {
			s.to += len(prefix)
		} else {
			prefix = ""
		}
		number := strings.ReplaceAll(text[at[0]:at[1]], ",", "")
		s.value = sizeText(number+inCapitals.Replace(prefix), false)
		if s.value == "" || prefix == "" && strings.Contains(number, ".") {
			continue
		}
		var words []string
		if match := wordBefore().FindStringSubmatch(before); match != nil {
			if widthWord().MatchString(match[0]) && !units.IsShape(number) {
				continue
			}
			words = append(words, match[1])
		}
		if match := wordAfter().FindStringSubmatch(text[s.to:]); match != nil && match[2] == "" {
			words = append(words, match[1])
		}
		spelledAsSize := strings.ContainsAny(s.value, "xX×^*<kKMGB") && prefix != "m" // 5m may be minutes
		s.labelled = spelledAsSize || slices.ContainsFunc(words, isSizeWord)
		s.other = !s.labelled && slices.ContainsFunc(words, countsOtherThings)
		s.alone = (before == "" || strings.ContainsAny(before[len(before)-1:], " /=(")) &&
			(s.to == len(text) || strings.ContainsAny(text[s.to:s.to+1], " /),"))
		spots = append(spots, s)
	}
	return spots
}

func (m *member) text(parameter int) *string {
	if parameter == inName {
		return &m.name
	}
	return &m.parameters[parameter].value
}

// slot is the same spot in each member of a family.
type slot struct {
	key    string // for Options.SizeKeys: name, a parameter's key, or name.2 for the second of several
	spots  []spot
	values []string
	other  bool // a word or its key says that it counts something else
}

// template is members whose names and values differ only in their numbers.
type template struct {
	family
	slots []slot
}

func findTemplates(members []*member, opts *Options) []template {
	spots := map[*member][]spot{}
	groups := groupBy(members, func(m *member) string {
		var skeleton strings.Builder
		for at := inName; at < len(m.parameters); at++ {
			if at != inName {
				p := m.parameters[at]
				skeleton.WriteString("\xff" + p.key + "\xff")
				if p.kind == setting || opts.isTarget(p.key) {
					continue
				}
			}
			text, from := *m.text(at), 0
			for _, s := range findSpots(text, at) {
				if s.from >= from {
					skeleton.WriteString(text[from:s.from] + "\xfe")
					spots[m], from = append(spots[m], s), s.to
				}
			}
			skeleton.WriteString(text[from:])
		}
		return skeleton.String()
	})
	return list.Map(groups, func(f family) template { return template{f, f.slots(spots)} })
}

func (f family) slots(spots map[*member][]spot) []slot {
	slots := make([]slot, len(spots[f[0]]))
	for i, first := range spots[f[0]] {
		s := &slots[i]
		s.spots = list.Map(f, func(m *member) spot { return spots[m][i] })
		s.values = list.Map(s.spots, func(own spot) string { return own.value })
		s.key, s.other = nameKey, first.other
		if first.parameter != inName {
			s.key = f[0].parameters[first.parameter].key
			s.other = s.other || countsOtherThings(s.key)
		}
		inText := func(own spot) bool { return own.parameter == first.parameter }
		if len(list.Where(spots[f[0]], inText)) > 1 {
			s.key += "." + strconv.Itoa(1+i-slices.IndexFunc(spots[f[0]], inText))
		}
	}
	return slots
}

// varying lists the slots that take several values, and of those that are always equal the first.
func (t template) varying() (found []slot) {
	for _, s := range t.slots {
		if distinct(s.values) > 1 && !slices.ContainsFunc(found, s.equals) {
			found = append(found, s)
		}
	}
	return found
}

func (s slot) equals(other slot) bool { return slices.Equal(s.values, other.values) }

// slotText returns the key of the text that holds a slot: name for name.2.
func slotText(key string) string { return slotNumber().ReplaceAllString(key, "") }

func (s slot) labelled() bool {
	return slices.ContainsFunc(s.spots, func(s spot) bool { return s.labelled })
}

// statesSize reports whether the file itself says that a slot is the size. It does not for Merge100 and Merge200,
// which read just like Level1 and Level9, unless the bytes that they report grow with the number.
func (t template) statesSize(s slot) bool {
	const eitherBase = 0.08
	work := list.Map(t.family, func(m *member) float64 { return m.work })
	return s.labelled() || s.spots[0].alone && !consecutive(s.values) ||
		proportional(magnitudes(s.values), work, eitherBase)
}

// makesCurve reports whether a slot takes several sizes while the other numbers stay the same.
func (t template) makesCurve(s slot) bool {
	others := slices.DeleteFunc(t.varying(), s.equals)
	first := map[string]float64{}
	for i, size := range magnitudes(s.values) {
		rest := ""
		for _, other := range others {
			rest += other.values[i] + " "
		}
		if earlier, seen := first[rest]; seen && earlier != size {
			return true
		}
		first[rest] = size
	}
	return false
}

// sizeByName finds sizes inside the names and values of the open members, which have no parameter that gives several.
func sizeByName(open, all []*member, opts *Options) {
	taken, told := map[string]bool{}, map[*reading]bool{}
	for _, m := range all {
		taken[m.name] = true
	}
	for _, t := range findTemplates(open, opts) {
		if sizes := t.sizes(); distinct(sizes) > 0 { // the user's key has the size, which the name may repeat
			t.blank(func(s slot) bool { return proportional(magnitudes(s.values), magnitudes(sizes), 0) }, taken)
			continue
		}
		first := t.family[0]
		switch found, certain := t.choose(opts); {
		case certain:
			size := found[0]
			if len(opts.SizeKeys) == 0 && !told[first.file] {
				told[first.file] = true
				first.file.warnOfFile("sizes are read from inside names, such as %s from %q", size.values[0],
					*first.text(size.spots[0].parameter))
			}
			for i, m := range t.family {
				m.size, m.sizeKey = size.values[i], size.key
			}
			t.blank(size.equals, taken)
		case len(found) > 0:
			advice := t.askAbout(found)
			for _, m := range t.family {
				m.advice = advice
			}
		}
	}
}

// choose returns the slots that could be the size, and whether that is settled.
func (t template) choose(opts *Options) (found []slot, certain bool) {
	varying := t.varying()
	for _, asked := range opts.SizeKeys {
		found = list.Where(varying, func(s slot) bool { return isKey(asked, s.key) || isKey(asked, slotText(s.key)) })
		if len(found) == 0 { // a parameter's only number is the size even if it has one value
			found = list.Where(t.slots, func(s slot) bool { return isKey(asked, s.key) && s.spots[0].parameter != inName })
		}
		if len(found) > 0 {
			return found, len(found) == 1
		}
	}
	// A number that goes with a counter of runs, as in part3.bin with index=3, is that counter.
	others := list.Where(t.slots, func(s slot) bool { return s.other })
	found = list.Where(varying, func(s slot) bool { return !slices.ContainsFunc(others, s.equals) })
	stated := list.Where(found, func(s slot) bool { return t.statesSize(s) && t.makesCurve(s) })
	if len(stated) == 1 {
		return stated, true
	}
	return found, false
}

func (t template) askAbout(slots []slot) string {
	choices := list.Map(slots, func(s slot) string {
		choice := sizeKeyOption(s.key) + " for " + s.values[0]
		if text := *t.family[0].text(s.spots[0].parameter); text != s.values[0] {
			choice += " in " + strconv.Quote(text)
		}
		return choice
	})
	return "the size may be part of a name; if it is, pass " + strings.Join(choices, ", or ")
}

// blank puts the placeholder in the chosen slots. A name such as Merge100 just loses its number, unless Merge is taken.
func (t template) blank(chosen func(slot) bool, taken map[string]bool) {
	slots := list.Where(t.slots, chosen)
	for i, m := range t.family {
		for _, s := range slices.Backward(slots) {
			text := m.text(s.spots[i].parameter)
			*text = (*text)[:s.spots[i].from] + sizePlaceholder + (*text)[s.spots[i].to:]
		}
		m.parameters = slices.DeleteFunc(m.parameters, func(p parameter) bool { return p.value == sizePlaceholder })
		short := strings.TrimRight(strings.TrimSuffix(m.name, sizePlaceholder), "_-/")
		if len(slots) > 0 && short != "" && !strings.ContainsAny(short, " ={") && !taken[short] {
			m.name = short
		}
	}
}

// slotKeys lists the keys of the numbers that vary inside a family's values.
func (f family) slotKeys(opts *Options, wanted func(slot) bool) []string {
	hasPart := func(text string) bool { return strings.ContainsAny(text, "0123456789") && sizeText(text, true) == "" }
	if !slices.ContainsFunc(f, func(m *member) bool { // as in most files, which this spares the search
		return slices.ContainsFunc(m.parameters, func(p parameter) bool { return p.kind != setting && hasPart(p.value) })
	}) {
		return nil
	}
	var keys []string
	for _, t := range findTemplates(f, opts) {
		for _, s := range t.varying() {
			if hasPart(*t.family[0].text(s.spots[0].parameter)) && wanted(s) && !slices.Contains(keys, s.key) {
				keys = append(keys, s.key)
			}
		}
	}
	return keys
}
