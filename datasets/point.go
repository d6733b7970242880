package datasets

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// MaxParams is the most parameters that a function can have.
const MaxParams = 6

// Point is one input of a function: a positive whole number for each of its [Params], in their order, and then zeros.
// The point of a function with one size is Point{size}.
type Point [MaxParams]int64

// Values returns the point without its trailing zeros.
func (p Point) Values() []int64 {
	if end := slices.Index(p[:], 0); end >= 0 {
		return p[:end]
	}
	return p[:]
}

// Product returns the product of the point's values, which for one size is the size.
func (p Point) Product() float64 {
	product := 1.0
	for _, value := range p.Values() {
		product *= float64(value)
	}
	return product
}

// Compare orders points by their first value, then by their second, and so on.
func (p Point) Compare(other Point) int { return slices.Compare(p[:], other[:]) }

// AtMost reports whether no value of the point is above the other's.
func (p Point) AtMost(other Point) bool {
	for i, value := range p {
		if value > other[i] {
			return false
		}
	}
	return true
}

// MarshalJSON writes the point's [Point.Values].
func (p Point) MarshalJSON() ([]byte, error) {
	text := []byte{'['}
	for i, value := range p.Values() {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, value, 10)
	}
	return append(text, ']'), nil
}

// UnmarshalJSON refuses more than [MaxParams] values, which decoding an array would drop in silence.
func (p *Point) UnmarshalJSON(data []byte) error {
	var values []int64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	if len(values) > MaxParams {
		return fmt.Errorf("a point has %d values, and the limit is %d", len(values), MaxParams)
	}
	*p = Point{}
	copy(p[:], values)
	return nil
}

// Param is one of several parameters, and the values that were asked for. Only Name must be set.
type Param struct {
	Name   string  `json:"name"`
	Min    int64   `json:"min,omitempty"`
	Max    int64   `json:"max,omitempty"`
	Step   int64   `json:"step,omitempty"`   // values are multiples of this; 0 means 1
	Values []int64 `json:"values,omitempty"` // rising; set if only these were asked for
}

// Params lists the parameters of a function that has two or more. It is nil for a function with one size.
type Params []Param

// Names returns the parameters' names, which for a function with one size is just "size".
func (ps Params) Names() []string {
	if len(ps) == 0 {
		return []string{"size"}
	}
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.Name
	}
	return names
}

// Check reports too few or too many parameters, and names that are empty or alike.
func (ps Params) Check() error {
	switch {
	case len(ps) == 1:
		return fmt.Errorf("%s is the only parameter, which makes it the size: name at least two", ps[0].Name)
	case len(ps) > MaxParams:
		return fmt.Errorf("%d parameters are more than the limit of %d: hold those that matter least at one value",
			len(ps), MaxParams)
	}
	for i, p := range ps {
		if p.Name == "" {
			return errors.New("a parameter has no name")
		}
		if IsResultColumn(p.Name) {
			return fmt.Errorf("a parameter cannot be called %s, as results have a column of that name: choose another", p.Name)
		}
		if strings.ContainsAny(p.Name, ",=") || !strings.ContainsFunc(p.Name, unicode.IsLetter) {
			return fmt.Errorf("%q cannot name a parameter: a name has a letter, and no comma or equals sign", p.Name)
		}
		if slices.ContainsFunc(ps[:i], func(q Param) bool { return strings.EqualFold(q.Name, p.Name) }) {
			return fmt.Errorf("the parameter %s is named twice", p.Name)
		}
	}
	return nil
}

var resultColumns = strings.Fields("function target seconds status start wall_seconds cpu_seconds peak_bytes timer " +
	"cause waited_seconds stolen_seconds first_byte_seconds joules parameters")

// IsResultColumn reports whether a file of results has a column of this title beside those of its inputs.
func IsResultColumn(title string) bool { return slices.Contains(resultColumns, strings.ToLower(title)) }

// Setting is one of the operator's choices that make a target, such as level=6 or cpus=2.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Box returns the values that were asked for.
func (ps Params) Box() (box Box) {
	for i, p := range ps {
		box.Min[i], box.Max[i] = p.Min, p.Max
	}
	return box
}
