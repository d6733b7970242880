package clean

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// Border says where a function of several parameters cannot run, as [Limit] does for one size.
// A nil Border says that it runs everywhere.
type Border struct {
	Names []string `json:"names"` // of the parameters
	Walls []Wall   `json:"walls,omitempty"`
	Spots []Spot   `json:"spots,omitempty"`
}

// Wall is one cause of failure: calls fail where some demand, such as batch·seq, is too high.
type Wall struct {
	Status datasets.Status `json:"status"`
	// Demands are formulas that the runs cannot tell apart, the likeliest first.
	// A point is known to work, or to fail, only if all of them say so.
	Demands     []Demand `json:"demands"`
	Unconfirmed bool     `json:"unconfirmed,omitempty"` // the failures are too few to rule out chance
}

// Demand is a sum of products of the parameters, and how high it may be.
type Demand struct {
	Terms []Term  `json:"terms"`
	Works float64 `json:"works"` // calls finish up to this
	Fails float64 `json:"fails"` // and none does above this
}

// Term is a factor times a whole power of each parameter.
type Term struct {
	Factor float64 `json:"factor"`
	Powers Powers  `json:"powers"`
}

// Powers has an exponent for each parameter.
type Powers [datasets.MaxParams]int8

// Spot is a point that keeps failing, and that no wall explains. Nothing is known of the others from Min to Max,
// which reach up to the nearest point that worked.
type Spot struct {
	At     datasets.Point  `json:"at"`
	Min    datasets.Point  `json:"min"`
	Max    datasets.Point  `json:"max"`
	Status datasets.Status `json:"status"`
}

// Side is where a point lies.
type Side uint8

// The sides of a border.
const (
	Works   Side = iota // calls finish, but for those that fail by chance
	Unknown             // between the points that worked and those that failed
	Fails               // no call finishes
)

// Verdict is what a [Border] says of one point.
type Verdict struct {
	Side   Side
	Status datasets.Status // of the failures that it rests on; OK where the side is Works

	border *Border
	cause  int // an index into the walls, and after them the spots
}

// At returns the verdict on a point. It knows only of failures: whether the point is within
// what was measured is for the caller to say.
func (b *Border) At(p datasets.Point) (v Verdict) {
	if b == nil {
		return v
	}
	for i := range b.Walls {
		if side := b.Walls[i].side(&p); side > v.Side {
			v = Verdict{side, b.Walls[i].Status, b, i}
		}
	}
	for i := 0; i < len(b.Spots) && v.Side != Fails; i++ {
		if side := b.Spots[i].side(&p); side > v.Side {
			v = Verdict{side, b.Spots[i].Status, b, len(b.Walls) + i}
		}
	}
	return v
}

// Explains reports whether a failure at a point is the border's doing. Any other belongs in a failure rate.
func (b *Border) Explains(p datasets.Point) bool { return b.At(p).Side != Works }

// Failures counts the calls at points that work, and those of them that failed. Min and Max are 0.
func (b *Border) Failures(samples []datasets.Sample) (f Failures) {
	if !slices.ContainsFunc(samples, func(s datasets.Sample) bool { return s.Status.Failed() }) {
		return f
	}
	var all group
	for i := range samples {
		if !b.Explains(samples[i].Point()) {
			all.count(&samples[i])
		}
	}
	return Failures{Calls: all.calls, Failed: all.failed, TimedOut: all.timedOut,
		TimeoutSeconds: all.waited / float64(max(1, all.timedOut))}
}

func (w *Wall) side(p *datasets.Point) Side {
	first := w.Demands[0].side(p)
	if first == Unknown || first == Fails && w.Unconfirmed {
		return Unknown
	}
	for i := 1; i < len(w.Demands); i++ {
		if w.Demands[i].side(p) != first {
			return Unknown
		}
	}
	return first
}

func (d *Demand) side(p *datasets.Point) Side {
	switch demand := d.at(p); {
	case demand <= d.Works:
		return Works
	case demand > d.Fails:
		return Fails
	}
	return Unknown
}

func (d *Demand) at(p *datasets.Point) (sum float64) {
	for i := range d.Terms {
		// The conversion forbids a fused multiply-add, so that every processor puts a point on the same side.
		sum += float64(d.Terms[i].Factor * d.Terms[i].Powers.of(p))
	}
	return sum
}

func (powers *Powers) of(p *datasets.Point) float64 {
	product := 1.0
	for i := 0; i < len(p) && p[i] > 0; i++ {
		value, power := float64(p[i]), powers[i]
		if uint8(power) <= 2 { // the usual powers need no branch, which a router would often guess wrong
			product *= [...]float64{1, value, value * value}[power]
			continue
		}
		for ; power > 0; power-- {
			product *= value
		}
		for ; power < 0; power++ {
			product /= value
		}
	}
	return product
}

