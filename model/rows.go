package model

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/clean"
)

// Points and knots are stored as one string of numbers each. As JSON objects
// they would take seven lines each, and make the file four times as large.

// Points are the cleaned measurements that a model was fitted to, in order of size.
type Points []clean.Point

type pointRow clean.Point

// MarshalJSON writes each point as "size seconds runs noise [slow_share slow_factor slow_spread]".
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
	*p = nil
	for _, row := range rows {
		*p = append(*p, clean.Point(row))
	}
	return err
}

func (p pointRow) MarshalText() ([]byte, error) {
	return Knot{p.Size, p.Seconds, float64(p.Runs), p.Noise, p.Slow}.MarshalText()
}

func (p *pointRow) UnmarshalText(text []byte) error {
	var k Knot
	err := k.UnmarshalText(text)
	*p = pointRow{k.Size, k.Seconds, int(k.Doubt), k.Noise, k.Slow}
	return err
}

// MarshalText writes "size seconds doubt noise [slow_share slow_factor slow_spread]".
func (k Knot) MarshalText() ([]byte, error) {
	numbers := []float64{k.Seconds, k.Doubt, k.Noise, k.Slow.Share, k.Slow.Factor, k.Slow.Spread}
	if k.Slow.Share == 0 {
		numbers = numbers[:3]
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
	var numbers [7]float64
	count := 0
	for word := range strings.FieldsSeq(string(text)) {
		number, err := strconv.ParseFloat(word, 64)
		if err != nil || count == len(numbers) || !(number >= 0 && number <= largest) {
			count = 0
			break
		}
		numbers[count], count = number, count+1
	}
	*k = Knot{int64(numbers[0]), numbers[1], numbers[2], numbers[3], clean.SlowMode{Share: numbers[4], Factor: numbers[5], Spread: numbers[6]}}
	slowIsValid := count == 4 || count == 7 && k.Slow.Share <= 1 && k.Slow.Factor >= 1
	if !slowIsValid || k.Seconds < shortestSeconds || float64(k.Size) != numbers[0] {
		return fmt.Errorf("the row %.80q is not a size, a positive time and two or five more numbers", text)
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
