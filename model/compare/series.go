package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// AssumedNoise is the run-to-run noise taken for a curve with no repeats and too few sizes to show it.
const AssumedNoise = 0.05

// mostRatios bounds the search, which is quadratic. Beyond it neighbouring sizes are pooled.
const mostRatios = 64

// ratio is the log of new time over old, at one size or pooled over a few.
type ratio struct {
	at               datasets.Point // the size, or the first of the few
	max              int64          // the last of them
	log, variance    float64
	weight           float64 // in a mean
	freedom          float64 // of the variance, if that comes from pairs
	drift            float64 // standard deviation of an error that it shares with the other ratios
	oldRuns, newRuns int     // behind it, at the size itself; 0 where the model stood in
}

// series is a curve's ratios, in order of size. Those of several parameters are in an order that keeps near
// points together.
type series struct {
	names        []string // of several parameters; nil for one size
	ratios       []ratio
	test         test
	freedom      float64 // degrees of freedom behind their variances
	noiseAssumed bool
	fewShared    bool // under half of either side's sizes were measured on the other
}

// bySize returns the ratios at the sizes of both sides. noise stands in for a side that has no repeats.
func (p pair) bySize(noise float64) (s series) {
	s.ratios = oneSided(p.after, p.before, noise)
	shared := 0
	for _, r := range oneSided(p.before, p.after, noise) {
		if r.oldRuns > 0 { // sizes on both sides are already there
			shared++
		} else {
			r.log, r.oldRuns, r.newRuns = -r.log, r.newRuns, 0
			s.ratios = append(s.ratios, r)
		}
	}
	s.fewShared = 2*shared < min(len(p.before.Points), len(p.after.Points))
	slices.SortFunc(s.ratios, func(a, b ratio) int { return a.at.Compare(b.at) })
	for _, point := range slices.Concat(p.before.Points, p.after.Points) {
		s.freedom += float64(point.Runs - 1)
	}
	return s
}

func (p pair) series() series {
	ratios, noise := p.bySize, max(p.before.Noise, p.after.Noise)
	if p.after.Surface != nil {
		ratios = p.byPoint
	}
	s := ratios(noise)
	s.usePairs(p.paired)
	s.allowForScatter(noise > 0 || len(p.paired) > 0)
	s.allowForSpikes()
	for i := range s.ratios {
		r := &s.ratios[i]
		r.weight = 1 / r.variance
		if r.freedom == 0 {
			r.drift = math.Hypot(r.drift, p.driftAt(r.max))
		}
	}
	s.test = fixedTest{s.freedom}
	s.pool()
	return s
}

// usePairs replaces the ratios of the sizes that have pairs. A variance from few is steadied by that of the others.
func (s *series) usePairs(paired map[datasets.Point]ratio) {
	const pooledWeight = 8 // degrees of freedom
	var scatter, freedom float64
	for _, r := range s.ratios {
		p := paired[r.at]
		scatter, freedom = scatter+p.freedom*p.variance*(p.freedom+1), freedom+p.freedom
	}
	for i, r := range s.ratios {
		if p, found := paired[r.at]; found {
			steadied := (p.freedom*p.variance + pooledWeight*scatter/freedom/(p.freedom+1)) / (p.freedom + pooledWeight)
			p.variance = max(p.variance, steadied)
			s.ratios[i] = p
		}
	}
}

