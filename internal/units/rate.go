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
func Rate(perSecond float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(perSecond, 'g', 4, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "/s"
}
