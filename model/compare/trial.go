package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// fewestPairs is what a size needs to be settled.
const fewestPairs = 5

// Trial compares two versions of a function on one target from pairs of runs. A runner asks [Trial.Open] for the
// sizes that are not settled, runs both versions at one of them in a random order, and tells [Trial.Add].
// It may stop at any moment: the confidence of [Trial.Curve] holds however often it has looked.
type Trial struct {
	Function, Target string
	Sizes            []int64 // ascending
	// Params and Points stand in place of Sizes for a function of several parameters.
	Params    datasets.Params
	Points    []datasets.Point
	Threshold float64
	Curves    int // compared in all, for which the confidence allows
	// Resident says that the versions stay up between runs. One start of a program can be faster than the next
	// for as long as it lasts, so all the pairs of a size between two calls of [Trial.Restarted] count as one.
	Resident bool

	pairs   map[datasets.Point][]runPair
	samples [2][]datasets.Sample
	starts  int
	seconds float64 // of all runs
}

// Add records a pair of runs at one size.
func (t *Trial) Add(before, after datasets.Sample) {
	if t.pairs == nil {
		t.pairs = map[datasets.Point][]runPair{}
	}
	if !t.Resident {
		t.starts++
	}
	p := runPair{[2]datasets.Sample{before, after}, t.starts}
	t.pairs[before.Point()] = append(t.pairs[before.Point()], p)
	for side, run := range p.runs {
		t.samples[side] = append(t.samples[side], run)
		t.seconds += run.Seconds
		if run.Detail != nil {
			t.seconds += max(0, run.Detail.WallSeconds-run.Seconds)
		}
	}
}

// Restarted says that both versions were started anew.
func (t *Trial) Restarted() { t.starts++ }

// Inputs returns the points, or each size as one.
func (t *Trial) Inputs() []datasets.Point {
	if t.Params != nil {
		return t.Points
	}
	return list.Map(t.Sizes, func(size int64) datasets.Point { return datasets.Point{size} })
}

// names is nil for one size.
func (t *Trial) names() []string {
	if t.Params == nil {
		return nil
	}
	return t.Params.Names()
}

// Open is [Trial.OpenPoints] for a function with one size.
func (t *Trial) Open() (sizes []int64, regressed bool) {
	points, regressed := t.OpenPoints()
	return list.Map(points, func(p datasets.Point) int64 { return p[0] }), regressed
}

// OpenPoints returns the inputs that need more pairs, and whether a regression is sure already.
// With several parameters that waits for a few pairs at every point, without which its region would be a guess.
func (t *Trial) OpenPoints() (open []datasets.Point, regressed bool) {
	// A few pairs can agree and still have missed a stall or a failure, so cheap ones go on a little.
	const enoughPairs, enoughSeconds = 100, 1
	curve, failures := t.judgeTimes(), t.judgeFailures()
	early := len(t.samples[oldSide]) < enoughPairs && t.seconds < enoughSeconds && !curve.Regressed()
	placed := true
	for _, p := range t.Inputs() {
		unclear := slices.ContainsFunc(curve.Unclear, func(r Range) bool { return r.holds(p) })
		few := len(t.pairs[p]) < fewestPairs
		if slices.Contains(failures.open, p) || (unclear || early || few) && !slices.Contains(failures.broken, p) {
			open, placed = append(open, p), placed && (!few || t.Params == nil)
		}
	}
	return open, curve.Regressed() && placed || failures.sure
}

// Curve says what the pairs show so far.
func (t *Trial) Curve() Curve {
	curve, failures := t.judgeTimes(), t.judgeFailures()
	curve.Changes = append(curve.Changes, failures.changes...)
	slices.SortStableFunc(curve.Changes, func(a, b Change) int { return cmp.Compare(a.Min, b.Min) })
	curve.Pairs = len(t.samples[oldSide])
	lost := list.Where(t.Inputs(), func(p datasets.Point) bool {
		isHere := func(s PairedSize) bool { return *cmp.Or(s.At, &datasets.Point{s.Size}) == p }
		return !slices.ContainsFunc(curve.Paired, isHere) &&
			!slices.ContainsFunc(curve.Changes, func(c Change) bool { return c.Kind == NowFails && c.holds(p) })
	})
	curve.Missing = t.rangesOf(lost)
	if t.Params != nil { // a row for each point would bury those that look slower
		curve.Unclear = list.Map(list.GroupBy(curve.Unclear, func(r Range) bool { return r.Change > t.Threshold }), t.joined)
	}
	a, b := clean.Watch(t.samples[oldSide]), clean.Watch(t.samples[newSide])
	if a.Busy() || b.Busy() {
		curve.Machine = &Machine{OldWaited: a.Waited, NewWaited: b.Waited}
	}
	return curve
}

