package table

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/units"
)

// cellFacts is what the first cells of a column show.
type cellFacts struct {
	quantity  Quantity // that all its numbers share; Names if it has only text
	unit      string   // of its first number
	filled    bool
	text      bool // some cells are
	fractions bool // some numbers are not whole
	clock     bool // such as 0:05:00, which is a duration or a time of day
}

// IsEmpty reports whether the column holds nothing in the first rows.
func (c *Column) IsEmpty() bool { return !c.cells.filled }

// HasText reports whether some of the column's first cells are not numbers.
func (c *Column) HasText() bool { return c.cells.text }

// IsBare reports whether the column's first cells hold nothing but numbers with no unit, whatever its title says.
func (c *Column) IsBare() bool { return c.cells.quantity == Numbers && !c.cells.text }

// HasFractions reports whether some of the column's first numbers are not whole.
func (c *Column) HasFractions() bool { return c.cells.fractions }

// HasUnits reports whether each of the column's first numbers is a time that states its unit.
func (c *Column) HasUnits() bool { return c.cells.quantity == Times }

// HasOtherUnit reports whether the title or the cells state a unit of time that is not seconds.
func (c *Column) HasOtherUnit() bool {
	unit := c.TimeUnit()
	if unit == 0 && c.HasUnits() {
		unit = timeUnit(c.cells.unit)
	}
	return unit != 0 && unit != 1
}

func (t *Table) lookAt(c *Column) (facts cellFacts) {
	const enough = 64
	seen := 0
	for _, rec := range t.head {
		row := Row{cells: &rec.cells, table: t}
		if row.Blank(c) || t.holdsNoData(rec.cells) {
			continue
		}
		text := row.Text(c)
		quantity := cellQuantity(text)
		switch {
		case quantity == Names:
			facts.text = true
		case facts.quantity == 0:
			facts.quantity, facts.clock = quantity, strings.Contains(text, ":")
			_, facts.unit = cutUnit(text)
		case facts.quantity != quantity:
			facts.quantity = Numbers
		}
		if quantity == Numbers {
			value, err := t.numbers.number(text)
			facts.fractions = facts.fractions || err == nil && value != math.Trunc(value)
		}
		seen++
		if seen == enough {
			break
		}
	}
	if facts.quantity == 0 && facts.text {
		facts.quantity = Names
	}
	facts.filled, facts.quantity = seen > 0, cmp.Or(facts.quantity, Numbers)
	return facts
}

var (
	datePattern  = lazy.Regexp(`^(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./]\d{4}|\d\d?:\d\d$)`)
	clockPattern = lazy.Regexp(`^(?:(\d+):(\d\d):(\d\d(?:[.,]\d+)?)|(\d+):(\d\d[.,]\d+))$`)
	// sizeLabel is the start of "n=100", as a size is written in a legend.
	sizeLabel = lazy.Regexp(`^(?i)(?:n|size|len|length) ?[=:] ?`)
)

const currencySigns = "$€£¥₹₩"

// UnitQuantity returns what a number is when it has the given unit, such as "ms" or "EUR".
func UnitQuantity(unit string) Quantity {
	if strings.ContainsAny(unit, currencySigns) || currencyCodes[strings.ToLower(unit)] {
		return Money
	}
	return cellQuantity(strings.TrimSpace("1 " + unit))
}

func cellQuantity(text string) Quantity {
	switch _, err := strconv.ParseFloat(text, 64); {
	case err == nil || text == "∞":
		return Numbers
	case !strings.ContainsAny(text, "0123456789"):
		return Names
	case datePattern().MatchString(text):
		return Dates
	}
	if _, ok := compoundSeconds(text); ok {
		return Times
	}
	number, unit := cutUnit(strings.Trim(text, currencySigns+" "))
	point, comma := readings(number)
	_, isRate := parseRate(unit)
	switch numeric := point != "" || comma != ""; {
	case numeric && strings.ContainsAny(text, currencySigns):
		return Money
	case numeric && isByteUnit(unit):
		return Bytes
	case numeric && unit == "", units.IsSizeLike(sizeLabel().ReplaceAllString(text, "")):
		return Numbers
	case !numeric:
		return Names
	case timeUnit(unit) != 0:
		return Times
	case unit == "%" || unit == "x" || unit == "×":
		return Ratios
	case isRate:
		return Rates
	case otherUnit().MatchString(unit):
		return Others
	}
	return Names
}

// compoundSeconds reads 1m30s, h:mm:ss, or m:ss with decimals. It leaves 5:00, which may be hours or minutes.
func compoundSeconds(text string) (seconds float64, ok bool) {
	if !clockPattern().MatchString(text) {
		duration, err := time.ParseDuration(text)
		return duration.Seconds(), err == nil
	}
	for part := range strings.SplitSeq(strings.Replace(text, ",", ".", 1), ":") {
		value, _ := strconv.ParseFloat(part, 64)
		seconds = 60*seconds + value
	}
	return seconds, true
}
