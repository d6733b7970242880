package model

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/perfkit/perfkit/internal/units"
)

// The targets of one function are siblings. They tend to share the exponent of their growth,
// their alignment, and the humps and steps that come from the function and not the hardware.

// detail is a curve's departure from its trend at its measured sizes.
type detail struct {
	sizes  []int64
	values []float64
}

// at interpolates the detail, which stays level beyond its sizes. A nil detail is 0 everywhere.
func (d *detail) at(size int64) float64 {
	if d == nil {
		return 0
	}
	i, _ := slices.BinarySearch(d.sizes, size)
	if i == 0 || i == len(d.sizes) {
		return d.values[max(0, i-1)]
	}
	return lerp(d.values[i-1], d.values[i], units.LogRatio(size, d.sizes[i-1])/units.LogRatio(d.sizes[i], d.sizes[i-1]))
}

// sizesBetween returns a bounded number of the detail's sizes that lie between two others.
func (d *detail) sizesBetween(from, to int64) (sizes []float64) {
	const most = 24
	if d == nil {
		return nil
	}
	first, _ := slices.BinarySearch(d.sizes, from+1)
	end, _ := slices.BinarySearch(d.sizes, to)
	for i := first; i < end; i += 1 + (end-first)/most {
		sizes = append(sizes, float64(d.sizes[i]))
	}
	return sizes
}

type alignmentKey struct {
	kind    AlignmentKind
	unit    int64
	variant int
}

func (e effect) key() alignmentKey { return alignmentKey{e.Kind, e.Unit, e.variant} }

// siblings is what a first look at each target of a function found.
type siblings struct {
	looks      []*flexible
	powers     [commonPowers]float64    // sums of log votes
	alignments map[alignmentKey]float64 // sums of chances
	lenders    []lender                 // the two with the most sizes
}

type lender struct {
	*series
	detail func() *detail
}

// vote is the log of a chance, softened so that no one target has a veto.
func vote(chance float64) float64 { return math.Log(chance + 0.1) }

// support is a first look's chance of an effect, less what the prior alone might give it.
func support(look *flexible, effect int) float64 {
	const byPrior = 0.07
	return max(0, look.found.chances[look.effectColumn(effect)]-byPrior)
}

func pool(looks []*flexible) *siblings {
	const lenders = 2
	s := &siblings{looks: looks, alignments: map[alignmentKey]float64{}}
	if len(looks) == 1 {
		return s
	}
	for _, look := range looks {
		for i := range s.powers {
			s.powers[i] += vote(look.found.powers[i])
		}
		for i, e := range look.effects {
			s.alignments[e.key()] += support(look, i)
		}
	}
	densest := slices.SortedStableFunc(slices.Values(looks), func(a, b *flexible) int { return cmp.Compare(len(b.sites), len(a.sites)) })
	for _, look := range densest[:min(len(looks), lenders)] {
		s.lenders = append(s.lenders, lender{look.series, sync.OnceValue(look.detail)})
	}
	return s
}

// advise returns the hypotheses of a first look, weighted by what the other targets found.
// However many they are, the others count as three.
func (s *siblings) advise(own *flexible) hypotheses {
	const powerPull, alignmentPull = 1.4, 2
	if len(s.looks) == 1 {
		return own.hypotheses
	}
	h := hypotheses{own.hinges, slices.Clone(own.powers), slices.Clone(own.effects)}
	share := min(1, 3/float64(len(s.looks)-1))
	for i, votes := range s.powers {
		h.powers[i].weight *= math.Exp(powerPull * share * (votes - vote(own.found.powers[i])))
	}
	for i, e := range h.effects {
		h.effects[i].belief.weight += alignmentPull * share * max(0, s.alignments[e.key()]-support(own, i))
	}
	return h
}

// lend returns a first look on top of the densest other target's detail, if that explains own's points
// better, and otherwise own. A target that has fewer sizes, or the same ones, has little to add.
func (s *siblings) lend(own *flexible) *flexible {
	const margin, fewestSizes = 1, 4 // the margin is in log likelihood
	at := slices.IndexFunc(s.lenders, func(l lender) bool { return l.series != own.series })
	if at < 0 || len(own.sites) < fewestSizes || len(s.lenders[at].sites) < len(own.sites) || !own.lacksSizesOf(s.lenders[at].series) {
		return own
	}
	borrowing := newSeries(own.points, own.setup, known{borrowed: s.lenders[at].detail(), rate: own.rate})
	if look := own.resurvey(borrowing, borrowing.coarseTextures()); look.found.evidence > own.found.evidence+margin {
		return look
	}
	return own
}

// lacksSizesOf reports whether another series was measured at a size that s was not.
func (s *series) lacksSizesOf(other *series) bool {
	return slices.ContainsFunc(other.sites, func(o site) bool {
		_, found := slices.BinarySearchFunc(s.sites, o.size, func(s site, size int64) int { return cmp.Compare(s.size, size) })
		return !found
	})
}
