package table

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// Row is one row of data. Cells that it lacks at its end are empty.
type Row struct {
	Line  int
	cells *[]string // a pointer keeps a Row small enough for registers
	table *Table
}

// Errorf reports a fault in the row.
func (r Row) Errorf(format string, args ...any) error {
	return input.At(r.table.Name, r.Line, format, args...)
}

// Text returns a cell without surrounding space, or exactly as it was given to a [Writer].
func (r Row) Text(c *Column) string {
	if cell := r.cell(c); cell == "" || isWordByte(cell[0]) && isWordByte(cell[len(cell)-1]) {
		return cell
	}
	return cellText(r.cell(c))
}

func (r Row) cell(c *Column) string {
	if c == nil || !r.Reaches(c) {
		return ""
	}
	return (*r.cells)[c.Index]
}

// Name returns the text of a cell that must not be empty.
func (r Row) Name(c *Column) (string, error) {
	name := r.Text(c)
	if name == "" {
		return "", r.fault(c, "is empty")
	}
	return name, nil
}

// Blank reports whether a cell holds no value: nothing, a dash, NA, N/A, NaN, null or None.
func (r Row) Blank(c *Column) bool {
	text := r.Text(c)
	if text == "" || text[0] >= '0' && text[0] <= '9' {
		return text == ""
	}
	switch strings.ToLower(text) {
	case "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", `\n`, "none":
		return true
	}
	return false
}

// Number reads a finite number, with either decimal mark and any thousands separator.
func (r Row) Number(c *Column) (float64, error) { return r.number(c, r.Text(c)) }

// Count reads a whole number that is not negative.
func (r Row) Count(c *Column) (int, error) {
	value, err := r.Number(c)
	if err == nil && (value < 0 || value > units.MaxSize || value != math.Trunc(value)) {
		return 0, r.fault(c, "is not a count: write a whole number from 0")
	}
	return int(value), err
}

// Share reads a number that is not negative, and may be a percentage.
func (r Row) Share(c *Column) (float64, error) {
	text, percent := strings.CutSuffix(r.Text(c), "%")
	value, err := r.number(c, strings.TrimSpace(text))
	if percent {
		value /= 100
	}
	if err == nil && value < 0 {
		err = r.fault(c, "is negative")
	}
	return value, err
}

// Bare is a quick way to read a cell that is just a number. It reports false for most other cells.
func (r Row) Bare(c *Column) (float64, bool) {
	cell := r.cell(c)
	if cell == "" || cell[len(cell)-1] < '0' || cell[len(cell)-1] > '9' {
		return 0, false
	}
	value, err := r.table.numbers.number(cell)
	return value, err == nil
}

// Seconds reads a time. Its unit is the cell's own, as in "12 ms" or "0:05:00", or else the title's,
// or else fallback, which is the seconds in one unit. With a fallback of 0 a time without a unit is refused.
func (r Row) Seconds(c *Column, fallback float64) (float64, error) {
	number, suffix := cutUnit(r.Text(c))
	value, err := r.number(c, number)
	if err != nil {
		if seconds, ok := compoundSeconds(r.Text(c)); ok {
			return seconds, nil
		}
		return 0, err
	}
	unit := cmp.Or(c.TimeUnit(), fallback)
	if suffix != "" {
		unit = timeUnit(suffix)
	}
	switch seconds := units.InSeconds(value, unit); {
	case unit == 0 && suffix != "":
		return 0, r.fault(c, "is not a time such as 0.25 or 250 ms")
	case unit == 0:
		return 0, r.table.Errorf("%w", c.noTimeUnit())
	case math.IsInf(seconds, 0):
		return 0, r.fault(c, "is too large")
	default:
		return seconds, nil
	}
}

// Size reads a positive whole number such as 4096, 1e6, 10k or 64Ki, in the title's unit if that is KiB or the like.
func (r Row) Size(c *Column) (int64, error) { return r.SizeBase(c, 1000) }

// SizeBase is [Row.Size] with K, M or G standing for powers of base. With a base of 0, only
// perfkit's own spellings are read: 10k and 1M are, but 64K and 1MB are refused as ambiguous.
func (r Row) SizeBase(c *Column, base int64) (int64, error) {
	text, prefix := r.Text(c), c.SizePrefix()
	if size, err := strconv.ParseInt(text, 10, 64); err == nil && prefix == "" && size > 0 && size <= units.MaxSize {
		return size, nil
	}
	text = sizeLabel().ReplaceAllString(text, "")
	number, suffix := cutUnit(text)
	numbers := r.table.numbers
	if !numbers.shown && suffix == "" && prefix == "" {
		numbers = notation{} // as a size, 10.000 is more likely ten thousand than ten
	}
	plain, err := numbers.plain(number)
	if errors.Is(err, errNotNumber) && units.IsSizeLike(text) { // such as 2^16 or 128x128
		plain = number
	} else if err != nil {
		return 0, r.fault(c, err.Error())
	}
	if suffix == "" {
		suffix = prefix
	} else if base == 0 && len(suffix) == 1 && suffix != "K" {
		base = 1000
	}
	size, err := units.ParseSizeBase(plain+suffix, base)
	if err != nil {
		return 0, r.Errorf("%w", err)
	}
	return size, nil
}

// TitleAsSize returns the size that a title such as "1000", "n=64Ki" or "1e6 (ms)" is, or 0. See [Row.SizeBase].
func (t *Table) TitleAsSize(c *Column, base int64) (int64, error) {
	if cellQuantity(c.Name)&(Numbers|Bytes) == 0 {
		return 0, nil
	}
	return Row{Line: t.Line, cells: &[]string{c.Name}, table: t}.SizeBase(&Column{Title: c.Title}, base)
}

var sizePrefixes = map[string]string{
	"k": "K", "m": "M", "g": "G", "t": "T", "ki": "Ki", "mi": "Mi", "gi": "Gi", "ti": "Ti",
	"thousands": "e3", "1000s": "e3", "x1000": "e3", "×1000": "e3", "millions": "e6", "billions": "e9",
}

// SizePrefix returns what a title's unit puts after each size: "Ki" for KiB, "e6" for millions, and most often "".
func (c *Column) SizePrefix() string {
	if c == nil || c.Unit == "" {
		return ""
	}
	unit := strings.ToLower(strings.ReplaceAll(c.Unit, " ", ""))
	return cmp.Or(sizePrefixes[strings.TrimSuffix(unit, "b")], sizePrefixes[unit+"s"])
}

func (r Row) number(c *Column, text string) (float64, error) {
	value, err := r.table.numbers.number(text)
	if err != nil {
		return 0, r.fault(c, err.Error())
	}
	return value, nil
}

func (r Row) fault(c *Column, cause string) error {
	var where string
	switch {
	case c == nil:
		where = "a column that is missing"
	case r.table.lines != nil:
		r.Line, where = r.table.lines[c.Index], "column "+strconv.Quote(r.Text(r.table.Columns[0]))
	case c.Title != "":
		where = "column " + strconv.Quote(c.Title)
	default:
		where = "column " + c.label()
	}
	if r.Text(c) == "" {
		return r.Errorf("the cell in %s is empty", where)
	}
	return r.Errorf("%.60q in %s %s", r.Text(c), where, cause)
}

// Reaches reports whether the row is long enough to have a cell, even an empty one, in the column.
func (r Row) Reaches(c *Column) bool { return c.Index < len(*r.cells) }

// HasAny reports whether any of the columns has a cell that is not empty.
func (r Row) HasAny(columns ...*Column) bool {
	for _, c := range columns {
		if r.cell(c) != "" {
			return true
		}
	}
	return false
}
