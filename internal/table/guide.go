package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
)

// Choice gives a column a role, as the user says.
type Choice struct {
	Role string
	// Title is the column's title or its number from 1. A unit in brackets may follow, as in "wait (min)".
	// For the role time it may be a sum, as in "copy+kernel".
	Title string
}

func (c Choice) String() string { return c.Role + "=" + c.Title }

// Guide holds what the user says about the columns of some tables, and hears how each was read.
// A nil *Guide says nothing.
type Guide struct {
	Choices []Choice
	// Several is set when the choices are shared by several tables. Each then holds for the tables that have its
	// role and its title, or no header if it is a number. [Guide.Unmet] reports one that held for none.
	Several bool
	Tell    func(Reading) // may be nil

	mutex  sync.Mutex          // a trace may be read several times at once
	usedBy map[Choice][]string // files
}

// Unmet reports the first choice that no table has used so far.
func (g *Guide) Unmet() error {
	for _, choice := range g.choices() {
		if g.usedBy[choice] == nil {
			return input.Errorf("%s: no table that was read has both a column of that title and a use for that role. "+
				"Where several tables are read, a number stands only for a column that has no title", choice)
		}
	}
	return nil
}

// UsedBy returns the choices that any of the files has used.
func (g *Guide) UsedBy(files ...string) []Choice {
	return list.Where(g.choices(), func(choice Choice) bool {
		return slices.ContainsFunc(g.usedBy[choice], func(file string) bool { return slices.Contains(files, file) })
	})
}

func (g *Guide) use(choice Choice, file string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.usedBy == nil {
		g.usedBy = map[Choice][]string{}
	}
	g.usedBy[choice] = append(g.usedBy[choice], file)
}

func (g *Guide) choices() []Choice {
	if g == nil {
		return nil
	}
	return g.Choices
}

// ReadFile is [Guide.Open] for the file at path.
func (g *Guide) ReadFile(path string, hints ...string) (*Table, error) {
	data, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return g.Open(path, bytes.NewReader(data), hints...)
}

// ReadAll is [Guide.Open] for every sheet of a workbook that holds a table. Text has one table.
func (g *Guide) ReadAll(name string, data []byte, hints ...string) ([]*Table, error) {
	if IsWorkbook(data) {
		return openSheets(name, bytes.NewReader(data), g.opening(hints))
	}
	t, err := g.Open(name, bytes.NewReader(data), hints...)
	return []*Table{t}, err
}

// opening is what helps to find a table's header.
type opening struct {
	guide    *Guide
	hints    []string
	numbered bool // the user gives columns by number, so there may be no header
}

func (o opening) expects(t *Table) bool { return t.Find(o.hints...) != nil }

func (g *Guide) opening(hints []string) opening {
	o := opening{guide: g, hints: slices.Clone(hints)}
	for _, choice := range g.choices() {
		title, _ := cutBrackets(choice.Title)
		if first, _, _ := strings.Cut(title, "+"); columnNumber(first) > 0 {
			o.numbered = true
		} else if Fold(title) != "" {
			o.hints = append(o.hints, title)
		}
	}
	return o
}

func columnNumber(text string) int {
	number, _ := strconv.Atoi(strings.TrimSpace(text))
	return number
}

// Choose carries out the user's choices. The roles are all that the reader has a use for.
func (t *Table) Choose(roles ...Role) error {
	roles = append(roles, Ignore)
	for _, choice := range t.guide.choices() {
		role, err := input.Find("role", choice.Role, roles, Role.word)
		if t.guide.Several && (err != nil || t.chosen(choice.Role, choice.Title, t.Columns) == nil) {
			continue
		}
		if err != nil {
			return input.At(t.Name, 0, "%w", err)
		}
		if err := t.GiveTitled(role, choice.Title); err != nil {
			return err
		}
		t.guide.use(choice, t.Name)
	}
	return nil
}

var perCalls = lazy.Regexp(`^per (?:([1-9]\d{0,14}) )?calls?$`)

