package clean

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// Surface is a cleaned curve of several parameters.
//
// Noise, slow runs and failures by chance go with how long a call takes more than with any one parameter. So the
// points are put in order of their time, and cleaned as if that rank were a size: every size in the Result is a rank.
type Surface struct {
	Result
	At     []datasets.Point // of each of Points
	Border *Border          // in place of Limits
}

// NewSurface cleans the samples of a function of several parameters, which it leaves unchanged.
func NewSurface(samples []datasets.Sample, params datasets.Params) Surface {
	s := Surface{Border: NewBorder(samples, params)}
	ranked := s.rank(samples)
	index := &sizeIndex{bits: exactBits}
	index.count(ranked, math.MaxInt)
	groups := index.collect(ranked)
	s.Failures, s.Disturbance = failureRates(groups), Watch(ranked)
	s.clean(groups, ranked, false)
	for i, d := range s.Dropped {
		s.Dropped[i].Size, s.Dropped[i].At = 0, &s.At[d.Size-1]
	}
	s.Disturbance.UnsettledPoints, s.Disturbance.Unsettled = len(s.Disturbance.Unsettled), nil
	return s
}

// rank fills in At, and returns the samples with ranks for sizes. It leaves out the failures that the border explains.
// Any other at a point that gave no time counts for the nearest that did.
func (s *Surface) rank(samples []datasets.Sample) []datasets.Sample {
	type timed struct {
		at           datasets.Point
		warm, warmup []float64
		usual        float64
	}
	var points []timed
	ranks := map[datasets.Point]int{}
	for i := range samples {
		sample := &samples[i]
		if sample.Status.Failed() || !hasTime(sample) {
			continue
		}
		place, known := ranks[sample.Point()]
		if !known {
			place, ranks[sample.Point()], points = len(points), len(points), append(points, timed{at: sample.Point()})
		}
		if p := &points[place]; sample.Status == datasets.OK {
			p.warm = append(p.warm, sample.Seconds)
		} else {
			p.warmup = append(p.warmup, sample.Seconds)
		}
	}
	for i, p := range points {
		if p.warm == nil {
			points[i].usual = slices.Min(p.warmup)
		} else {
			points[i].usual = list.Median(p.warm)
		}
	}
	slices.SortFunc(points, func(a, b timed) int { return cmp.Or(cmp.Compare(a.usual, b.usual), a.at.Compare(b.at)) })
	for i, p := range points {
		s.At, ranks[p.at] = append(s.At, p.at), i+1
	}
	ranked := make([]datasets.Sample, 0, len(samples))
	for _, sample := range samples {
		at := sample.Point()
		if ranks[at] == 0 && (len(points) == 0 || !sample.Status.Failed() || s.Border.Explains(at)) {
			continue
		}
		if ranks[at] == 0 {
			ranks[at] = s.nearest(at) + 1
		}
		sample.Size, sample.At = int64(ranks[at]), nil
		ranked = append(ranked, sample)
	}
	return ranked
}

// nearest returns the index in At of a point that is near to p in every parameter's ratio.
func (s *Surface) nearest(p datasets.Point) (best int) {
	const enough = 512
	shortest := math.Inf(1)
	for i := 0; i < len(s.At); i += 1 + len(s.At)/enough {
		distance := 1.0
		for axis, value := range p.Values() {
			distance *= float64(max(value, s.At[i][axis])) / float64(min(value, s.At[i][axis]))
		}
		if distance < shortest {
			best, shortest = i, distance
		}
	}
	return best
}
