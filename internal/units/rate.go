package units

import (
	"math"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
)

// ParseRate reads a positive rate such as 125, 125/s, 1.5k/s or 2M/h, as a number a second.
func ParseRate(text string) (float64, error) {
	amount, per, hasUnit := strings.Cut(strings.TrimSpace(text), "/")
	if !hasUnit {
		per = "s"
	}
	amount = strings.NewReplacer("k", "e3", "K", "e3", "M", "e6", "G", "e9", " ", "").Replace(amount)
	count, err := strconv.ParseFloat(amount, 64)
	unit, unitErr := ParseTimeUnit(per)
	if err != nil || unitErr != nil || !(count/unit > 0) || math.IsInf(count/unit, 0) {
		return 0, input.Errorf("%q is not a rate above 0, such as 125, 125/s or 2M/h", text)
	}
	return count / unit, nil
}

// Rate prints a number a second to four digits, which tells apart fleets that are close: 125.3/s.
func Rate(perSecond float64) string { return significant(perSecond, 4) + "/s" }

// ParseBandwidth reads a rate such as 1e8, 100MB/s, 1Gbit/s or 10Gbps as bytes a second.
func ParseBandwidth(text string) (float64, error) {
	amount, bitsPerUnit := strings.TrimSuffix(strings.TrimSpace(text), "/s"), 8.0
	for _, suffix := range []string{"bit", "bps", "b"} {
		if bits, ok := strings.CutSuffix(amount, suffix); ok {
			amount, bitsPerUnit = bits, 1
		}
	}
	size, err := ParseSize(amount)
	if err != nil {
		return 0, input.Errorf("%q is not a bandwidth such as 1e8 (bytes a second), 100MB/s or 1Gbit/s", text)
	}
	return float64(size) * bitsPerUnit / 8, nil
}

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
	text := significant(usd, 3)
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) == 1 {
		text += "0"
	}
	return "$" + text
}
