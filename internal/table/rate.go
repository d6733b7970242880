package table

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/units"
)

// The kinds of work whose amount is never one for each call.
const (
	ByteWork = "byte"
	FlopWork = "flop"
)

// rateUnit is a unit such as MB/s.
type rateUnit struct {
	work  string  // what is counted, in the singular
	scale float64 // work a second in one unit; 0 when that is not clear
}

var (
	perPeriod = lazy.Regexp(`(?:^|[^\pL\pN])(\pL*|1)(\s*/\s*|[ _](?i:per)[ _]|_|Per)` +
		`((?i:s|secs?|second|min|minute|h|hr|hour|[nuµμm]s))(?:$|[^\pL\pN])`)
	shortRate = lazy.Regexp(`^(?i)([kmgt]?)(flop|op|iop|b(?:it)?p|[fqrt]p)s$`)
	workUnit  = lazy.Regexp(`^((?i:[kmgt]i?)??)((?i:b|byte|bit|flop|op|iop|req|request|query|querie|call|task|` +
		`job|it|iter|iteration|item|elem|element|row|record|msg|message|tok|token|img|image|frame|sample|pixel|1))s?$`)
	rateWords  = wordSet("throughput thrpt tput goodput bandwidth bw rate hz")
	scaleWords = wordSet("k m g thousand thousands million millions billion billions")
	workNames  = map[string]string{"b": ByteWork, "elem": "element", "tok": "token", "img": "image"}
)

// parseRate finds a rate in a title, a caption or a cell's unit.
func parseRate(text string) (unit rateUnit, isRate bool) {
	all := words(text)
	if match := perPeriod().FindStringSubmatch(text); match != nil {
		counted, mark := match[1], strings.TrimSpace(match[2])
		period, _ := units.ParseTimeUnit(match[3])
		unit, known := parseWork(counted)
		if slices.ContainsFunc(all, func(word string) bool { return scaleWords[word] }) {
			unit.scale = 0
		}
		// "latency/ms", "cpu/s" and "blas_s" are times.
		plural := counted == "" || strings.HasSuffix(counted, "s") && !timeWords[strings.ToLower(counted)]
		terse := mark == "_" && (period != 1 || !strings.HasSuffix(counted, "s") && unit.work != ByteWork)
		if known && !terse || mark == "/" && plural || len(mark) > 1 {
			unit.scale /= period
			return unit, true
		}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" _-([]),", r) }) {
		if match := shortRate().FindStringSubmatch(word); match != nil && !strings.EqualFold(word, "ops") {
			switch counted := match[2]; {
			case strings.EqualFold(counted, "bp") && (match[1] == strings.ToLower(match[1]) || counted == "BP"):
				return rateUnit{work: ByteWork}, true // "mbps" is written for both bits and bytes
			case strings.EqualFold(counted, "bp"), strings.EqualFold(counted, "bitp"):
				unit, _ = parseWork(match[1] + counted[:len(counted)-1])
			case len(counted) == 2 && !strings.EqualFold(counted, "op"):
				unit, _ = parseWork(match[1] + "call")
			default:
				unit, _ = parseWork(match[1] + counted)
			}
			return unit, true
		}
	}
	return rateUnit{}, slices.ContainsFunc(all, func(word string) bool { return rateWords[word] })
}

// parseWork reads what stands above the line in a rate, such as GiB or Mops.
func parseWork(text string) (unit rateUnit, known bool) {
	match := workUnit().FindStringSubmatch(text)
	if match == nil {
		return unit, false
	}
	prefix, noun := strings.ToLower(match[1]), strings.ToLower(match[2])
	unit = rateUnit{work: cmp.Or(workNames[noun], noun), scale: 1}
	if prefix != "" {
		base := map[bool]float64{false: 1000, true: 1024}[len(prefix) == 2]
		unit.scale = math.Pow(base, float64(1+strings.IndexByte("kmgt", prefix[0])))
	}
	if noun == "bit" || match[2] == "b" && prefix != match[1] { // Gb, but not gb
		unit.work, unit.scale = ByteWork, unit.scale/8
	}
	return unit, true
}

// IsRate reports whether the title ends in a unit in brackets such as "(req/s)", whose numbers are not times.
func (c *Column) IsRate() bool {
	if !strings.ContainsAny(c.Unit, "pP/") {
		return false
	}
	_, isRate := parseRate(c.Unit)
	return isRate
}

// RateUnit returns what a column of rates counts, such as [ByteWork] or "token", and how many of them a second
// its unit is. The scale is 0 when the title does not make that clear.
func (c *Column) RateUnit() (work string, scale float64) { return c.rate.work, c.rate.scale }

// PerSecond reads a rate above 0 as work a second. Its unit is the cell's own, or else the title's.
func (r Row) PerSecond(c *Column) (float64, error) {
	number, suffix := cutUnit(r.Text(c))
	value, err := r.number(c, number)
	unit := c.rate
	if suffix != "" {
		unit, _ = parseRate(suffix)
	}
	if err == nil && (unit.scale == 0 || unit.work != c.rate.work || value < 0) {
		err = r.fault(c, "is not a rate like the others in its column")
	}
	return value * unit.scale, err
}
