package table

import (
	"math"
	"math/bits"
)

// powersOfFive holds all those that fit 63 bits.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// quickFloat is strconv.ParseFloat, to the bit, for what a timer prints: up to 19 significant digits and 27 decimal
// places, as in 0.00125 or 1.25e-06. It reports false for all else. ParseFloat would be a third of reading a file.
func quickFloat(text string) (float64, bool) {
	var digits uint64
	at, point := 0, -1
	for ; at < len(text); at++ {
		if digit := text[at] - '0'; digit <= 9 && digits < 1e18 {
			digits = 10*digits + uint64(digit)
		} else if text[at] == '.' && point < 0 {
			point = at
		} else {
			break
		}
	}
	places := 0
	if point >= 0 {
		places = at - point - 1
	}
	if rest := text[at:]; len(rest) == 4 && rest[:2] == "e-" && rest[2]-'0' <= 9 && rest[3]-'0' <= 9 {
		places += 10*int(rest[2]-'0') + int(rest[3]-'0')
	} else if rest != "" {
		return 0, false
	}
	if digits == 0 || places >= len(powersOfFive) {
		return 0, false
	}
	// digits / 10^places is digits / 5^places / 2^places. The quotient has 63 or 64 bits, and its last is set if
	// anything remains, so converting it is the only rounding.
	up, down := bits.LeadingZeros64(digits), bits.LeadingZeros64(powersOfFive[places])
	quotient, remainder := bits.Div64(digits<<up>>1, digits<<up<<63, powersOfFive[places]<<down)
	const bias, fractionBits = 1023, 52
	scale := math.Float64frombits(uint64(bias+down-up-63-places) << fractionBits)
	return float64(quotient|min(remainder, 1)) * scale, true
}
