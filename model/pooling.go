package model

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
)

// The targets of one function are siblings. They tend to share the exponent of their growth,
// their alignment, the sizes at which they are ragged, and the humps and steps that come from
// the function and not the hardware.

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

// siblings is what a first fit of each target of a function found.
type siblings struct {
	fits       []*flexible
	powers     [commonPowers]float64    // sums of log votes
	alignments map[alignmentKey]float64 // sums of probabilities
	ragged     map[*flexible]*detail    // the log of each one's roughness against its own average
	allRagged  *detail                  // their sum
	donors     []donor                  // the two with the most sizes
}

type donor struct {
	*series
	detail func() *detail
}

// logVote is the log of a chance, softened so that no one target has a veto.
func logVote(chance float64) float64 { return math.Log(chance + 0.1) }

// support is a first fit's chance of an effect, less what the prior alone might give it.
func support(fit *flexible, effect int) float64 {
	const byPrior = 0.07
	return max(0, fit.posterior.probabilities[fit.effectColumn(effect)]-byPrior)
}

func pool(fits []*flexible) *siblings {
	const donors = 2
	s := &siblings{fits: fits, alignments: map[alignmentKey]float64{}}
	if len(fits) == 1 {
		return s
	}
	for _, fit := range fits {
		for i := range s.powers {
			s.powers[i] += logVote(fit.posterior.powers[i])
		}
		for i, e := range fit.effects {
			s.alignments[e.key()] += support(fit, i)
		}
	}
	s.poolRoughness()
	densest := slices.SortedStableFunc(slices.Values(fits), func(a, b *flexible) int {
		return cmp.Compare(len(b.sites), len(a.sites))
	})
	for _, fit := range densest[:min(len(fits), donors)] {
		s.donors = append(s.donors, donor{fit.series, sync.OnceValue(fit.detail)})
	}
	return s
}

// poolRoughness takes all the targets' roughness to the same sizes, so that the work is linear in their number.
func (s *siblings) poolRoughness() {
	const count = 64
	var sizes []int64
	for _, fit := range s.fits {
		sizes = append(sizes, fit.alongSizes(nil).sizes...)
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	s.allRagged, s.ragged = &detail{}, map[*flexible]*detail{}
	for chunk := range slices.Chunk(sizes, 1+len(sizes)/count) {
		s.allRagged.sizes, s.allRagged.values = append(s.allRagged.sizes, chunk[0]), append(s.allRagged.values, 0)
	}
	for _, fit := range s.fits {
		logs := list.Map(fit.adapted().sites, func(at site) float64 { return math.Log(at.rough) / 2 })
		floats.AddConst(-stat.Mean(logs, nil), logs)
		s.ragged[fit] = &detail{s.allRagged.sizes, list.Map(s.allRagged.sizes, fit.alongSizes(logs).at)}
		floats.Add(s.allRagged.values, s.ragged[fit].values)
	}
}

// teach returns a first fit with all that the other targets add to it, and its hypotheses with their votes.
func (s *siblings) teach(own *flexible) (*flexible, hypotheses) {
	if len(s.fits) == 1 {
		return own, own.hypotheses
	}
	others := slices.Clone(s.allRagged.values)
	floats.Sub(others, s.ragged[own].values)
	floats.Scale(tuning.Siblings/float64(len(s.fits)), others)
	fit := *s.poolShape(own)
	k := fit.known
	k.ragged = &detail{s.allRagged.sizes, others}
	fit.series = newSeries(fit.points, fit.setup, k)
	return &fit, s.poolPriors(own)
}

// poolPriors returns the hypotheses of a first fit, weighted by what the other targets found.
// However many they are, the others count as three.
func (s *siblings) poolPriors(own *flexible) hypotheses {
	h := hypotheses{own.hinges, slices.Clone(own.powers), slices.Clone(own.effects)}
	share := min(1, 3/float64(len(s.fits)-1))
	for i, votes := range s.powers {
		h.powers[i].weight *= math.Exp(tuning.PowerVotes * share * (votes - logVote(own.posterior.powers[i])))
	}
	for i, e := range h.effects {
		h.effects[i].prior.weight += tuning.AlignmentVotes * share * max(0, s.alignments[e.key()]-support(own, i))
	}
	return h
}

// poolShape returns a first fit on top of the densest other target's detail, if that explains own's points
// better, and otherwise own. A target that has fewer sizes, or the same ones, has little to add.
func (s *siblings) poolShape(own *flexible) *flexible {
	const margin, fewestSizes = 1, 4 // the margin is in log likelihood
	at := slices.IndexFunc(s.donors, func(l donor) bool { return l.series != own.series })
	if at < 0 || len(own.sites) < fewestSizes || len(s.donors[at].sites) < len(own.sites) ||
		!own.lacksSizesOf(s.donors[at].series) {
		return own
	}
	borrowing := newSeries(own.points, own.setup, known{borrowed: s.donors[at].detail(), rate: own.rate})
	if fit := own.reinfer(borrowing, borrowing.coarseKernels()); fit.posterior.evidence > own.posterior.evidence+margin {
		return fit
	}
	return own
}

// lacksSizesOf reports whether another series was measured at a size that s was not.
func (s *series) lacksSizesOf(other *series) bool {
	return slices.ContainsFunc(other.sites, func(o site) bool {
		_, found := slices.BinarySearchFunc(s.sites, o.size, func(s site, size int64) int {
			return cmp.Compare(s.size, size)
		})
		return !found
	})
}
