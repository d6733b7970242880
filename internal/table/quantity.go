package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
)

// Quantity is what a column holds, whatever a reader wants of it. Values combine into sets with |.
type Quantity uint16

// The quantities.
const (
	Numbers   Quantity = 1 << iota // and nothing says of what
	Names                          // text
	Times                          // how long something took
	Dates                          // when something happened
	Rates                          // work for each unit of time
	Bytes                          // an amount of data or memory
	Counts                         // of iterations, threads, cache misses
	Money                          // prices
	Spreads                        // deviations and errors
	Quantiles                      // the minimum, the maximum or a percentile of some times
	Ratios                         // speedups and percentages
	Limits                         // deadlines and timeouts
	Counters                       // which run or row this is
	IDs                            // of anything else
	Notes                          // free text
	Others                         // watts, cycles, time for each byte
)

var quantityNames = map[Quantity]string{
	Numbers: "numbers", Names: "text", Times: "times", Dates: "dates", Rates: "rates", Bytes: "bytes",
	Counts: "counts", Money: "prices", Spreads: "deviations", Quantiles: "extremes or percentiles",
	Ratios: "ratios", Limits: "limits", Counters: "run numbers", IDs: "ids", Notes: "notes",
	Others: "another quantity than time",
}

func (q Quantity) String() string { return quantityNames[q] }

// Holds reports whether the column's quantity is in the set.
func (c *Column) Holds(set Quantity) bool { return c != nil && c.Quantity&set != 0 }

// A firm word gives its quantity to any title that has it. A weak one may be a part of a name, as in "std_sort"
// and "high-mem", so it counts only where the rest of the title says nothing, or names another column.
var (
	firmWords = byWord(map[Quantity]string{
		Spreads:  "stddev stdev stderr variance deviation iqr ±",
		Ratios:   "speedup slowdown ratio efficiency percent percentage pct utilization utilisation accuracy % vs",
		Limits:   "slo sla deadline timeout",
		Counters: "seed unnamed",
		IDs:      "uuid checksum",
		Notes:    "note notes comment comments remark remarks description",
		Dates:    "timestamp datetime",
		Others:   "watts joules temperature cycles log2 log10",
	})
	weakWords = byWord(map[Quantity]string{
		Spreads: "std sd dev sigma var sem se ci ci90 ci95 ci99 mad cv rsd err error jitter spread margin",
		Quantiles: "min max minimum maximum best worst low high lo hi lower upper q1 q3 " +
			"p5 p10 p25 p75 p90 p95 p99 p999",
		Ratios:   "share fraction gain improvement relative util",
		Limits:   "limit budget objective threshold",
		Counters: "run rep repeat repetition trial sample iter iteration attempt round index idx row no nr #",
		IDs:      "id pid commit",
		Dates:    "date start started end ended finished created when",
		Counts: "count iterations iters loops samples reps repeats repetitions runs trials calls invocations " +
			"threads cores cpus vcpu vcpus gpus allocs misses errors failures instructions",
		Bytes:  "bytes mem memory ram vram rss",
		Others: "power energy temp loss score priority rank cost price",
	})
	// alsoNames are the weak words that, alone, name machines and libraries too.
	alsoNames = wordSet("std sd ci dev low high lo hi lower upper q1 q3 p5 p10")
	timeWords = wordSet("time times t seconds duration elapsed runtime latency wall real execution exec clock total")
	meanWords = wordSet("mean avg average median p50")
	fillers   = wordSet("of in the at num n number peak standard used usage")

	otherUnit = lazy.Regexp(`^(?:[mkµu]?[WJ]|k?Wh|°?C|[kMG]Hz|cycles|ticks)$`)
	// timeForEach is a time for one element or byte, which is not the time of a call.
	timeForEach = lazy.Regexp(`(?:^|[^\pL])(?:[nuµμmp]?s|secs?|seconds|time)(?: ?/ ?|[ _]per[ _])(\pL+)`)
	oneWord     = strings.NewReplacer("vCPU", "vcpu", "peed-up", "peedup",
		"peed up", "peedup", "peed_up", "peedup", "peedUp", "peedup")
	wordPattern = lazy.Regexp(`\p{Lu}?\p{Ll}[\p{Ll}\pN]*|[\pL\pN]+|[%±#]`)
)

func byWord(lists map[Quantity]string) map[string]Quantity {
	quantities := map[string]Quantity{}
	for quantity, list := range lists {
		for word := range strings.FieldsSeq(list) {
			quantities[word] = quantity
		}
	}
	return quantities
}

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// words splits text at punctuation and at the capitals of camelCase, in lower case.
func words(text string) []string {
	return list.Map(wordPattern().FindAllString(oneWord.Replace(text), -1), strings.ToLower)
}

// Words returns the words of the title, in lower case and without a unit of time or size.
func (c *Column) Words() []string {
	if c.words != nil {
		return c.words
	}
	stem, unit := c.Split()
	if timeUnit(unit) == 0 && !isByteUnit(unit) {
		stem = c.Title
	}
	return words(stem)
}

// Subject is what the title is about, in a form to compare: "cpu" for "CPU mean time (ms)".
func (c *Column) Subject() string { return subject(c.Words()) }

func subject(words []string) string {
	tells := func(word string) bool { return !timeWords[word] && !meanWords[word] && !fillers[word] }
	return strings.Join(list.Where(words, tells), " ")
}

// IsAverage reports whether the title has a word such as "mean" or "median".
func (c *Column) IsAverage() bool {
	return slices.ContainsFunc(c.Words(), func(word string) bool { return meanWords[word] })
}

