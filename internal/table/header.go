package table

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// Column is one column of a table. A nil *Column is a column of empty cells.
type Column struct {
	Index int
	Title string // as written; empty in the corner of a matrix
	Name  string // Title without a unit of time in brackets
	// Unit is the unit that the title states, such as "ms" or "KiB". It is what the title has in
	// brackets; in a column from [Table.Find] it may also be the title's last word or the whole of it.
	Unit string

	Quantity Quantity
	Guessed  bool // its quantity rests on a word that may as well be a name
	Unsure   bool // beside other times, only the user can say whether it holds times too

	Role    string  // empty until it is given one
	Chosen  bool    // the user gave it its role
	Calls   int64   // that each time is the total of, if the user says
	AddedTo *Column // the first column of the sum that it is a later part of

	words  []string // once described
	cells  cellFacts
	rate   rateUnit
	stated string  // the unit that the user gave it
	used   float64 // the bytes or joules in its unit
	usual  bool    // it has perfkit's own title for its role
}

var (
	bracketedUnit = lazy.Regexp(`^(.*?)\s*[(\[（]\s*(?:in )?([^()\[\]（）]*?)\s*[)\]）]$`)
	// perRun is the end of "ms/op".
	perRun        = lazy.Regexp(`[\s_]*(/|per[ _])\s*(op|task|job|call|run|req|request|item|iter|iteration|it)$`)
	capitalLetter = lazy.Regexp(`^[SMH]$`) // "db (S)" and "db (M)" are machines, not seconds and minutes
	camelUnit     = lazy.Regexp(`^(.*\p{Ll})([MUN]s|Secs?|Seconds|Millis|Micros|Nanos)$`)
	plainUnits    = wordSet("ms µs μs ns milliseconds microseconds") // which end no name
	// "min" is left out because time_min is as likely a minimum.
	trailingUnit = lazy.Regexp(`^(?:(.*?)(?:[ _]in)?[ _,/.-]+)??` +
		`((?i:[nuµμm]?s(?:ecs?)?|(?:nano|micro|milli)(?:s|seconds)|seconds|minutes|hours|bytes|[kmgt]i?b))$`)
)

// NewColumn describes the column with the given title.
func NewColumn(index int, title string) *Column {
	column := &Column{Index: index, Title: title, Name: title}
	if name, unit := cutBrackets(title); unit != "" && !capitalLetter().MatchString(unit) {
		column.Unit = perRun().ReplaceAllString(unit, "")
		if column.TimeUnit() != 0 {
			column.Name = name
		}
	}
	return column
}

func cutBrackets(title string) (stem, unit string) {
	if strings.ContainsAny(title, ")]）") { // which spares most titles the pattern
		if match := bracketedUnit().FindStringSubmatch(title); match != nil {
			return match[1], match[2]
		}
	}
	return title, ""
}

// NewLabel is [NewColumn] for a title that is a name of the user's own, above or beside times. It also
// takes a last word such as that of "gpu_ms" for the unit, but not "s" or "us", which may belong to the name.
func NewLabel(index int, title string) *Column {
	column := NewColumn(index, title)
	if column.Unit == "" && strings.HasSuffix(title, "s") {
		if name, unit := column.Split(); name != "" && plainUnits[unit] {
			column.Name, column.Unit = name, unit
		}
	}
	return column
}

// TimeUnit returns the seconds in the column's unit, or 0 when its title states no unit of time.
func (c *Column) TimeUnit() float64 { return timeUnit(c.Unit) }

// TitleTimeUnit is [Column.TimeUnit] of a unit that the title states in any way.
func (c *Column) TitleTimeUnit() float64 {
	_, unit := c.Split()
	return timeUnit(unit)
}

func timeUnit(name string) float64 {
	if name == "" {
		return 0
	}
	seconds, _ := units.ParseTimeUnit(name)
	return seconds
}

var unitInCaption = lazy.Regexp(`(?i)(?:\bin |[(\[]|\bunits?\W+)` +
	`([nuµμm]?s|(?:nano|micro|milli)?seconds|minutes|hours)(?:[)\]\s.,;]|$)`)

// CaptionSaysRates reports whether the text above the table says that it holds rates, and nothing of times.
// A mere word such as "bandwidth" counts only if the user has given no unit of time.
func (t *Table) CaptionSaysRates(unitGiven bool) bool {
	rate, isRate := parseRate(t.Caption)
	isTime := func(word string) bool { return timeWords[word] && word != "total" }
	return isRate && (rate.work != "" || !unitGiven) && t.CaptionUnit() == "" &&
		!slices.ContainsFunc(words(t.Caption), isTime)
}

// CaptionUnit returns the unit of time in a caption such as "Times in ms", or "" unless it names just one.
func (t *Table) CaptionUnit() string {
	if matches := unitInCaption().FindAllStringSubmatch(t.Caption, 2); len(matches) == 1 && matches[0][1] != "US" {
		return strings.ToLower(matches[0][1])
	}
	return ""
}

