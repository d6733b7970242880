package sampling

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/internal/units"
)

// excludes reports whether a size is outside the domain, as a replayed one may be.
func (o *Options) excludes(size int64) bool {
	_, listed := slices.BinarySearch(o.Sizes, size)
	return size < o.Min || size > o.Max || size%o.Step != 0 || len(o.Sizes) > 0 && !listed
}

// scaled returns the multiple of the step nearest to factor × size, within the domain.
func (o *Options) scaled(size int64, factor float64) int64 {
	steps := math.Round(min(float64(size)*factor, float64(o.Max)) / float64(o.Step))
	return min(max(int64(steps)*o.Step, o.Min), o.Max)
}

// near picks a size within a log distance of centre.
//
// Many functions are faster or slower at round sizes, so every other pick, by lot, is the roundest
// size in reach and the others fall anywhere. The pick depends on nothing but its arguments and
// the seed, so targets choose the same sizes and can share their prepared inputs.
func (o *Options) near(centre int64, reach float64) int64 {
	low, high := o.scaled(centre, math.Exp(-reach))/o.Step, o.scaled(centre, math.Exp(reach))/o.Step
	var source rand.PCG
	source.Seed(o.Seed, uint64(centre))
	if low == high || source.Uint64()%2 == 0 {
		return (low + int64(source.Uint64()%uint64(high-low+1))) * o.Step
	}
	return o.roundest(centre, reach)
}

// roundest returns the size within a log distance of centre that the highest power of two divides.
func (o *Options) roundest(centre int64, reach float64) int64 {
	low, high := o.scaled(centre, math.Exp(-reach))/o.Step, o.scaled(centre, math.Exp(reach))/o.Step
	differing := bits.Len64(uint64((low-1)^high)) - 1
	return high >> differing << differing * o.Step
}

// nearest returns the size of the domain that is nearest to a value.
func (o *Options) nearest(value float64) int64 {
	if len(o.Sizes) == 0 {
		return o.scaled(1, value)
	}
	at, _ := slices.BinarySearch(o.Sizes, int64(math.Ceil(value)))
	below, above := o.Sizes[max(at-1, 0)], o.Sizes[min(at, len(o.Sizes)-1)]
	if value*value < float64(below)*float64(above) {
		return below
	}
	return above
}

// between picks a size near the geometric middle of two others, if there is any between them.
func (o *Options) between(a, b int64) (size int64, ok bool) {
	width := units.LogRatio(b, a)
	size = o.near(o.scaled(a, math.Exp(width/2)), width/10)
	return o.inside(size, a, b)
}

// inside moves a size strictly between two others, if there is room. A list has no room.
func (o *Options) inside(size, a, b int64) (int64, bool) {
	first, last := max((a/o.Step+1)*o.Step, o.Min), min((b-1)/o.Step*o.Step, o.Max)
	return min(max(size, first), last), first <= last && len(o.Sizes) == 0
}

// ladder returns the sizes to climb first: the list, or both ends and steps of about four times between them.
func (o *Options) ladder() []int64 {
	if len(o.Sizes) > 0 {
		return o.Sizes
	}
	const fewestSteps, mostSteps = 4, 12
	span := units.LogRatio(o.Max, o.Min)
	steps := min(max(math.Ceil(span/math.Log(4)), fewestSteps), mostSteps)
	rungs := []int64{o.Min}
	for i := 1.0; i < steps; i++ {
		rungs = append(rungs, o.near(o.scaled(o.Min, math.Exp(span*i/steps)), span/steps/10))
	}
	// A range of small numbers may be an exponential's, where a step of four times is from no time to for ever.
	const small, stride = 128, 5
	for steps := o.Max/o.Step - stride; o.Max <= small && steps > max(o.Min/o.Step, 2*stride); steps -= stride {
		rungs = append(rungs, steps*o.Step)
	}
	rungs = append(rungs, o.Max)
	slices.Sort(rungs)
	return slices.Compact(rungs)
}
