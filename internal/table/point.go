package table

import (
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
)

// MaxParams is the most values that a [Row.Point] has.
const MaxParams = 6

// paramPrefix keeps a parameter that is called "time" or "size" apart from the role of that name.
const paramPrefix = "parameter "

// Param returns the role of one of a function's several parameters. The user gives it by the parameter's name.
func Param(name string) Role {
	return Role{Name: paramPrefix + name, titles: []string{name}, firm: 1, holds: amounts}
}

func (r Role) isParam() bool { return strings.HasPrefix(r.Name, paramPrefix) }

// word is what the user calls the role.
func (r Role) word() string { return strings.TrimPrefix(r.Name, paramPrefix) }

// rankAsParam puts the very name first, as a table may have both M and m.
func (r Role) rankAsParam(c *Column) int {
	if c.Title == r.word() {
		return 0
	} else if rank := c.rank([]string{Fold(r.word())}); rank >= 0 && Fold(r.word()) != "" {
		return 1 + rank
	}
	return -1
}

// Inputs returns the roles that the inputs of some functions take, given the names of each one's parameters. A
// function with one name, or none, takes the [Size]. Put them before a reader's other roles: a parameter then keeps its
// column even if it is called "n", "batch" or "duration".
//
//	err := t.Assign(append(table.Inputs(names), table.Function)...)
//	columns, err := t.PointColumns(names)
//	point, err := row.Point(columns)
func Inputs(functions ...[]string) []Role {
	several := list.Where(functions, func(names []string) bool { return len(names) > 1 })
	names := list.Distinct(slices.Concat(several...), func(name string) string { return name })
	roles := list.Map(names, Param)
	if len(several) < len(functions) && !slices.Contains(names, Size.Name) {
		roles = append(roles, Size.Loosely())
	}
	return roles
}

// PointColumns returns the column of each parameter, or that of the size, once the roles of [Inputs] are assigned.
// If one is missing it asks which it is.
func (t *Table) PointColumns(names []string) ([]*Column, error) {
	roles := Inputs(names)
	if len(names) < 2 && t.Column(Param(Size.Name)) != nil {
		roles[0] = Param(Size.Name)
	}
	columns := list.Map(roles, t.Column)
	if at := slices.Index(columns, nil); at >= 0 {
		return nil, t.missing(roles[at], list.Map(roles, Role.Required))
	}
	return columns, nil
}

// Point reads a positive whole number from each column, as [Row.Size] does. A datasets.Point takes the result.
func (r Row) Point(columns []*Column) (point [MaxParams]int64, err error) {
	return r.PointBase(columns, 1000)
}

// PointBase is [Row.Point] with the base of [Row.SizeBase].
func (r Row) PointBase(columns []*Column, base int64) (point [MaxParams]int64, err error) {
	for i, c := range columns {
		point[i], err = r.SizeBase(c, base)
		if err == nil {
			continue
		}
		if value, bad := r.Number(c); len(columns) > 1 && bad == nil && (value < 1 || value != math.Trunc(value)) {
			err = r.fault(c, "is no value of a parameter: write a whole number from 1, in a smaller unit if need be")
		}
		return point, err
	}
	return point, nil
}
