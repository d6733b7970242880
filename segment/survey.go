package segment

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/tuning"
)

// survey is every target's bounds at points all over a space of several parameters, which is too large to search.
type survey struct {
	promise
	targets   []*PricedTarget
	params    datasets.Params
	box       datasets.Box
	objective float64
	probes    []probe
	seen      map[datasets.Point]int // the index of each
}

// probe is one point of a survey.
type probe struct {
	at     datasets.Point
	share  float64  // of inputs spread evenly on a log scale; 0 for a point that was sought out
	bounds []bounds // by target
}

// evenProbes is how many points fill the space.
const evenProbes = 4096

func newSurvey(f *Function) *survey {
	s := &survey{promise: f.promise(), targets: f.Targets, params: f.Params, box: f.Box(), seen: map[datasets.Point]int{}}
	for i := range evenProbes {
		s.add(s.listed(s.box.Along(datasets.Spread(i))), 1.0/evenProbes)
	}
	s.addFaces()
	for i := range evenProbes / 2 { // a log scale gives the largest inputs, which cost the most, few points
		p := s.box.Min
		for axis, share := range datasets.Spread(i) {
			p[axis] += int64(share * float64(s.box.Max[axis]-p[axis]))
		}
		s.add(s.listed(p), 0)
	}
	for _, t := range s.targets { // a measured point can be slower than all around it
		sites := t.Model.Surface.Sites
		for i := 0; i < len(sites); i += 1 + len(sites)*len(s.targets)/evenProbes {
			s.add(sites[i].At, 0)
		}
	}
	s.evaluate(0)
	return s
}

// listed moves each parameter that was asked for at some values only to the nearest of them.
func (s *survey) listed(p datasets.Point) datasets.Point {
	for i, param := range s.params {
		away := func(value int64) float64 { return math.Abs(math.Log(float64(value) / float64(p[i]))) }
		if param.Values != nil {
			p[i] = slices.MinFunc(param.Values, func(a, b int64) int { return cmp.Compare(away(a), away(b)) })
		}
	}
	return p
}

// addFaces adds what filling the space misses, and users ask about: the box's corners, edges and faces, and values
// between the listed ones. A small box gets every point.
func (s *survey) addFaces() {
	volume := 1.0
	for i := range s.params {
		volume *= float64(s.box.Max[i] - s.box.Min[i] + 1)
	}
	for index := int64(0); volume <= 2*evenProbes && index < int64(volume); index++ {
		p, rest := s.box.Min, index
		for i := range s.params {
			width := s.box.Max[i] - s.box.Min[i] + 1
			p[i], rest = p[i]+rest%width, rest/width
		}
		s.add(p, 0)
	}
	corners := s.box.Corners()
	for _, p := range corners {
		s.add(p, 0)
	}
	for index := range evenProbes / 2 {
		shares := datasets.Spread(evenProbes + len(corners) + index)
		for i, share := range shares {
			shares[i] = 2*share - 0.5 // half of them are past an end, and so at it
		}
		s.add(s.box.Along(shares), 0)
	}
}

func (s *survey) add(p datasets.Point, share float64) {
	p = roundUpEach(p, s.params)
	if at, known := s.seen[p]; known {
		s.probes[at].share += share
	} else if s.box.Holds(p) {
		s.seen[p], s.probes = len(s.probes), append(s.probes, probe{at: p, share: share})
	}
}

// evaluate gives the probes from an index on their bounds.
func (s *survey) evaluate(from int) {
	parallel.For(len(s.probes)-from, func(i int) {
		p := &s.probes[from+i]
		p.bounds = list.Map(s.targets, func(t *PricedTarget) bounds { return s.bounds(t, p.at) })
	})
}

// best returns the best target that qualifies at a probe, among those given by their indexes, or -1.
func (s *survey) best(p *probe, among []int, rank ranking) int {
	best := -1
	for _, t := range among {
		if !(p.bounds[t].High <= s.objective) {
			continue
		}
		if own, rival := rank(p.bounds[t]), rank(p.bounds[max(0, best)]); best < 0 || slices.Compare(own[:], rival[:]) < 0 {
			best = t
		}
	}
	return best
}

// why returns the shortfall that speaks for all targets at a probe where none qualifies.
func (s *survey) why(p *probe) (why shortfall) {
	for _, b := range p.bounds {
		why = max(why, b.shortfall(s.objective))
	}
	return why
}

