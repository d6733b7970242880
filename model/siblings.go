package model

import (
	"cmp"
	"math"
	"slices"
)

// The targets of one function are siblings. They tend to share the exponent of their growth,
// their alignment, and the humps and steps that come from the function and not the hardware.

// detail is a curve's departure from its trend at its measured sizes.
type detail struct {
	sizes  []int64
	values []float64
}

func (d *detail) at(size int64) float64 {
	i, _ := slices.BinarySearch(d.sizes, size)
	if i == 0 || i == len(d.sizes) {
		return d.values[max(0, i-1)]
	}
	return lerp(d.values[i-1], d.values[i], logRatio(size, d.sizes[i-1])/logRatio(d.sizes[i], d.sizes[i-1]))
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
	densest    []*flexible              // the few with the most sizes
	details    []*detail                // theirs
}

// vote is the log of a chance, softened so that no one target has a veto.
func vote(chance float64) float64 { return math.Log(chance + 0.1) }

// support is a first look's chance of an effect, less what the prior alone might give it.
func support(look *flexible, effect int) float64 {
	const byPrior = 0.07
	return max(0, look.found.chances[look.effectColumn(effect)]-byPrior)
}

func pool(looks []*flexible) *siblings {
	const lenders = 4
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
	s.densest = slices.SortedStableFunc(slices.Values(looks), func(a, b *flexible) int { return cmp.Compare(len(b.sites), len(a.sites)) })
	s.densest = s.densest[:min(len(looks), lenders)]
	for _, look := range s.densest {
		s.details = append(s.details, look.detail())
	}
	return s
}

// advise returns the hypotheses of a first look, weighted by what the other targets found,
// and with their details as further effects. However many they are, the others count as three.
func (s *siblings) advise(own *flexible) hypotheses {
	const powerPull, alignmentPull = 1.4, 2
	h := hypotheses{own.hinges, slices.Clone(own.powers), slices.Clone(own.effects)}
	if len(s.looks) == 1 {
		return h
	}
	share := min(1, 3/float64(len(s.looks)-1))
	for i, votes := range s.powers {
		h.powers[i].weight *= math.Exp(powerPull * share * (votes - vote(own.found.powers[i])))
	}
	for i, e := range h.effects {
		h.effects[i].belief.weight += alignmentPull * share * max(0, s.alignments[e.key()]-support(own, i))
	}
	for i, lender := range s.densest {
		if lender != own && own.lacksSizesOf(lender.series) {
			h.effects = append(h.effects, effect{sibling: s.details[i], belief: belief{0.8, 0.4, 0.3}})
		}
	}
	return h
}

// lacksSizesOf reports whether another series was measured at a size that s was not.
func (s *series) lacksSizesOf(other *series) bool {
	return slices.ContainsFunc(other.sites, func(o site) bool {
		_, found := slices.BinarySearchFunc(s.sites, o.size, func(s site, size int64) int { return cmp.Compare(s.size, size) })
		return !found
	})
}
