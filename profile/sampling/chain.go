package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/units"
)

// meanAbsolute is the mean absolute value of a standard normal variable.
const meanAbsolute = 0.8

const (
	leastRate  = 0.01 // no curve is taken to be smoother: 1% off a straight line within a factor of e in size
	localShare = 0.7  // of a gap's roughness comes from its own ends, the rest from the whole curve
)

// chain is what is unknown about a curve, in a form that can price a run before it is made.
//
// Between sizes, log time strays from a straight line in log size as a random walk does. How fast
// it strays in a gap is read from how far the sizes at its ends lie off their neighbours' line.
type chain []link

// link is a measured size and the gap above it.
type link struct {
	variance  float64 // of the size's mean, from noise
	width     float64 // of the gap, in log size; 0 after the last size
	roughness float64 // variance of the walk for a unit of width
	unseen    float64 // the share of the gap's sizes that are not its end
	offset    float64 // of log time from the neighbours' line
}

func newChain(points []*point, step int64) chain {
	links := make(chain, len(points))
	for i, p := range points {
		links[i].variance = p.variance / float64(p.kept)
		if i+1 < len(points) {
			links[i].width = units.LogRatio(points[i+1].size, p.size)
			links[i].unseen = max(0, 1-float64(step)/float64(points[i+1].size-p.size))
		}
	}
	rates := make([]float64, len(points)) // square roots of roughness
	for i := 1; i+1 < len(points); i++ {
		left, right := links[i-1].width, links[i].width
		share := left / (left + right)
		rise := math.Log(points[i+1].seconds / points[i-1].seconds)
		links[i].offset = math.Log(points[i].seconds/points[i-1].seconds) - share*rise
		noise := links[i].variance + square(1-share)*links[i-1].variance + square(share)*links[i+1].variance
		rates[i] = math.Sqrt(max(0, square(links[i].offset)-2*noise) / (share * right))
	}
	if len(points) > 2 {
		rates[0], rates[len(rates)-1] = rates[1], rates[len(rates)-2]
	}
	var usual float64 // weighted by width, so that a cliff does not make the whole curve rough
	for i := range len(points) - 1 {
		usual += (rates[i] + rates[i+1]) / 2 * links[i].width / units.LogRatio(points[len(points)-1].size, points[0].size)
	}
	for i := range len(points) - 1 {
		links[i].roughness = square(leastRate) + localShare*square((rates[i]+rates[i+1])/2) + (1-localShare)*square(usual)
	}
	return links
}

// meanError returns the mean relative error to expect over the range. Each size borrows
// precision from its neighbours, by the variance recursion of a Kalman smoother.
func (links chain) meanError() float64 {
	below := make([]float64, len(links)) // precision that a size and the smaller ones give it
	var lent float64
	for i, l := range links {
		below[i] = lent + 1/l.variance
		lent = 1 / (1/below[i] + l.roughness*l.width)
	}
	var sum, span float64
	above := 1 / links[len(links)-1].variance
	for i, l := range slices.Backward(links[:len(links)-1]) {
		walk := l.roughness * l.width
		ends := 1 / (1/(1/below[i]+walk/2) + 1/(1/above+walk/2)) // the variance at the gap's middle
		// Averaged over the gap: the ends' noise, then the walk between them.
		sum, span = sum+l.width*math.Sqrt(max(ends-walk/4, 0)*4/3+walk/6*l.unseen), span+l.width
		above = 1/(1/above+walk) + 1/l.variance
	}
	if span == 0 {
		return meanAbsolute * math.Sqrt(links[0].variance)
	}
	return meanAbsolute * sum / span
}

// outgrowsNoise reports whether the gap above size i can hide more than the noise at its ends does.
// Until then repeats are the better buy: they need no new input, and they show a slow mode for what it is.
func (links chain) outgrowsNoise(i int, accuracy float64) bool {
	noise := (links[i].variance + links[i+1].variance) / 2
	return noise < max(square(1.5*accuracy), links[i].roughness*links[i].width/4)
}

// repeated returns the chain after one more run of size i, whose runs have the given variance.
func (links chain) repeated(i int, variance float64) chain {
	after := slices.Clone(links)
	after[i].variance = 1 / (1/after[i].variance + 1/variance)
	return after
}

// split returns the chain after a run in the middle of the gap above size i.
func (links chain) split(i int, variance float64) chain {
	half := links[i]
	half.width, half.unseen = half.width/2, max(0, 2*half.unseen-1)
	middle := half
	middle.variance = variance
	return slices.Concat(links[:i], chain{half, middle}, links[i+1:])
}
