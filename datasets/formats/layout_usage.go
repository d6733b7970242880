package formats

import (
	"slices"

	"github.com/perfkit/perfkit/internal/table"
)

// takeMemory finds the peak memory of each run. A title such as "memory" is as likely the limit, so it is not taken.
func (l *layout) takeMemory() (err error) {
	if l.peak == nil {
		l.peak, l.peakUnit, err = l.takeUsage(table.Memory, (*table.Column).ByteUnit, "bytes", "KiB", "MiB", "GiB")
	}
	return err
}

// takeEnergy finds the energy of each run.
func (l *layout) takeEnergy() (err error) {
	total := l.iterations != nil || slices.ContainsFunc(l.times, func(c timeColumn) bool { return c.calls > 1 })
	if c := l.table.Column(table.Energy); total && c != nil {
		return l.table.Errorf("the times are totals of several calls, so %q may be too: "+
			"divide both by the calls first, or leave out its role", c.Title)
	}
	if l.joules == nil && !total {
		l.joules, l.joulesUnit, err = l.takeUsage(table.Energy, (*table.Column).JouleUnit, "J", "mJ", "Wh")
	}
	return err
}

// takeUsage takes a column that states its unit, where a row has the runs of one target at one input.
// Of any other column it asks only if the user has chosen it.
func (l *layout) takeUsage(
	role table.Role, unitOf func(*table.Column) float64, usual ...string,
) (*table.Column, float64, error) {
	t := l.table
	c := t.Lookup(role)
	if c == nil {
		return nil, 0, nil
	}
	unit := unitOf(c)
	shared := len(l.times) > 1 && slices.ContainsFunc(l.times, func(c timeColumn) bool {
		return c.target != l.times[0].target || c.size != 0
	})
	switch {
	case !c.Chosen && (shared || unit == 0):
		return nil, 0, nil
	case shared:
		return nil, 0, t.Errorf("a row has the times of several targets or sizes, and %q one %s: "+
			"give the table a row for each run", c.Title, role.Name)
	case unit == 0:
		doubt := table.Doubtf("the column %q states no unit of %s", c.Title, role.Name)
		for _, name := range usual {
			doubt.Offer("if it is in "+name, role.In(name, c)...)
		}
		return nil, 0, t.Errorf("%w", doubt)
	}
	c.SetUnit(unit)
	return t.Take(role), unit, nil
}