// joined tells the ranges of single points as one, with their median change and an interval that holds all of theirs.
func (t *Trial) joined(ranges []Range) Range {
	all := ranges[0]
	for _, r := range ranges {
		all.Low, all.High = min(all.Low, r.Low), max(all.High, r.High)
	}
	all.Change = list.Median(list.Map(ranges, func(r Range) float64 { return r.Change }))
	all.Region = Around(t.names(), list.Map(ranges, func(r Range) datasets.Point { return r.Region.Min }), t.Points)
	return all
}

// rangesOf describes some of the inputs: each run of neighbouring sizes, or one region around the points.
func (t *Trial) rangesOf(inputs []datasets.Point) (ranges []Sizes) {
	if t.Params != nil && len(inputs) > 0 {
		return []Sizes{{Region: Around(t.names(), inputs, t.Points)}}
	}
	extends := false
	for _, size := range t.Sizes {
		among := slices.Contains(inputs, datasets.Point{size})
		ranges, extends = extended(ranges, size, among, extends), among
	}
	return ranges
}

// Samples returns the runs of the old and the new version, pair by pair.
func (t *Trial) Samples() (before, after []datasets.Sample) {
	return t.samples[oldSide], t.samples[newSide]
}

func (t *Trial) judgeTimes() Curve {
	curve := Curve{Function: t.Function, Target: t.Target, Params: t.names(), Changes: []Change{}}
	s := series{names: t.names(), test: sequentialTest{together: t.Resident}}
	adds := clean.WaitAdds(t.samples[:]...)
	var lone []Range // a single pair has a ratio, and nothing to judge it by
	for _, p := range t.Inputs() {
		times := timesOf(leastDisturbed(t.pairs[p]), adds)
		if times.count() == 0 {
			continue
		}
		run := t.pairs[p][0].runs[oldSide]
		curve.Paired = append(curve.Paired,
			PairedSize{run.Size, run.At, len(t.pairs[p]), times.mean(oldSide), times.mean(newSide)})
		if r := times.ratio(p); r.freedom > 0 {
			s.ratios = append(s.ratios, r)
		} else {
			lone = append(lone, s.rangeOf([]ratio{r}, r.log, widestReach))
		}
	}
	switch {
	case len(s.ratios) > 0:
		curve.Overall = new(s.describe(0, len(s.ratios)))
		curve.Changes = append(curve.Changes, s.changes(t.Threshold, max(1, t.Curves))...)
	case len(lone) > 0:
		curve.Overall = &lone[len(lone)-1]
	default:
		curve.Skipped = noCommonTimes
	}
	curve.Unclear = append(s.unsettled(curve.Changes, t.Threshold), lone...)
	slices.SortStableFunc(curve.Unclear, func(a, b Range) int { return cmp.Compare(a.Min, b.Min) })
	return curve
}

// leastDisturbed returns the pairs in which neither run waited for a core, if they are enough to go by, and else all.
func leastDisturbed(pairs []runPair) []runPair {
	const fewest = 12
	quiet := list.Where(pairs, func(p runPair) bool {
		return clean.Wait(p.runs[oldSide])+clean.Wait(p.runs[newSide]) == 0
	})
	if len(quiet) >= max(fewest, len(pairs)/2) {
		return quiet
	}
	return pairs
}

// unsettled returns each size that is neither part of a change nor surely without one.
func (s *series) unsettled(changes []Change, threshold float64) []Range {
	var ranges []Range
	for i, r := range s.ratios {
		at := s.describe(i, i+1)
		changed := slices.ContainsFunc(changes, func(c Change) bool {
			return c.holds(r.at) && (c.Kind == Slower || at.High <= threshold) // a speed-up may not hide a slow size
		})
		if !changed && (r.freedom+1 < fewestPairs || !at.within(threshold)) {
			ranges = append(ranges, at)
		}
	}
	return ranges
}

// within reports whether a range surely changed by less than the threshold. A speed-up that is known closely
// to be just below it counts too: telling it from one just above could take for ever, and matters to no one.
func (r Range) within(threshold float64) bool {
	limit, low, high := math.Log1p(threshold), math.Log1p(r.Low), math.Log1p(r.High)
	return high <= limit && (low >= -limit || high-low <= limit && math.Log1p(r.Change) >= -limit)
}

func (r Range) holds(p datasets.Point) bool {
	if r.Region != nil {
		return slices.Contains(r.Region.points, p)
	}
	return r.Min <= p[0] && p[0] <= r.Max
}
