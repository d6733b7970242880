package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// decimalMark is what separates a number's whole part from its fraction throughout a file.
type decimalMark byte

const (
	decimalUnknown decimalMark = 0
	decimalPoint   decimalMark = '.'
	decimalComma   decimalMark = ','
)

var (
	errNotNumber = errors.New("is not a number")

	groupSpaces = strings.NewReplacer(" ", "_", "\u00a0", "_", "\u202f", "_", "'", "_", "’", "_", "−", "-")
	// A number as written under each decimal mark, with or without groups of thousands.
	writtenWith = map[decimalMark]*regexp.Regexp{
		decimalPoint: regexp.MustCompile(`^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[,_]\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$`),
		decimalComma: regexp.MustCompile(`^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[._]\d{3})+)(?:,\d*)?|,\d+)(?:[eE][+-]?\d+)?$`),
	}
	toPlain = map[decimalMark]*strings.Replacer{
		decimalPoint: strings.NewReplacer(",", "", "_", ""),
		decimalComma: strings.NewReplacer(".", "", "_", "", ",", "."),
	}
)

// readings returns text as a plain number under each decimal mark, or "" where it is none.
func readings(text string) (point, comma string) {
	text = groupSpaces.Replace(text)
	under := func(mark decimalMark) string {
		if !writtenWith[mark].MatchString(text) {
			return ""
		}
		return toPlain[mark].Replace(text)
	}
	point, comma = under(decimalPoint), under(decimalComma)
	if point != "" && comma != "" && strings.ContainsAny(text, "eE") { // nobody groups a mantissa
		plain := strings.ReplaceAll(point, "_", "")
		if strings.Contains(text, ",") {
			plain = comma
		}
		return plain, plain
	}
	return point, comma
}

func looksNumeric(cell string) bool {
	number, _ := cutUnit(strings.TrimSpace(cell))
	point, comma := readings(number)
	return point != "" || comma != ""
}

// findDecimalMark looks for cells that are numbers under one mark only.
func findDecimalMark(rows []record, usual decimalMark) decimalMark {
	var points, commas bool
	cells := 0
	for _, row := range rows {
		for _, cell := range row.cells {
			if (points || !strings.Contains(cell, ".")) && !strings.Contains(cell, ",") {
				continue
			}
			number, _ := cutUnit(strings.Trim(cell, " $"))
			point, comma := readings(number)
			points = points || point != "" && comma == ""
			commas = commas || comma != "" && point == ""
		}
		const enough = 20000
		if cells += len(row.cells); cells > enough {
			break
		}
	}
	switch {
	case points && commas:
		return decimalUnknown
	case points:
		return decimalPoint
	case commas:
		return decimalComma
	case usual == decimalPoint:
		return decimalAssumed
	}
	return usual
}

// decimalAssumed reads 1.234 with a point, as nothing speaks against it, but is unsure of 1,234.
const decimalAssumed decimalMark = '?'

func (m decimalMark) trustsPoint() bool { return m == decimalPoint || m == decimalAssumed }

// plain rewrites a number in the form that strconv reads.
func (m decimalMark) plain(text string) (string, error) {
	point, comma := readings(text)
	switch {
	case point == "" && comma == "":
		return "", errNotNumber
	case point == "":
		return comma, nil
	case comma == "", point == comma, m == decimalPoint, m == decimalAssumed && !strings.Contains(text, ","):
		return point, nil
	case m == decimalComma:
		return comma, nil
	}
	return "", fmt.Errorf("could be %s or %s, and the file's other numbers do not settle which: "+
		"drop the thousands separator, or add a 0 to the decimals", point, comma)
}

func (m decimalMark) number(text string) (float64, error) {
	// Most cells need no rewriting: the mark can be in doubt only before exactly three digits.
	quick := text
	if m == decimalComma && !strings.Contains(text, ".") {
		quick = strings.Replace(text, ",", ".", 1)
	} else if !m.trustsPoint() && len(text) > 4 && text[len(text)-4] == '.' {
		quick = ""
	}
	value, err := strconv.ParseFloat(quick, 64)
	if err != nil {
		plain, err := m.plain(text)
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
