package units

import (
	"math"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
)

// SecondsPerHour converts between a price an hour and the cost of a call.
const SecondsPerHour = 3600

// ParsePrice reads a price for a unit of time, such as 0.144/h or $0.00002/s, as dollars an hour.
func ParsePrice(text string) (float64, error) {
	amount, per, _ := strings.Cut(text, "/")
	dollars, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(amount), "$"), 64)
	unit, unitErr := ParseTimeUnit(per)
	if err != nil || unitErr != nil || !(dollars >= 0) || math.IsInf(dollars, 0) {
		return 0, input.Errorf("%q is not a price such as 0.144/h or 0.00002/s", text)
	}
	return dollars * (SecondsPerHour / unit), nil
}

// Dollars prints an amount with cents from a dollar up, and three digits below: $17.80, $0.0000312.
func Dollars(usd float64) string {
	if math.Abs(usd) >= 0.9995 {
		return "$" + strconv.FormatFloat(usd, 'f', 2, 64)
	}
	text := digits(usd)
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) == 1 {
		text += "0"
	}
	return "$" + text
}
