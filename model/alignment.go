package model

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
)

// Alignment is a way in which time depends on how a size divides by a unit.
// It multiplies the time in a model's table by e^(Strength × shape).
type Alignment struct {
	Kind     AlignmentKind `json:"kind"`
	Unit     int64         `json:"unit"`
	Strength float64       `json:"strength"`

	// With a Width, a remainder's shape is a bell curve in the log of the size, and not 1 throughout.
	Centre float64 `json:"centre,omitempty"`
	Width  float64 `json:"width,omitempty"`
}

// AlignmentKind names the shape of an [Alignment].
type AlignmentKind string

// The kinds. The shape of both is 0 at every multiple of the unit.
const (
	// Remainder: other sizes take another path, usually a slower one.
	Remainder AlignmentKind = "remainder"
	// Tile: work is rounded up to whole units. The shape is the log of the rounded size over the size.
	Tile AlignmentKind = "tile"
)

func (a *Alignment) shape(size int64) float64 {
	if rest := size % a.Unit; rest > 0 {
		return a.shapeWith(size, a.Unit-rest)
	}
	return 0
}

// shapeWith returns the shape at a size that is short of a multiple by the given amount.
func (a *Alignment) shapeWith(size, short int64) float64 {
	switch {
	case a.Kind == Tile && size <= a.Unit: // within the first tile the table itself is flat
		return 0
	case a.Kind == Tile:
		return units.LogRatio(size+short, size)
	case a.Width > 0:
		return math.Exp(-square((math.Log(float64(size))-a.Centre)/a.Width) / 2)
	}
	return 1
}

// exactTiles is how many tiles [Model.Envelope] follows one by one. Past them, padding adds under 3%.
const exactTiles = 32

func (a *Alignment) isExact(size int64) bool { return a.Kind == Tile && size <= exactTiles*a.Unit }

// worst returns a bound on Strength × shape for the multiples of step around a size. It is smooth between knots.
func (a *Alignment) worst(size, step int64) float64 {
	if a.isExact(size) {
		return a.Strength * a.shape(size)
	}
	common := units.GCD(a.Unit, max(step, 1)) // the least remainder that a multiple of step can have
	if common == a.Unit {
		return 0
	}
	return max(0, a.Strength*a.shapeWith(size, a.Unit-common))
}

func (a *Alignment) isValid() bool {
	const strongest = 100
	return (a.Kind == Remainder || a.Kind == Tile) && a.Unit > 1 && isSize(a.Unit) && math.Abs(a.Strength) <= strongest
}

// effect is an alignment that a curve may have, with its strength still open.
type effect struct {
	Alignment
	variant int // tells apart the alignments of one kind and unit
	prior   prior
}

// possibleEffects returns the alignments that the measured sizes can show: to powers of two,
// and with many sizes also to three times those.
func (s *series) possibleEffects() []effect {
	const fewestSizes, manySizes = 6, 24
	switch {
	case len(s.sites) < fewestSizes:
		return nil
	case len(s.sites) < manySizes:
		return s.effectsFrom(2)
	}
	return append(s.effectsFrom(2), s.effectsFrom(3)...)
}

// effectsFrom returns the possible effects of a unit and of its doublings.
func (s *series) effectsFrom(unit int64) []effect {
	const leastPadding = 0.05
	var effects []effect
	first, last := math.Log(float64(s.sites[0].size)), s.sites[len(s.sites)-1]
	previous := len(s.sites)
	for ; unit < last.size; unit *= 2 {
		multiples, others, padding, mostPadded := 0, 0, 0.0, 0
		for i, site := range s.sites {
			if rest := site.size % unit; rest == 0 {
				multiples++
			} else if site.size > unit {
				others++
				if own := float64(unit-rest) / float64(site.size); own > padding {
					padding, mostPadded = own, i
				}
			}
		}
		if multiples > 0 && others > 0 && multiples < previous {
			penalty := prior{tuning.Penalty * s.scale, s.scale, tuning.RemainderOdds}
			effects = append(effects, effect{Alignment: Alignment{Kind: Remainder, Unit: unit}, prior: penalty})
			for i, place := range []float64{0.9, 0.45} {
				bell := Alignment{Kind: Remainder, Unit: unit, Centre: rounded(first+place*last.x, 4),
					Width: rounded(tuning.BellWidth*last.x, 3)}
				effects = append(effects, effect{Alignment: bell, variant: 1 + i, prior: penalty})
			}
		}
		if padding > max(s.scale, leastPadding) && !s.fallsAfter(mostPadded) {
			padded := prior{tuning.Padding, tuning.Padding / 2, tuning.TileOdds}
			effects = append(effects, effect{Alignment: Alignment{Kind: Tile, Unit: unit}, prior: padded})
		}
		previous = multiples
	}
	return effects
}

// fallsAfter reports whether time is plainly lower at twice the size of point i. Tiles never do
// that, but their padding shrinks as sizes grow, and so would pass for a curve that falls.
func (s *series) fallsAfter(i int) bool {
	const plainly = 0.05
	twice := slices.IndexFunc(s.sites, func(at site) bool { return at.size >= 2*s.sites[i].size })
	return twice >= 0 && s.y[i]-s.y[twice] > plainly+2*s.pointNoise()
}
