package units

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// Product prints a product of powers of some names: m·n²/k. With no powers it is "1".
func Product(names []string, powers []float64) string {
	var above []string
	var below string
	for i, name := range names {
		switch power := math.Abs(powers[i]); power {
		case 0.5:
			name = "√" + name
		case 1:
		case 2:
			name += "²"
		case 3:
			name += "³"
		default:
			name += "^" + strconv.FormatFloat(power, 'g', -1, 64)
		}
		if powers[i] > 0 {
			above = append(above, name)
		} else if powers[i] < 0 {
			below += "/" + name
		}
	}
	return cmp.Or(strings.Join(above, "·"), "1") + below
}

// Limit prints a whole number exactly where that is short, since a limit of 4Ki is not one of 4.1k.
// It prints anything else as an [Amount].
func Limit(value float64) string {
	if whole := math.Round(value); math.Abs(value-whole) < 1e-6*value && whole <= MaxSize {
		if exact := Size(int64(whole)); len(exact) <= len("512Ki") {
			return exact
		}
	}
	return Amount(value)
}