func (s *Spot) side(p *datasets.Point) Side {
	for i, value := range p {
		if value < s.Min[i] || value > s.Max[i] {
			return Works
		}
	}
	if *p == s.At {
		return Fails
	}
	return Unknown
}

// Check reports a border that [NewBorder] cannot have made, as one from a damaged file.
func (b *Border) Check(params datasets.Params) error {
	if b == nil {
		return nil
	}
	if !slices.Equal(b.Names, params.Names()) {
		return errors.New("its border is of other parameters")
	}
	badTerm := func(t Term) bool {
		return !(t.Factor > 0) || slices.ContainsFunc(t.Powers[len(b.Names):], func(power int8) bool { return power != 0 })
	}
	bad := func(d Demand) bool {
		return len(d.Terms) == 0 || !(0 < d.Works && d.Works <= d.Fails) || slices.ContainsFunc(d.Terms, badTerm)
	}
	for _, w := range b.Walls {
		if len(w.Demands) == 0 || slices.ContainsFunc(w.Demands, bad) {
			return errors.New("a wall of its border has no formula, or one with impossible numbers")
		}
	}
	return nil
}

// String gives the reason for a verdict, such as "runs out of memory where batch·seq is above 260k".
// It is empty where calls work.
func (v Verdict) String() string {
	switch {
	case v.Side == Works:
		return ""
	case v.cause < len(v.border.Walls):
		return v.border.Walls[v.cause].text(v.border.Names)
	}
	spot := v.border.Spots[v.cause-len(v.border.Walls)]
	return verb(spot.Status) + " at " + units.Point(v.border.Names, spot.At[:])
}

// Demand returns how high a point is by the likeliest demand of the verdict's wall, or 0 if the verdict rests on none.
func (v Verdict) Demand(p datasets.Point) float64 {
	if v.Side == Works || v.cause >= len(v.border.Walls) {
		return 0
	}
	return v.border.Walls[v.cause].Demands[0].at(&p)
}

// Deep reports whether a point is beyond its verdict's wall by more than a rerun would move that wall, or at a spot.
func (v Verdict) Deep(p datasets.Point) bool {
	if v.Side != Fails || v.cause >= len(v.border.Walls) {
		return v.Side == Fails
	}
	return !slices.ContainsFunc(v.border.Walls[v.cause].Demands, func(d Demand) bool {
		return d.at(&p) <= EdgeRatio*EdgeRatio*d.Fails
	})
}

// Lines gives a reason for each wall and for the first few spots.
func (b *Border) Lines() (lines []string) {
	const few = 3
	if b == nil {
		return nil
	}
	for cause := range len(b.Walls) + min(len(b.Spots), few) {
		lines = append(lines, Verdict{Side: Fails, border: b, cause: cause}.String())
	}
	if len(b.Spots) > few {
		lines[len(lines)-1] += fmt.Sprintf(", and at %d more points", len(b.Spots)-few)
	}
	return lines
}

func verb(status datasets.Status) string {
	switch status {
	case datasets.Timeout:
		return "times out"
	case datasets.OutOfMemory:
		return "runs out of memory"
	}
	return "fails"
}

func (w *Wall) text(names []string) string {
	d := w.Demands[0]
	terms := slices.Clone(d.Terms)
	works, fails, beyond, within := d.Works, d.Fails, "above", "up to"
	if len(terms) == 1 && slices.Max(terms[0].Powers[:]) == 0 { // 1/n is high where n is low
		for i := range terms[0].Powers {
			terms[0].Powers[i] *= -1
		}
		works, fails, beyond, within = 1/works, 1/fails, "below", "down to"
	}
	parts := make([]string, len(terms))
	for i, term := range terms {
		parts[i] = term.text(names)
	}
	text := verb(w.Status) + " where " + strings.Join(parts, " + ")
	if d.Fails > EdgeRatio*d.Works {
		text += fmt.Sprintf(" is %s or %s, and works %s %s", units.Limit(fails), beyond, within, units.Limit(works))
	} else {
		text += fmt.Sprintf(" is %s %s", beyond, units.Limit(works))
	}
	if w.Unconfirmed {
		text += ", perhaps by chance"
	}
	return text
}

func (t Term) text(names []string) string {
	product := units.Product(names, list.Map(t.Powers[:], func(power int8) float64 { return float64(power) }))
	switch {
	case t.Factor == 1:
		return product
	case strings.HasPrefix(product, "1/"):
		return units.Amount(t.Factor) + product[1:]
	}
	return units.Amount(t.Factor) + "·" + product
}
