package compare

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// Region is a part of the space of a function with several parameters. Its edges are at measured points,
// and what it says may reach up to the next ones.
type Region struct {
	Where  string  `json:"where"`            // for people, such as "seq ≥ 512, batch·seq ≥ 40k"
	Bounds []Bound `json:"bounds,omitempty"` // all of them hold in it
	// Box holds its points. Those in an earlier region of the same curve are not among them.
	datasets.Box
	Points int `json:"points,omitempty"`

	points []datasets.Point
}

// Bound is a range of one parameter, or of the product of several.
type Bound struct {
	Of  []string `json:"of"`
	Min float64  `json:"min,omitempty"` // 0 for none
	Max float64  `json:"max,omitempty"`

	view view
}

// view is a set of parameters, as bits, whose product puts points in an order.
type view uint8

func (v view) at(p datasets.Point) float64 {
	product := 1.0
	for i, value := range p {
		if v>>i&1 == 1 {
			product *= float64(value)
		}
	}
	return product
}

// boundOf returns the range of a view over some points. It is open at an end that under 1% of all the points pass.
func boundOf(names []string, v view, points, all []datasets.Point) Bound {
	inside, whole := list.Map(points, v.at), list.Map(all, v.at)
	b := Bound{Min: slices.Min(inside), Max: slices.Max(inside), view: v}
	for i, name := range names {
		if v>>i&1 == 1 {
			b.Of = append(b.Of, name)
		}
	}
	if b.Min == b.Max && slices.Min(whole) < slices.Max(whole) {
		return b
	}
	slices.Sort(whole)
	rim := (len(whole) - 1) / 100
	if b.Min <= whole[rim] {
		b.Min = 0
	}
	if b.Max >= whole[len(whole)-1-rim] {
		b.Max = 0
	}
	return b
}

func (b Bound) String() string {
	of, value := strings.Join(b.Of, "·"), units.Amount
	if len(b.Of) == 1 {
		value = func(x float64) string { return units.Size(int64(x)) }
	}
	switch {
	case b.Min == b.Max:
		return of + "=" + value(b.Min)
	case b.Max == 0:
		return of + " ≥ " + value(b.Min)
	case b.Min == 0:
		return of + " ≤ " + value(b.Max)
	}
	return of + " " + value(b.Min) + ".." + value(b.Max)
}

const everywhere = "all"

// Everywhere returns the region that is a whole box.
func Everywhere(box datasets.Box) *Region { return &Region{Where: everywhere, Box: box} }

// Around returns a short description that holds some of all the points, and few of the others.
func Around(names []string, points, all []datasets.Point) *Region {
	var views []view
	for left := all; len(left) > len(points) && len(points) > 1 && len(views) < mostBounds; {
		// A product must cut off more than a single parameter does, since it is harder to read.
		const plainer = 0.8
		var best view
		var kept []datasets.Point
		var most float64
		for v := view(1); v < 1<<len(names); v++ {
			b := boundOf(names, v, points, all)
			inside := list.Where(left, func(p datasets.Point) bool { return b.holds(p, 1) })
			if cut := float64(len(left)-len(inside)) * math.Pow(plainer, float64(len(b.Of))); cut > most {
				best, kept, most = v, inside, cut
			}
		}
		const worthSaying = 10 // it must cut off a tenth of what is left
		if best == 0 || worthSaying*(len(left)-len(kept)) < len(left) {
			break
		}
		views, left = append(views, best), kept
	}
	return regionOf(names, views, points, all)
}

func regionOf(names []string, views []view, points, all []datasets.Point) *Region {
	r := &Region{Points: len(points), points: points}
	for _, p := range points {
		r.Box = r.With(p)
	}
	if len(points) == 1 {
		r.Where = units.Point(names, points[0][:])
		for i := range names {
			value := float64(points[0][i])
			r.Bounds = append(r.Bounds, Bound{names[i : i+1], value, value, 1 << i})
		}
		return r
	}
	slices.Sort(views)
	for _, v := range slices.Compact(views) {
		if b := boundOf(names, v, points, all); b.Min > 0 || b.Max > 0 {
			r.Bounds = append(r.Bounds, b)
		}
	}
	r.Where = strings.Join(list.Map(r.Bounds, Bound.String), ", ")
	if r.Where == "" && len(points) < len(all) {
		r.Where = "scattered points"
	}
	r.Where = cmp.Or(r.Where, everywhere)
	return r
}

func (b Bound) holds(p datasets.Point, reach float64) bool {
	value := b.view.at(p)
	return value*reach >= b.Min && (b.Max == 0 || value <= b.Max*reach)
}

// Near reports whether a point is within a factor of each bound of a region that a comparison made.
func (r *Region) Near(p datasets.Point, factor float64) bool {
	return !slices.ContainsFunc(r.Bounds, func(b Bound) bool { return !b.holds(p, factor) })
}

func pointsOf(ratios []ratio) []datasets.Point {
	return list.Map(ratios, func(r ratio) datasets.Point { return r.at })
}
