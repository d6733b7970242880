package surface

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// stored rounds a number to the digits that a file keeps. A model is rounded as it is made, so it
// predicts the same after it is read.
func stored(value float64) float64 {
	const digits = 7
	if math.Abs(value) < 1e-15 {
		return 0
	}
	scale := math.Pow10(digits - 1 - int(math.Floor(math.Log10(math.Abs(value)))))
	return math.Round(value*scale) / scale
}

// isModest reports whether a number could be a log, or anything else that a model stores.
func isModest(value float64) bool { return math.Abs(value) <= 1e6 }

// MarshalText writes "value noise count surprise" and the features, since JSON would give each number a line.
func (r Row) MarshalText() (text []byte, err error) {
	numbers := append([]float64{r.Value, r.Noise, r.Count, r.Surprise}, r.At[:]...)
	for len(numbers) > 3 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	for _, number := range numbers {
		text = strconv.AppendFloat(append(text, ' '), number, 'g', -1, 64)
	}
	return text[1:], nil
}

// UnmarshalText reads what MarshalText wrote.
func (r *Row) UnmarshalText(text []byte) (err error) {
	var numbers [4 + len(r.At)]float64
	words := strings.Fields(string(text))
	valid := len(words) <= len(numbers)
	for i := 0; valid && i < len(words); i++ {
		numbers[i], err = strconv.ParseFloat(words[i], 64)
		valid = err == nil && isModest(numbers[i])
	}
	*r = Row{numbers[0], numbers[1], numbers[2], numbers[3], features(numbers[4:])}
	if !valid || r.Noise < 0 || r.Count < 1 || r.Surprise < 0 {
		return fmt.Errorf("the row %.80q is not a value, a variance, a count, a surprise and a place", text)
	}
	return nil
}

// Restore checks a decoded model of so many parameters, and makes it ready to predict.
func (m *Model) Restore(params int) error {
	const mostParts = 3
	if m == nil || len(m.Centre) != params+1 || len(m.Parts) == 0 || len(m.Parts) > mostParts {
		return fmt.Errorf("it needs a centre for %d parameters, and 1 to %d parts", params, mostParts)
	}
	numbers, terms := append([]float64{m.Widen, m.Floor}, m.Centre...), slices.Clone(m.Formula.Terms)
	for _, part := range m.Parts {
		if err := part.restore(params); err != nil {
			return err
		}
		numbers = append(numbers, part.Weight, part.Offset, part.Signal, part.Jitter, part.Level, part.Slope)
		for _, s := range part.Trend {
			numbers, terms = append(numbers, s.Weight, s.Sharpness), append(terms, s.Terms...)
		}
	}
	foreign := func(f Factor) bool { return f.Param >= params }
	if slices.ContainsFunc(numbers, func(number float64) bool { return !isModest(number) }) ||
		slices.ContainsFunc(terms, func(t Term) bool { return slices.ContainsFunc(t.Factors, foreign) }) {
		return errors.New("it has a number out of range, or a term with an unknown parameter")
	}
	m.survey()
	return nil
}

func (p *Part) restore(params int) error {
	const shortest = 1e-6
	switch {
	case p == nil || len(p.Rows) == 0 || len(p.Rows) > mostRows:
		return fmt.Errorf("a part needs 1 to %d rows", mostRows)
	case len(p.Lengths) < params || len(p.Lengths) > params+1 || slices.Min(p.Lengths) < shortest:
		return errors.New("a part needs a positive length for each parameter")
	case slices.ContainsFunc(p.Trend, func(s Sum) bool {
		return len(s.Terms) == 0 || len(s.Terms) > mostTerms || s.Sharpness < 1
	}):
		return fmt.Errorf("a sum needs 1 to %d terms, and a sharpness from 1", mostTerms)
	case p.Consensus != nil:
		if err := p.Consensus.Restore(params); err != nil {
			return err
		}
	}
	return p.condition(nil)
}