func isByteUnit(unit string) bool {
	stated := Column{Unit: unit}
	return unit == "B" || strings.EqualFold(unit, "bytes") ||
		stated.SizePrefix() != "" && strings.HasSuffix(strings.ToUpper(unit), "B")
}

// TaskSeconds ends a title whose column holds times, whatever its words say.
const TaskSeconds = " (s/task)"

// describe gives each column its quantity: by the unit in its title, then its title's words, then its cells.
func (t *Table) describe() {
	subjects := map[string]*Column{}
	for _, c := range slices.Backward(t.Columns) {
		c.words = c.Words()
		subjects[c.Subject()] = c
	}
	for _, c := range t.Columns {
		if c.cells.quantity == 0 {
			c.cells = t.lookAt(c)
		}
		stated := c.statedQuantity()
		if stated == 0 && c.cells.quantity != Names && c.cells.quantity != Numbers {
			stated = c.cells.quantity
		}
		c.Quantity = cmp.Or(t.titledQuantity(c, stated, subjects), stated, c.cells.quantity)
		if c.Quantity == Rates && c.rate.scale == 0 && c.cells.unit != "" {
			c.rate, _ = parseRate(c.cells.unit)
		}
		c.Unsure = c.Unsure || c.Quantity == Times && c.cells.clock
	}
}

// statedQuantity is the quantity of the title's unit, or 0.
func (c *Column) statedQuantity() Quantity {
	_, unit := c.Split()
	rate, isRate := parseRate(c.Title)
	perItem := timeForEach().FindStringSubmatch(strings.ToLower(c.Title))
	switch {
	case c.TimeUnit() != 0 && perItem == nil:
		return Times
	case c.IsPrice():
		return Money
	case isRate:
		c.rate = rate
		return Rates
	case perItem != nil && !perRun().MatchString("/"+perItem[1]) && timeUnit(perItem[1]) == 0:
		return Others
	case timeUnit(unit) != 0:
		return Times
	case isByteUnit(unit):
		return Bytes
	case unit == "x" || unit == "×":
		return Ratios
	case otherUnit().MatchString(unit):
		return Others
	}
	return 0
}

// titledQuantity is the quantity that a word of the title gives, if the unit and the cells allow it, or 0.
func (t *Table) titledQuantity(c *Column, stated Quantity, subjects map[string]*Column) Quantity {
	allowed := ^Quantity(0)
	switch {
	case strings.HasSuffix(c.Title, TaskSeconds):
		return 0
	case stated == Times && c.cells.clock:
		allowed = Spreads | Quantiles | Limits | Dates
	case stated == Times:
		allowed = Spreads | Quantiles | Limits
	case stated != 0:
		allowed = Spreads
	case c.cells.quantity == Names:
		allowed = Counters | IDs | Notes | Dates
	case c.cells.fractions:
		allowed &^= Counters | IDs
	}
	all := c.Words()
	isIndex := c.Title == "" || strings.HasPrefix(c.Title, "__index_level_") // of a data frame
	if isIndex && c.cells.quantity == Numbers {
		return Counters & allowed
	}
	if a, b, ok := strings.Cut(c.Title, "/"); ok && allowed&Ratios != 0 &&
		subjects[subject(words(a))] != nil && subjects[subject(words(b))] != nil { // "cpu/gpu"
		return Ratios
	}
	var weak Quantity
	var rest []string
	for _, word := range all {
		if firmWords[word]&allowed != 0 {
			return firmWords[word]
		}
		if weakWords[word]&allowed == 0 {
			rest = append(rest, word)
		} else if weak != Spreads && (weak != Counters || weakWords[word] != IDs) { // "run_id" counts runs
			weak = weakWords[word]
		}
	}
	if weak == 0 {
		return 0
	}
	last, about := all[len(all)-1], subjects[subject(rest)]
	switch {
	case weak == Counters && slices.ContainsFunc(rest, func(word string) bool { return timeWords[word] }):
		return 0 // "run time"
	case weak != Quantiles && weak != Spreads && (all[0] == "high" || all[0] == "low"):
		return 0 // "high-mem"
	case len(all) == 1 && alsoNames[last] && !slices.ContainsFunc(t.Columns, (*Column).IsAverage):
		if weak != Spreads || last == "dev" {
			return 0
		}
		c.Unsure = true
	case subject(rest) == "":
	case slices.Contains([]string{"id", "count", "misses", "errors", "allocs"}, last) || all[0] == "num":
	case about == nil || about == c || weak == Quantiles && !t.bounds(c, about):
		return 0
	}
	c.Guessed = true
	return weak
}

// bounds reports whether the numbers bear out that c is a minimum or maximum of another column: "M1 Max" is not.
func (t *Table) bounds(c, of *Column) bool {
	sign := 0.0
	for _, word := range c.Words() {
		sign += map[string]float64{"max": 1, "high": 1, "hi": 1, "min": -1, "low": -1, "lo": -1}[word]
	}
	boundUnit, valueUnit := c.TitleTimeUnit(), of.TitleTimeUnit()
	return !slices.ContainsFunc(t.Head(), func(row Row) bool {
		bound, boundErr := row.Seconds(c, cmp.Or(boundUnit, valueUnit, 1))
		value, valueErr := row.Seconds(of, cmp.Or(valueUnit, boundUnit, 1))
		return boundErr == nil && valueErr == nil && sign*(bound-value) < 0
	})
}
