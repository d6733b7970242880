// Package units reads and prints sizes, durations and prices.
//
// Inside perfkit a size is an int64, a time is float64 seconds and a price is
// float64 US dollars an hour. Only this package knows other spellings.
package units

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
)

// MaxSize is the largest size. Every size up to it is exact as a float64.
const MaxSize = 1 << 53

const sizePrefixes = "KMGTP"

const (
	decimalForm = `([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?) ?(?:([kKMGTP])(i?))?(?:B|[Bb]ytes?)?`
	powerForm   = `(\d+) ?(\^|\*\*|<<) ?(\d{1,2})`
	sideForm    = `[1-9]\d*(?:[kKMGTP]i?)?`
	longestSize = 64 // characters
)

var (
	decimalSize = lazy.Regexp(`^` + decimalForm + `$`)
	powerSize   = lazy.Regexp(`^` + powerForm + `$`)
	shapeSize   = lazy.Regexp(`^` + sideForm + `(?: ?[xX×] ?` + sideForm + `)+$`)
	shapeSide   = lazy.Regexp(sideForm)
)

// ParseSize reads a positive whole number such as 4096, 1e6, 1.5k, 64Ki or 2^16.
// k, M, G, T and P are powers of 1000; Ki, Mi, Gi, Ti and Pi are powers of 1024.
// It refuses a shape such as 128x128, because a function that is given a size would get 16384 for it.
func ParseSize(text string) (int64, error) {
	if IsShape(text) {
		return 0, notASize(text)
	}
	return ParseSizeBase(text, 1000)
}

// ParseSizeBase reads a size as a file of measurements writes it. That is what [ParseSize] reads, or a
// shape such as 128x128, which stands for its number of elements. A bare k, M or G stands for a
// power of base; with a base of 0 such a size is refused as ambiguous.
func ParseSizeBase(text string, base int64) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n > 0 && n <= MaxSize {
		return n, nil
	}
	if !IsSizeLike(text) {
		return 0, notASize(text)
	}
	switch value := exactSize(bareSize(text), base); {
	case value == nil:
		return 0, input.Errorf("size %q could count in thousands or in 1024s: "+
			"pass Options.SizeBase=1000 or Options.SizeBase=1024", text)
	case value.Sign() <= 0:
		return 0, input.Errorf("size %s is not positive", text)
	case !value.IsInt():
		return 0, input.Errorf("size %s is not a whole number: the nearest is %s", text, value.FloatString(0))
	case value.Cmp(big.NewRat(MaxSize, 1)) > 0:
		return 0, input.Errorf("size %s is above the limit of 2^53", text)
	default:
		return value.Num().Int64(), nil
	}
}

// IsSizeLike reports whether text is spelled as [ParseSizeBase] expects, even if its value, such as 0.5, is no size.
func IsSizeLike(text string) bool {
	text = bareSize(text)
	if text == "" || text[0] > '9' || len(text) > longestSize {
		return false
	}
	return strings.Trim(text, "0123456789") == "" ||
		decimalSize().MatchString(text) || powerSize().MatchString(text) || IsShape(text)
}

// IsShape reports whether text is a shape such as 128x128 or 3 × 224 × 224.
func IsShape(text string) bool {
	return strings.ContainsAny(text, "xX×") && shapeSize().MatchString(bareSize(text))
}

// bareSize drops padding, and the underscores of 1_000.
func bareSize(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "_") {
		return text
	}
	return strings.ReplaceAll(text, "_", "")
}

// exactSize returns the value of text that [IsSizeLike], or nil if that takes a base and there is none.
// The arithmetic is exact: 1.1k is whole although 1.1 × 1000 is not in floating point.
func exactSize(text string, base int64) *big.Rat {
	if match := powerSize().FindStringSubmatch(text); match != nil {
		number, _ := new(big.Int).SetString(match[1], 10)
		exponent, _ := strconv.Atoi(match[3])
		if match[2] == "<<" {
			return new(big.Rat).SetInt(number.Lsh(number, uint(exponent)))
		}
		return new(big.Rat).SetInt(number.Exp(number, big.NewInt(int64(exponent)), nil))
	}
	sides := []string{text}
	if IsShape(text) {
		sides = shapeSide().FindAllString(text, -1)
	}
	value := big.NewRat(1, 1)
	for _, side := range sides {
		match, step := decimalSize().FindStringSubmatch(side), base
		number, _ := new(big.Rat).SetString(match[1])
		value.Mul(value, number)
		if match[2] == "" {
			continue
		}
		if match[3] == "i" {
			step = 1024
		}
		if step == 0 {
			return nil
		}
		for range strings.Index(sizePrefixes, strings.ToUpper(match[2])) + 1 {
			value.Mul(value, big.NewRat(step, 1))
		}
	}
	return value
}

