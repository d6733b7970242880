package units

import "strings"

// TimeUnitFor returns the unit in which [Seconds] prints a finite time: the seconds in it, and its name.
func TimeUnitFor(seconds float64) (unit float64, name string) {
	_, name, _ = strings.Cut(Seconds(seconds), " ")
	unit, _ = ParseTimeUnit(name)
	return unit, name
}
