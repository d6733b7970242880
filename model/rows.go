package model

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/rawjson"
)

// Points and knots are stored as one string of numbers each. As JSON objects
// they would take seven lines each, and make the file four times as large.

// Points are the cleaned measurements that a model was fitted to, in order of size.
type Points []clean.Point

type pointRow clean.Point

// MarshalJSON writes each point as a knot, with its runs in place of the doubt.
func (p Points) MarshalJSON() ([]byte, error) {
	rows := make([]pointRow, len(p))
	for i := range p {
		rows[i] = pointRow(p[i])
	}
	return json.Marshal(rows)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Points) UnmarshalJSON(data []byte) error {
	var rows []pointRow
	err := json.Unmarshal(data, &rows)
	*p = pointsOf(rows)
	return err
}

func pointsOf(rows []pointRow) Points {
	points := slices.Grow(Points(nil), len(rows))
	for _, row := range rows {
		points = append(points, clean.Point(row))
	}
	return points
}

// cutRows takes a list of rows out of a stored model. They are most of it, and need little of a JSON decoder.
func cutRows[Row any, Text interface {
	*Row
	encoding.TextUnmarshaler
}](data []byte, key string) (rest []byte, rows []Row, err error) {
	scratch := rowTexts.Get().(*[][]byte)
	defer rowTexts.Put(scratch)
	rest, *scratch = rawjson.Split(data, key, (*scratch)[:0])
	rows = slices.Grow(rows, len(*scratch))[:len(*scratch)]
	for i, text := range *scratch {
		if text[0] != '"' || Text(&rows[i]).UnmarshalText(text[1:len(text)-1]) != nil {
			err = cmp.Or(err, json.Unmarshal(text, &rows[i])) // it may have an escape
		}
	}
	return rest, rows, err
}

var rowTexts = sync.Pool{New: func() any { return new([][]byte) }}

func (p pointRow) MarshalText() ([]byte, error) {
	return Knot{p.Size, p.Seconds, float64(p.Runs), p.Noise, p.Slow}.MarshalText()
}

func (p *pointRow) UnmarshalText(text []byte) error {
	var k Knot
	err := k.UnmarshalText(text)
	*p = pointRow{Size: k.Size, Seconds: k.Seconds, Runs: int(k.Doubt), Noise: k.Noise, Slow: k.Slow}
	return err
}

// MarshalText writes "size seconds doubt noise", and "share factor spread" for each slow mode.
func (k Knot) MarshalText() ([]byte, error) {
	numbers := append(make([]float64, 0, 9), k.Seconds, k.Doubt, k.Noise)
	for i, mode := range k.Slow {
		if mode.Share > 0 || i == 0 && k.Slow.Share() > 0 {
			numbers = append(numbers, mode.Share, max(mode.Factor, 1), mode.Spread)
		}
	}
	text := strconv.AppendInt(make([]byte, 0, 48), k.Size, 10)
	for _, number := range numbers {
		text = strconv.AppendFloat(append(text, ' '), number, 'g', -1, 64)
	}
	return text, nil
}

// UnmarshalText reads what MarshalText wrote.
func (k *Knot) UnmarshalText(text []byte) error {
	const largest = 1e100 // its square is finite
	var numbers [10]float64
	count := 0
	for word := range bytes.FieldsSeq(text) {
		number, err := strconv.ParseFloat(string(word), 64)
		if err != nil || count == len(numbers) || !(number >= 0 && number <= largest) {
			count = 0
			break
		}
		numbers[count], count = number, count+1
	}
	*k = Knot{Size: int64(numbers[0]), Seconds: numbers[1], Doubt: numbers[2], Noise: numbers[3]}
	valid := count >= 4 && count%3 == 1 && k.Seconds >= shortestSeconds && float64(k.Size) == numbers[0]
	for i := 0; 4+3*i < count; i++ {
		k.Slow[i] = clean.SlowMode{Share: numbers[4+3*i], Factor: numbers[5+3*i], Spread: numbers[6+3*i]}
		valid = valid && k.Slow[i].Factor >= 1
	}
	if !valid || k.Slow.Share() > 1 {
		return fmt.Errorf("the row %.80q is not a size, a positive time and two, five or eight more numbers", text)
	}
	return nil
}

// rounded keeps the given number of significant digits, so that files stay short.
func rounded(value float64, digits int) float64 {
	if value == 0 {
		return 0
	}
	_, exponent := math.Frexp(value)
	shift := digits - 1 - int(math.Floor(float64(exponent-1)*(math.Ln2/math.Ln10)))
	if shift < 0 {
		return math.Round(value/math.Pow10(-shift)) * math.Pow10(-shift)
	}
	shift = min(shift, 300)
	return math.Round(value*math.Pow10(shift)) / math.Pow10(shift)
}