func notASize(text string) error {
	return input.Errorf("%q is not a size: write a whole number such as 4096, 1e6, 10k or 64Ki", text)
}

// ParseSizeRange reads "MIN..MAX", both included.
func ParseSizeRange(text string) (lowest, highest int64, err error) {
	from, to, ok := strings.Cut(text, "..")
	if !ok {
		return 0, 0, input.Errorf("%q is not a range of sizes such as 1Ki..64Mi", text)
	}
	lowest, fromErr := ParseSize(from)
	highest, toErr := ParseSize(to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return 0, 0, err
	}
	if lowest > highest {
		return 0, 0, input.Errorf("the range %s is empty: put the smaller size first", text)
	}
	return lowest, highest, nil
}

// Size prints a size exactly and as briefly as [ParseSize] reads it: 64Ki, 10k, 1234.
func Size(size int64) string {
	best := strconv.FormatInt(size, 10)
	decimal, binary := int64(1), int64(1)
	for _, prefix := range sizePrefixes {
		decimal, binary = decimal*1000, binary*1024
		for _, form := range []struct {
			unit   int64
			suffix string
		}{{decimal, strings.Replace(string(prefix), "K", "k", 1)}, {binary, string(prefix) + "i"}} {
			text := strconv.FormatInt(size/form.unit, 10) + form.suffix
			if size >= form.unit && size%form.unit == 0 && len(text) < len(best) {
				best = text
			}
		}
	}
	return best
}

// Amount prints a quantity to three digits with a decimal prefix: 1.25M, 0.031.
func Amount(value float64) string {
	for i := len(sizePrefixes); i > 0; i-- {
		if unit := math.Pow(1000, float64(i)); math.Abs(value) >= 0.9995*unit {
			return significant(value/unit, 3) + strings.Replace(sizePrefixes[i-1:i], "K", "k", 1)
		}
	}
	return significant(value, 3)
}

// Percent prints a fraction as a percentage: 0.031 is 3.1%.
func Percent(fraction float64) string {
	if math.Abs(fraction) >= 0.0995 {
		return strconv.FormatFloat(100*fraction, 'f', 0, 64) + "%"
	}
	return strconv.FormatFloat(100*fraction, 'f', 1, 64) + "%"
}

// significant prints so many significant digits, with no exponent.
func significant(value float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// groupedThousands matches 1,024, and 1,500 in a list whose other commas are followed by a space.
var groupedThousands = lazy.Regexp(`\d,0\d\d\b|\d,\d{3}\b.*, |, .*\d,\d{3}\b`)

// ParseSizeList reads sizes separated by commas or spaces.
func ParseSizeList(text string) ([]int64, error) {
	if groupedThousands().MatchString(text) {
		return nil, input.Errorf("a comma separates sizes, so write %q without commas inside a number", text)
	}
	var sizes []int64
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		size, err := ParseSize(word)
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, size)
	}
	if len(sizes) == 0 {
		return nil, input.Errorf("the list of sizes is empty")
	}
	return sizes, nil
}

// ParseFraction reads a share that is not negative, written as 3% or 0.03.
// A bare number of 1 or more is refused: it could mean either.
func ParseFraction(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !(value >= 0) || math.IsInf(value, 0):
		return 0, input.Errorf("%q is not a share such as 3%% or 0.03", text)
	case percent:
		return value / 100, nil
	case value >= 1:
		return 0, input.Errorf("%s is ambiguous: write %[1]s%% or %g%%", text, 100*value)
	}
	return value, nil
}

// LogRatio returns log(a/b), without losing the difference between neighbouring sizes near [MaxSize].
func LogRatio(a, b int64) float64 {
	if a < b {
		return -LogRatio(b, a)
	}
	return math.Log1p(float64(a-b) / float64(b))
}

// GCD returns the greatest common divisor of two sizes, steps or counts.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// ParseAmount reads a quantity that need not be whole: a number from 0, such as 0.5, or a size such as 32Gi.
func ParseAmount(text string) (float64, error) {
	if amount, err := strconv.ParseFloat(text, 64); err == nil && amount >= 0 && amount <= MaxSize {
		return amount, nil
	}
	size, err := ParseSize(text)
	if err != nil {
		return 0, input.Errorf("%.60q is not an amount such as 0.5, 8 or 32Gi", text)
	}
	return float64(size), nil
}
