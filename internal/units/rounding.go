package units

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// shownDigits is how many digits of a size are shown, unless a range is too narrow for so few.
const shownDigits = 3

// Rounding shortens sizes for people: 58205719 is 58.2M, or 55.5Mi beside sizes that count in 1024s.
// It has no way to round to the nearest, because a size on the wrong side of a boundary would mislead.
type Rounding struct{ binary bool }

// RoundingLike returns the rounding that suits sizes such as the ends of a domain.
func RoundingLike(sizes ...int64) Rounding {
	return Rounding{slices.ContainsFunc(sizes, func(size int64) bool { return strings.HasSuffix(Size(size), "i") })}
}

// Down prints a size that is at most the given one.
func (r Rounding) Down(size int64) string {
	text, _ := r.round(size, shownDigits, false)
	return text
}

// Up prints a size that is at least the given one.
func (r Rounding) Up(size int64) string {
	text, _ := r.round(size, shownDigits, true)
	return text
}

// Range rounds inwards, so what is said of the range holds for every size between the ends that are shown.
// It takes as many digits as keep nine tenths of the range, so a single size is exact.
func (r Rounding) Range(lowest, highest int64) (from, to string) {
	const mostDigits, kept = 6, 0.9
	for digits := shownDigits; digits <= mostDigits && lowest < highest; digits++ {
		from, low := r.round(lowest, digits, true)
		to, high := r.round(highest, digits, false)
		if high-low >= kept*float64(highest-lowest) {
			return from, to
		}
	}
	return Size(lowest), Size(highest)
}

func (r Rounding) round(size int64, digits int, up bool) (string, float64) {
	exact := Size(size)
	if len(strings.TrimRight(exact, "ki"+sizePrefixes)) <= digits+1 { // rounding would make it no shorter
		return exact, float64(size)
	}
	base, unit, suffix := int64(1000), int64(1), ""
	if r.binary {
		base = 1024
	}
	for _, prefix := range strings.Split(sizePrefixes, "") {
		if size/unit >= base {
			unit, suffix = unit*base, strings.Replace(prefix, "K", "k", 1)
			if r.binary {
				suffix = prefix + "i"
			}
		}
	}
	scale := int64(1)
	for range digits - len(strconv.FormatInt(size/unit, 10)) {
		scale *= 10
	}
	scaled := new(big.Int).Mul(big.NewInt(size), big.NewInt(scale))
	if up {
		scaled.Add(scaled, big.NewInt(unit-1))
	}
	number := float64(scaled.Div(scaled, big.NewInt(unit)).Int64()) / float64(scale)
	if number == float64(base) {
		return Size(unit * base), float64(unit * base)
	}
	return strconv.FormatFloat(number, 'f', -1, 64) + suffix, number * float64(unit)
}
