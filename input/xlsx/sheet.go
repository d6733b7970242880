package xlsx

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/table"
)

// sheet is a worksheet as far as it has been read. A row or a cell that states no place follows the last.
type sheet struct {
	book        *workbook
	rows        [][]string
	row, column int // from 1
}

type cell struct {
	Place   string  `xml:"r,attr"`
	Kind    string  `xml:"t,attr"`
	Style   uint    `xml:"s,attr"`
	Value   string  `xml:"v"`
	Formula *string `xml:"f"`
	Text    *text   `xml:"is"`
}

// text is plain, or in runs that each have a font.
type text struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

// escapedCharacter is how a workbook writes one that XML cannot hold.
var escapedCharacter = lazy.Regexp(`_x[[:xdigit:]]{4}_`)

func (t text) String() string {
	return escapedCharacter().ReplaceAllStringFunc(t.Plain+strings.Join(t.Runs, ""), func(escaped string) string {
		code, _ := strconv.ParseUint(escaped[2:6], 16, 16)
		return string(rune(code))
	})
}

func (b *workbook) readTexts(part string) error {
	return b.eachElement(part, func(d *xml.Decoder, element xml.StartElement) error {
		if element.Name.Local != "si" {
			return nil
		} else if len(b.texts) == table.MaxCells {
			return fmt.Errorf("it has more texts than the limit of %d", table.MaxCells)
		}
		var shared text
		err := d.DecodeElement(&shared, &element)
		b.texts = append(b.texts, shared.String())
		return err
	})
}

func (s *sheet) read(part string) error {
	return s.book.eachElement(part, func(d *xml.Decoder, element xml.StartElement) (err error) {
		switch element.Name.Local {
		case "row":
			s.row, s.column = s.row+1, 0
			if number := attribute(element, "r"); number != "" {
				_, s.row, err = parsePlace("A" + number)
			}
		case "c":
			var c cell
			if err := d.DecodeElement(&c, &element); err != nil {
				return err
			}
			return s.add(c)
		case "mergeCell":
			return s.fillMerged(attribute(element, "ref"))
		}
		return err
	})
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *sheet) add(c cell) (err error) {
	s.column++
	if c.Place != "" {
		s.column, _, err = parsePlace(c.Place)
	}
	if err != nil {
		return err
	}
	value, err := s.book.valueOf(c)
	if err != nil || value == "" && c.Formula == nil {
		return err
	}
	return s.set(max(s.row, 1), s.column, value)
}

// set counts the blank rows and cells before a value too, since they take memory.
func (s *sheet) set(row, column int, value string) error {
	missing := max(0, row-len(s.rows))
	if err := s.book.spend(missing); err != nil {
		return err
	}
	s.rows = append(s.rows, make([][]string, missing)...)
	cells := &s.rows[row-1]
	missing = max(0, column-len(*cells))
	if err := s.book.spend(missing); err != nil {
		return err
	}
	*cells = append(*cells, make([]string, missing)...)
	(*cells)[column-1] = value
	return nil
}

// valueOf returns what is stored and not what is shown: a cell shown as 0.00 may hold 0.0012.
func (b *workbook) valueOf(c cell) (string, error) {
	value := c.Value
	switch {
	case c.Text != nil:
		value = c.Text.String()
	case c.Kind == "s" && value != "":
		number, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || number < 0 || number >= len(b.texts) {
			return "", fmt.Errorf("the cell %.20s refers to a text that the workbook lacks", c.Place)
		}
		value = b.texts[number]
	case value == "" && c.Formula != nil && c.Kind != "str": // a formula of that kind has the result ""
		return "=" + *c.Formula, nil // a script saved it without a result, and it must not pass for a blank
	}
	if c.Style < uint(len(b.shows)) && b.shows[c.Style] != nil {
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			return b.shows[c.Style](number), nil
		}
	}
	return value, nil
}

// fillMerged repeats a cell that is merged downwards, such as a name beside its rows.
func (s *sheet) fillMerged(area string) error {
	first, last, _ := strings.Cut(area, ":")
	column, top, err := parsePlace(first)
	if err != nil {
		return err
	}
	_, bottom, _ := parsePlace(last) // one cell alone has none
	bottom = min(bottom, len(s.rows))
	if err := s.book.spend(max(0, bottom-top)); err != nil {
		return err
	}
	for row := top; row < bottom; row++ {
		if column <= min(len(s.rows[top-1]), len(s.rows[row])) {
			s.rows[row][column-1] = s.rows[top-1][column-1]
		}
	}
	return nil
}

// parsePlace reads a name such as AB12.
func parsePlace(place string) (column, row int, err error) {
	const letters, mostLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 3
	name := strings.ToUpper(strings.ReplaceAll(place, "$", ""))
	digits := strings.TrimLeft(name, letters)
	name = name[:len(name)-len(digits)]
	number, err := strconv.ParseUint(digits, 10, 30)
	if err != nil || number == 0 || name == "" || len(name) > mostLetters {
		return 0, 0, fmt.Errorf("%.20q is not the name of a cell", place)
	}
	for _, letter := range name {
		column = column*len(letters) + int(letter-'A') + 1
	}
	return column, int(number), nil
}