// GiveTitled gives a role to the column that the user has named. See [Choice] for the title.
func (t *Table) GiveTitled(role Role, title string) error {
	parts := t.chosen(role.Name, title, t.Columns)
	if parts == nil {
		return t.Errorf("no column is called %q, to be the %s: the header has %s", title, role.Name, Titles(t.Columns))
	}
	if other := t.Column(role); other != nil && other != parts[0].Column && !role.many {
		return t.Errorf("both %q and %q are given as the %s: choose one", other.Title, title, role.Name)
	}
	for _, part := range parts {
		c := part.Column
		switch {
		case role.Name == Work.Name: // the size is often the work too
			t.work = c
		case c.Role+role.Name == Time.Name+Rate.Name, c.Role+role.Name == Rate.Name+Time.Name: // it gives the time
			c.Role = Rate.Name
		case c.Role != "" && c.Role != role.Name:
			return t.Errorf("%q is given as both the %s and the %s: choose one", c.Title, c.Role, role.Name)
		default:
			t.Give(role, c)
		}
		c.Chosen = true
		if match := perCalls().FindStringSubmatch(part.unit); match != nil && t.Divides && role.Name == Time.Name {
			c.Calls, _ = strconv.ParseInt(cmp.Or(match[1], "1"), 10, 64)
			c.stated = cmp.Or(c.stated, part.unit)
		} else if err := c.state(part.unit); err != nil {
			return t.Errorf("%w", err)
		}
		if c != parts[0].Column {
			c.AddedTo = parts[0].Column
		}
	}
	return nil
}

// state gives the column the unit that the user says it has.
func (c *Column) state(unit string) error {
	if unit == "" {
		return nil
	}
	if work, scale := c.RateUnit(); scale != 0 {
		return fmt.Errorf("%q states its own unit, which is a rate of %ss", c.Title, work)
	}
	stated := NewColumn(c.Index, c.Title+" ("+unit+")")
	quantity := (&Column{Title: "(" + unit + ")", Unit: stated.Unit}).statedQuantity()
	switch {
	case c.Holds(Rates) && quantity != Rates:
		return fmt.Errorf("%q holds rates, so its unit is not %s", c.Title, unit)
	case c.TimeUnit() != 0 && c.TimeUnit() != stated.TimeUnit():
		return fmt.Errorf("%q states its own unit, which is not %s", c.Title, unit)
	case quantity == 0 && stated.SizePrefix() == "":
		return fmt.Errorf("%q is not a unit such as ms, KiB, MB/s or $/h", unit)
	}
	c.Unit, c.stated = stated.Unit, unit
	c.rate, _ = parseRate(unit)
	c.Quantity = cmp.Or(quantity, c.Quantity)
	return nil
}

type chosenColumn struct {
	*Column
	unit string
}

// chosen returns the column that a title names, or those of a sum, or nil.
func (t *Table) chosen(role, title string, among []*Column) []chosenColumn {
	stem, unit := cutBrackets(title)
	find := func(title string) *Column {
		if at := slices.IndexFunc(among, func(c *Column) bool { return c.Title == title }); at >= 0 && title != "" {
			return among[at]
		}
		if number := columnNumber(title); number > 0 {
			if number > len(among) || t.guide != nil && t.guide.Several && among[number-1].Title != "" {
				return nil
			}
			return among[number-1]
		}
		if Fold(title) == "" {
			return nil
		}
		return cmp.Or(ranked(among, func(c *Column) int { return c.rank([]string{Fold(title)}) })...)
	}
	if c := find(title); c != nil && (unit == "" || c.Unit != "" || Fold(stem) != Fold(c.Title)) {
		return []chosenColumn{{c, ""}}
	}
	if c := find(stem); c != nil {
		return []chosenColumn{{c, unit}}
	}
	if role != Time.Name || !strings.Contains(title, "+") {
		return nil
	}
	var parts []chosenColumn
	for part := range strings.SplitSeq(title, "+") {
		found := t.chosen(role, strings.TrimSpace(part), among)
		if found == nil {
			return nil
		}
		parts = append(parts, found...)
	}
	return parts
}