// Split separates "time (ms)", "time_ms" or "time in ms" into a name and a unit.
func (c *Column) Split() (name, unit string) {
	for _, pattern := range []*regexp.Regexp{bracketedUnit(), trailingUnit(), camelUnit()} {
		if match := pattern.FindStringSubmatch(perRun().ReplaceAllString(c.Title, "")); match != nil {
			return match[1], perRun().ReplaceAllString(match[2], "")
		}
	}
	return c.Title, ""
}

// Find returns the column called by the earliest of names, or nil. Letter case, spaces,
// punctuation and a unit after the name do not count: "Run Time (ms)" is run_time.
func Find(columns []*Column, names ...string) *Column {
	names = list.Map(names, Fold)
	found := cmp.Or(ranked(columns, func(c *Column) int { return c.rank(names) })...)
	if found == nil {
		return nil
	}
	found = new(*found)
	_, found.Unit = found.Split()
	return found
}

// rank orders the columns that have one of the names, as [Fold] spells them, and is -1 for others.
// A whole title goes before one with a unit.
func (c *Column) rank(names []string) int {
	stem, _ := c.Split()
	whole, short := Fold(c.Title), Fold(stem)
	for i, name := range names {
		if name == whole {
			return 2 * i
		} else if name == short && short != "" {
			return 2*i + 1
		}
	}
	return -1
}

// ranked returns the columns that have a rank, best first.
func ranked(columns []*Column, rank func(*Column) int) []*Column {
	found := list.Where(columns, func(c *Column) bool { return rank(c) >= 0 })
	slices.SortStableFunc(found, func(a, b *Column) int { return rank(a) - rank(b) })
	return found
}

// Find is [Find] among the table's columns.
func (t *Table) Find(names ...string) *Column { return Find(t.Columns, names...) }

// Fold spells a name for comparing: its letters, in lower case, and its digits.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (t *Table) nameColumns() error {
	seen := map[string]bool{}
	for i, cell := range t.header {
		title := cellText(cell)
		if seen[title] && title != "" {
			return t.Errorf("two columns are called %q", title)
		}
		seen[title] = true
		t.Columns = append(t.Columns, NewColumn(i, title))
	}
	t.describe()
	return nil
}

// MayLackHeader reports whether the header looks like a row of data: it has a number or a date above each
// column of them. So does that of a matrix whose machine types are called 3090 and 4090.
func (t *Table) MayLackHeader() bool {
	if t.headerless {
		return false
	}
	below := slices.IndexFunc(t.head, func(rec record) bool { return !t.holdsNoData(rec.cells) })
	numbers := 0
	for i, cell := range t.header {
		title := cellText(cell)
		if title != "" && cellQuantity(title) != Names {
			numbers++
		} else if below >= 0 && i < len(t.head[below].cells) {
			if under := cellText(t.head[below].cells[i]); under != "" && (title == "" || cellQuantity(under) != Names) {
				return false
			}
		}
	}
	return numbers > 0
}

func repeatsACell(cells []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) < len(cells)
}

// numberColumns makes the header the first row of data, and each column's number its title.
func (t *Table) numberColumns(first record) {
	t.head, t.header, t.headerless = slices.Insert(t.head, 0, first), nil, true
	for i := range min(len(first.cells), MaxColumns) {
		t.header = append(t.header, strconv.Itoa(i+1))
	}
}

// IsNumbered reports whether the file has no header, so that each column's title is its number.
func (t *Table) IsNumbered() bool { return t.headerless && len(t.header) > 0 && t.header[0] == "1" }

// findHeader returns the index of the header among rows that are not empty. Titles and notes
// above it are narrower than the data, or else lack the hinted names.
func findHeader(rows []record, hints []string) int {
	const mostTitles = 30
	var widths []int
	for _, row := range rows {
		if !isComment(row.cells) {
			widths = append(widths, extent(row.cells))
		}
	}
	first := -1
	for at, row := range rows[:min(len(rows), mostTitles)] {
		if isComment(row.cells) {
			continue
		}
		widths = widths[1:]
		if len(widths) > 0 && extent(row.cells) < list.LowMedian(widths) {
			continue
		}
		if first >= 0 && slices.ContainsFunc(row.cells, looksNumeric) {
			break // the data has begun
		}
		if hasHint(row.cells, hints) && (extent(row.cells) > 1 || len(widths) == 0 || slices.Max(widths) == 1) {
			return at
		}
		if first < 0 {
			first = at
		}
	}
	// Rather than lose a row of data as the header, take the row above: it is a comment, or lacks a title.
	if first > 0 && slices.ContainsFunc(rows[first].cells, looksNumeric) {
		above := rows[first-1].cells
		if extent(above) > 1 && (!isComment(above) || hasHint(above, hints)) {
			return first - 1
		}
	}
	return max(first, 0)
}

func hasHint(cells, hints []string) bool {
	column := func(cell string) *Column { return NewColumn(0, cellText(cell)) }
	return Find(list.Map(cells[:min(len(cells), MaxColumns)], column), hints...) != nil
}
