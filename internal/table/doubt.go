package table

import "fmt"

// Doubt is the error for a table that reads in several ways, or in none until the user says more.
type Doubt struct {
	Cause        string
	Alternatives []Alternative
}

// Alternative is one way to read a table, as what to add to the options that it was read with.
type Alternative struct {
	Meaning string // when this one is right, as in `if "n" holds the size`
	Choices []Choice
	Unit    string   // of the times that state none
	Params  []string // the function's several parameters
}

func (d *Doubt) Error() string { return d.Cause }

// Doubtf returns a doubt with no alternatives yet.
func Doubtf(format string, args ...any) *Doubt { return &Doubt{Cause: fmt.Sprintf(format, args...)} }

// Offer adds an alternative, unless there are already more than anyone would read.
func (d *Doubt) Offer(meaning string, choices ...Choice) {
	const most = 12
	if len(d.Alternatives) < most {
		d.Alternatives = append(d.Alternatives, Alternative{Meaning: meaning, Choices: choices})
	}
}

// OfferEach adds an alternative for each column, in which it has the role. The meaning has a %q for its title.
func (d *Doubt) OfferEach(meaning string, role Role, columns []*Column) {
	for _, c := range columns {
		d.Offer(fmt.Sprintf(meaning, c.Title), role.Of(c)...)
	}
}

var usualUnits = [][2]string{{"s", "seconds"}, {"ms", "milliseconds"}, {"us", "microseconds"}, {"ns", "nanoseconds"}}

// OfferUnits adds an alternative for each usual unit of the table's bare times.
func (d *Doubt) OfferUnits(columns []*Column) {
	for _, unit := range usualUnits {
		meaning := fmt.Sprintf("for %s in %s", unit[1], Titles(columns))
		d.Alternatives = append(d.Alternatives, Alternative{Meaning: meaning, Unit: unit[0]})
	}
}

// noTimeUnit explains that the column's times cannot be read without a unit.
func (c *Column) noTimeUnit() *Doubt {
	doubt := Doubtf("the column %q states no unit of time", c.Title)
	if c.Role == "" || c.Role == Time.Name { // where naming one column of times would leave out the others
		doubt.Cause += fmt.Sprintf(": write one in its title, as in %q, or in each cell", c.Title+" (ms)")
	} else {
		for _, unit := range append(usualUnits[:2:2], [2]string{"min", "minutes"}, [2]string{"h", "hours"}) {
			doubt.Offer("if it holds "+unit[1], Role{Name: c.Role}.In(unit[0], c)...)
		}
	}
	return doubt
}