func (s *survey) everyTarget() []int {
	all := make([]int, len(s.targets))
	for t := range all {
		all[t] = t
	}
	return all
}

// extra is how much more, relatively, one target takes at a probe than another: money, or time if both are free.
func (p *probe) extra(t, best int) float64 {
	if ours, theirs := p.bounds[t], p.bounds[best]; ours.USD > 0 {
		return ours.USD/theirs.USD - 1
	}
	return p.bounds[t].held/p.bounds[best].held - 1
}

// needed returns the targets that the plan uses. Each adds instances to keep, so the least used go first as long as
// the others qualify wherever they did, at a cost that the models cannot tell from theirs.
func (s *survey) needed() []int {
	const negligible = 1e-3 // of the whole cost
	kept, owned := s.everyTarget(), make([][]*probe, len(s.targets))
	shares := make([]float64, len(s.targets))
	for i := range s.probes {
		p := &s.probes[i]
		if t := s.best(p, kept, byCost); t >= 0 {
			owned[t], shares[t] = append(owned[t], p), shares[t]+p.share
		}
	}
	cheapest := s.everyTarget()
	for _, t := range slices.SortedStableFunc(slices.Values(cheapest), func(a, b int) int {
		return cmp.Compare(shares[a], shares[b])
	}) {
		others := list.Where(kept, func(other int) bool { return other != t })
		heirs := list.Map(owned[t], func(p *probe) int { return s.best(p, others, byCost) })
		if slices.Contains(heirs, -1) {
			continue
		}
		var extra, share float64
		for i, p := range owned[t] {
			extra, share = extra+p.share*p.extra(heirs[i], s.best(p, cheapest, byCost)), share+p.share
		}
		if !(extra > max(tuning.Tie*share, negligible)) {
			kept = others
			for i, p := range owned[t] {
				owned[heirs[i]] = append(owned[heirs[i]], p)
			}
		}
	}
	return kept
}

// summarize describes the plan that gives each probe a target, or -1.
func (s *survey) summarize(targetOf []int) (summary Summary) {
	means := func(target func(i int) int) (seconds, usd, share float64) {
		for i, p := range s.probes {
			if targetOf[i] >= 0 {
				b := p.bounds[target(i)]
				seconds, usd, share = seconds+p.share*b.Seconds, usd+p.share*b.USD, share+p.share
			}
		}
		return seconds / share, usd / share, share
	}
	seconds, usd, share := means(func(i int) int { return targetOf[i] })
	if share == 0 {
		return summary
	}
	summary = Summary{FeasibleShare: min(share, 1), MeanSeconds: seconds, MeanUSD: usd}
	var singles []Single
	for t, target := range s.targets {
		alone := true
		for i := 0; i < len(s.probes) && alone; i++ {
			alone = targetOf[i] < 0 || s.probes[i].bounds[t].High <= s.objective
		}
		if alone {
			seconds, usd, _ := means(func(int) int { return t })
			singles = append(singles, Single{Target: target.Name, MeanSeconds: seconds, MeanUSD: usd})
		}
	}
	return summary.against(singles)
}

// slowest gives each of some probes its best target with no regard to the objective, and returns the highest upper
// bound that results. It returns nil if no target runs at any of them.
func (s *survey) slowest(probes []probe, rank ranking) (worst *BestEffort) {
	anyTime, all := survey{objective: math.MaxFloat64}, s.everyTarget()
	for _, p := range probes {
		if t := anyTime.best(&p, all, rank); t >= 0 && (worst == nil || p.bounds[t].High > worst.High) {
			worst = &BestEffort{At: new(p.at), Target: s.targets[t].Name, Seconds: p.bounds[t].Seconds, High: p.bounds[t].High}
		}
	}
	return worst
}

// sweep tries a series of objectives. It gives each probe its own best target, which a tree comes close to.
func (s *survey) sweep(own float64) (points []SweepPoint) {
	for _, s.objective = range objectivesToTry(s.slowest(s.probes, byUpperBound), s.slowest(s.probes, byCost), own) {
		needed := s.needed()
		point := SweepPoint{ObjectiveSeconds: s.objective}
		point.Targets = list.Map(needed, func(t int) string { return s.targets[t].Name })
		point.Summary = s.summarize(list.Map(s.probes, func(p probe) int { return s.best(&p, needed, byCost) }))
		point.BestSingle, points = nil, append(points, point)
	}
	return points
}
