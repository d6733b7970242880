package table

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

// notation is how a file writes numbers. It matters only for one that reads two ways, such as 1,234.
type notation struct {
	decimal byte // '.' or ','; 0 when unknown
	shown   bool // a cell proves it; otherwise it is only what such files usually have
	groups  bool // the other mark may be taken to separate thousands
}

var (
	errNotNumber = errors.New("is not a number")

	groupSpaces = strings.NewReplacer(" ", "_", "\u00a0", "_", "\u202f", "_", "'", "_", "’", "_", "−", "-")
	// A number under each decimal mark, with or without groups of thousands. Nobody groups a mantissa.
	withPoint = lazy.Regexp(`^[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[1-9]\d{0,2}(?:[,_]\d{3})+(?:\.\d*)?)$`)
	withComma = lazy.Regexp(`^[+-]?(?:(?:\d+,?\d*|,\d+)(?:[eE][+-]?\d+)?|[1-9]\d{0,2}(?:[._]\d{3})+(?:,\d*)?)$`)
	fromPoint = strings.NewReplacer(",", "", "_", "")
	fromComma = strings.NewReplacer(".", "", "_", "", ",", ".")
)

// readings returns text as a plain number under each decimal mark, or "" where it is none.
func readings(text string) (point, comma string) {
	text = groupSpaces.Replace(text)
	if withPoint().MatchString(text) {
		point = fromPoint.Replace(text)
	}
	if withComma().MatchString(text) {
		comma = fromComma.Replace(text)
	}
	return point, comma
}

// cellReadings is readings of a cell that may carry a unit or a dollar sign.
func cellReadings(cell string) (point, comma string) {
	number, _ := cutUnit(strings.Trim(cell, " \t$"))
	return readings(number)
}

func looksNumeric(cell string) bool {
	point, comma := cellReadings(cell)
	return point != "" || comma != ""
}

// findNotation looks for cells that are numbers under one mark only. Such a cell may be a name, as
// "1.5" or "0,1" can, so it does not make the usual decimal mark of such files a thousands separator.
func findNotation(rows []record, separator rune) notation {
	var points, commas bool
	cells := 0
	for _, row := range rows {
		for _, cell := range row.cells {
			if !points && strings.Contains(cell, ".") || !commas && strings.Contains(cell, ",") {
				point, comma := cellReadings(cell)
				points, commas = points || point != "" && comma == "", commas || comma != "" && point == ""
			}
		}
		const enough = 20000
		cells += len(row.cells)
		if cells > enough {
			break
		}
	}
	switch {
	case points && commas, commas && separator == inWorkbook: // a workbook stores its number cells with a point
		return notation{}
	case points:
		return notation{decimal: '.', shown: true, groups: separator != ';' && separator != inWorkbook}
	case commas:
		return notation{decimal: ',', shown: true, groups: separator != ','}
	case separator == ';': // what spreadsheets write where the decimal mark is a comma
		return notation{}
	}
	return notation{decimal: '.'}
}

// plain rewrites a number in the form that strconv reads.
func (n notation) plain(text string) (string, error) {
	point, comma := readings(text)
	settled := n.groups || n.decimal != 0 && strings.IndexByte(text, n.decimal) >= 0
	switch {
	case point == "" && comma == "":
		return "", errNotNumber
	case comma == "", point == comma, point != "" && settled && n.decimal == '.':
		return point, nil
	case point == "", settled:
		return comma, nil
	}
	return "", fmt.Errorf("could be %s or %s, and the file's other numbers do not settle which: "+
		"drop the thousands separator, or add a 0 to the decimals", point, comma)
}

func (n notation) number(text string) (float64, error) {
	// Most cells need no rewriting: the mark can be in doubt only before exactly three digits.
	quick := text
	if n.decimal == ',' && !strings.Contains(text, ".") {
		quick = strings.Replace(text, ",", ".", 1)
	} else if n.decimal != '.' && len(text) > 4 && text[len(text)-4] == '.' {
		quick = ""
	}
	if value, ok := quickFloat(quick); ok {
		return value, nil
	}
	value, err := strconv.ParseFloat(quick, 64)
	if err != nil {
		plain, err := n.plain(text)
		if err != nil {
			return 0, err
		}
		value, _ = strconv.ParseFloat(plain, 64) // infinite when out of range
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, errors.New("is not a finite number")
	}
	return value, nil
}

// cutUnit splits "12.5 ms" after its last digit.
func cutUnit(text string) (number, unit string) {
	end := len(text)
	for end > 0 && (text[end-1] < '0' || text[end-1] > '9') {
		end--
	}
	if end == len(text) || end == 0 || text[end:] == "." {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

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
