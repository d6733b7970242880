package units

import (
	"math"
	"strconv"
)

// Coefficient prints a time of any smallness to two digits, for a formula: 2.6 fs.
func Coefficient(seconds float64) string {
	if seconds >= 1 {
		return significant(seconds, 2) + " s"
	}
	return prefixed(seconds, 2, "s")
}

// Joules prints an energy to three digits: 4.20 mJ.
func Joules(joules float64) string { return prefixed(joules, 3, "J") }

func prefixed(value float64, digits int, unit string) string {
	prefixes := []string{"y", "z", "a", "f", "p", "n", "µ", "m", "", "k", "M", "G"}
	const plain = 8
	// A value that would round up to 1000 takes the next prefix.
	power := int(math.Floor(math.Log10(value*(1+0.5*math.Pow10(-digits))) / 3))
	if value == 0 || power < -plain || power+plain >= len(prefixes) {
		return strconv.FormatFloat(value, 'g', digits, 64) + " " + unit
	}
	return significant(value/math.Pow10(3*power), digits) + " " + prefixes[power+plain] + unit
}

// Bytes prints an amount of memory to three digits: 1.50 GiB.
func Bytes(bytes float64) string {
	const step = 1024
	names := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for bytes >= 999.5 && len(names) > 1 {
		bytes, names = bytes/step, names[1:]
	}
	return significant(bytes, 3) + " " + names[0]
}
