package table

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
)

// Assign is [Table.Choose] and then [Table.TakeAll].
func (t *Table) Assign(roles ...Role) error {
	if err := t.Choose(roles...); err != nil {
		return err
	}
	return t.TakeAll(roles...)
}

// TakeAll is [Table.Take] for each role. It fails if a required role finds no column.
func (t *Table) TakeAll(roles ...Role) error {
	for _, role := range roles {
		t.Take(role)
	}
	for _, role := range roles {
		if role.required && t.Column(role) == nil {
			return t.missing(role, roles)
		}
	}
	return nil
}

// Column returns the first column that has the role, or nil.
func (t *Table) Column(role Role) *Column {
	if role.Name == Work.Name {
		return t.work
	}
	return cmp.Or(t.With(role)...)
}

// With returns the columns that have the role.
func (t *Table) With(role Role) []*Column {
	return list.Where(t.Columns, func(c *Column) bool { return c.Role == role.Name })
}

// Free returns the columns that have no role and hold one of the quantities.
func (t *Table) Free(set Quantity) []*Column {
	return list.Where(t.Columns, func(c *Column) bool { return c.Role == "" && c.Holds(set) })
}

// Candidates returns the free columns that could take the role by their titles, best first.
func (t *Table) Candidates(role Role) []*Column {
	return list.Where(ranked(t.Columns, role.rank), func(c *Column) bool { return c.Role == "" && role.suits(c) })
}

// Lookup returns the column that has the role or that [Table.Take] would give it, or nil.
func (t *Table) Lookup(role Role) *Column {
	return cmp.Or(append(t.With(role), t.Candidates(role)...)...)
}

// Take gives the role to its best candidate, unless a column has it already. It returns that column, or nil.
func (t *Table) Take(role Role) *Column {
	c := t.Lookup(role)
	if c != nil {
		t.Give(role, c)
	}
	return c
}

// Give gives the role to the columns. Each then has the unit that its title states in any way, as "time_ms" does.
func (t *Table) Give(role Role, columns ...*Column) {
	for _, c := range columns {
		if role.Name == Work.Name {
			t.work = c
		} else if c.Role == "" {
			c.Role, c.usual = role.Name, len(role.titles) > 0 && c.Title == role.titles[0]
		}
		if role.isParam() && strings.EqualFold(c.Title, role.word()) {
			c.Unit = "" // "mb" and "size_kb" are the parameter's name, and its values stay as they are
		} else if _, unit := c.Split(); c.Unit == "" && !c.Holds(Rates) && role.holds != labels && !t.Labelled {
			c.Unit = unit
		}
	}
}

// missing asks which column has a role that no title gives. If the first row may be data, it asks for the
// numbers of all the required roles among others.
func (t *Table) missing(role Role, others []Role) error {
	if t.IsNumbered() || t.MayLackHeader() {
		return t.Errorf("%w", t.NoHeader(others...))
	}
	doubt := Doubtf("no column is called %q: the header has %s", role.titles[0], Titles(t.Columns))
	suitable := list.Where(t.Free(role.holds&^IDs), func(c *Column) bool { return role.suits(c) && !c.IsEmpty() })
	doubt.OfferEach("if %q holds the "+role.Name, role, suitable)
	return t.Errorf("%w", doubt)
}

// NoHeader asks for the numbers of the columns of those roles that are required, and not yet given.
func (t *Table) NoHeader(roles ...Role) *Doubt {
	var choices []Choice
	for _, role := range roles {
		if c := t.Column(role); role.required && (c == nil || !c.Chosen) {
			choices = append(choices, Choice{role.word(), "NUMBER"})
		}
	}
	doubt := Doubtf("the table seems to have no header")
	doubt.Offer("the first column is number 1", choices...)
	return doubt
}

// Of returns the choices that give the role to the columns.
func (r Role) Of(columns ...*Column) []Choice {
	return list.Map(columns, func(c *Column) Choice { return Choice{r.word(), c.label()} })
}

// In returns the choices that give the role, and a unit, to the columns.
func (r Role) In(unit string, columns ...*Column) []Choice {
	return list.Map(columns, func(c *Column) Choice { return Choice{r.word(), c.label() + " (" + unit + ")"} })
}

// PerCalls returns the choice that gives the role to a column whose times are each the total of so many calls.
func (r Role) PerCalls(calls int64, c *Column) Choice {
	if calls == 1 {
		return r.In("per call", c)[0]
	}
	return r.In(fmt.Sprintf("per %d calls", calls), c)[0]
}

// label is the column's title, or else its number.
func (c *Column) label() string { return cmp.Or(c.Title, strconv.Itoa(c.Index+1)) }