// oneSided sets each point of own against other, as if own were the new side.
func oneSided(own, other *model.Model, noise float64) []ratio {
	variance := func(p clean.Point) float64 {
		p.Noise = cmp.Or(p.Noise, noise)
		return p.Variance() / float64(max(p.Runs, 1))
	}
	var ratios []ratio
	for _, p := range own.Points {
		if !speaksFor(other, p.Size) {
			continue
		}
		r := ratio{at: datasets.Point{p.Size}, max: p.Size, newRuns: p.Runs}
		at, shared := find(other.Points, p.Size)
		if shared {
			same := other.Points[at]
			r.log, r.variance, r.oldRuns = math.Log(p.Seconds/same.Seconds), variance(p)+variance(same), max(same.Runs, 1)
		} else {
			below, above := other.Points[at-1], other.Points[at]
			// All of own's points in this gap share the other model's error there. And every
			// run is used twice, once on its own side and once through its model.
			first, _ := find(own.Points, below.Size+1)
			last, _ := find(own.Points, above.Size)
			modelled := variance(below) + variance(above) + 2*square(other.Doubt(p.Size)) +
				square(bend(own, p, below.Size, above.Size))
			r.log, r.variance = math.Log(p.Seconds/other.Predict(p.Size).Seconds), 2*variance(p)+float64(last-first)*modelled
		}
		ratios = append(ratios, r)
	}
	return ratios
}

// bend returns how far a model is, at one of its points, from its own straight line between two sizes.
// The other side, which measured only those two, may have missed as much: a cliff, or a size that aligns badly.
func bend(m *model.Model, p clean.Point, from, to int64) float64 {
	low, high := m.Predict(from), m.Predict(to)
	if low.Reason != "" || high.Reason != "" {
		return 0
	}
	share := units.LogRatio(p.Size, from) / units.LogRatio(to, from)
	return math.Log(p.Seconds/low.Seconds) - share*math.Log(high.Seconds/low.Seconds)
}

func find(points []clean.Point, size int64) (at int, found bool) {
	return slices.BinarySearchFunc(points, size, func(p clean.Point, size int64) int { return cmp.Compare(p.Size, size) })
}

// allowForScatter widens the variances where neighbouring ratios differ more than the repeats explain,
// as when each size's runs were made back to back on a drifting machine. The median ignores real steps.
func (s *series) allowForScatter(hasRepeats bool) {
	const (
		fewestSteps  = 4
		medianSquare = 0.455 // of a standard normal variable
	)
	var excesses []float64
	for i := 1; i < len(s.ratios); i++ {
		a, b := s.ratios[i-1], s.ratios[i]
		excesses = append(excesses, (square(b.log-a.log)/medianSquare-a.variance-b.variance)/2)
	}
	extra := square(clockGrain)
	switch {
	case len(excesses) >= fewestSteps:
		slices.Sort(excesses)
		at := (len(excesses) - 1) / 2
		if hasRepeats && len(excesses) < 2*fewestSteps {
			at-- // among so few, the two edges of a real change would move the median
		}
		extra = max(extra, excesses[at])
		s.freedom += float64(len(excesses)) / 2
	case !hasRepeats:
		extra, s.noiseAssumed, s.freedom = 2*square(AssumedNoise), true, math.Inf(1)
	}
	for i := range s.ratios {
		s.ratios[i].variance += extra
	}
}

// allowForSpikes distrusts a ratio that stands out from both neighbours because of a single run.
func (s *series) allowForSpikes() {
	const usualSpike = 0.4 // in log time; a far larger step is believed
	if len(s.ratios) < 2 {
		return
	}
	for i := range s.ratios {
		r := &s.ratios[i]
		above, below := usualSpike, usualSpike
		for _, j := range []int{i - 1, i + 1} {
			if j >= 0 && j < len(s.ratios) {
				above, below = min(above, r.log-s.ratios[j].log), min(below, s.ratios[j].log-r.log)
			}
		}
		if above > 0 && r.newRuns < 2 || below > 0 && r.oldRuns < 2 {
			r.variance += square(max(above, below) / 2)
		}
	}
}

func (s *series) pool() {
	if len(s.ratios) <= mostRatios || s.names != nil {
		return
	}
	pooled := make([]ratio, mostRatios)
	for i := range pooled {
		from, to := i*len(s.ratios)/mostRatios, (i+1)*len(s.ratios)/mostRatios
		m := s.mean(from, to)
		pooled[i] = ratio{at: s.ratios[from].at, max: s.ratios[to-1].max, log: m.log(), variance: 1 / m.weight,
			weight: m.weight, drift: m.drift / m.weight}
	}
	s.ratios = pooled
}

func square(x float64) float64 { return x * x }
