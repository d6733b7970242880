package clean

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// Odds in this file are natural logarithms.
const (
	worthNoting = -3 // the odds against chance at which failures make a wall that is unconfirmed
	confirmed   = 6
	// sumOverWalls is the odds by which separate walls must beat their sum. The sum is safer: it promises less.
	sumOverWalls = 2

	mostWalls = 4  // of one status
	mostSpots = 32 // so many scattered failures are better told as a rate
)

// site is the calls of one point.
type site struct {
	at            datasets.Point
	calls, failed int
	status        datasets.Status // of the last failure
	seconds, peak float64         // the least of a finished call; 0 if unknown
	waited        float64         // by the last call that timed out
}

func (s *site) works() bool { return s.failed < s.calls }

// NewBorder learns where calls fail for good. It returns nil if none does.
//
// For each way to fail it looks for the simplest sums of products of the parameters that are higher at points
// that never finished than at those that did. The times of the finished calls, or their peak memory, help to give
// the shape of a wall of time-outs, or of memory. Failures that such a wall explains no better than chance are
// left to [Border.Failures].
func NewBorder(samples []datasets.Sample, params datasets.Params) *Border {
	if !slices.ContainsFunc(samples, func(s datasets.Sample) bool { return s.Status.Failed() }) {
		return nil
	}
	sites := sitesOf(samples)
	worked := list.Where(sites, (*site).works)
	failed := list.Where(sites, func(s *site) bool { return !s.works() })
	b := &Border{Names: params.Names()}
	var walls []*draft
	for _, status := range []datasets.Status{datasets.OutOfMemory, datasets.Timeout, datasets.Error} {
		e := evidence{params: len(b.Names), status: status, worked: worked,
			failed: list.Where(failed, func(s *site) bool { return s.status == status })}
		for _, wall := range e.bestCover() {
			walls, failed = append(walls, wall), wall.leaves(failed)
		}
	}
	random := chanceOf(worked, failed)
	for _, wall := range walls {
		if wall, ok := wall.finish(random[wall.status]); ok {
			b.Walls = append(b.Walls, wall)
		}
	}
	failed = list.Where(sites, func(s *site) bool { return !s.works() && !b.Explains(s.at) })
	b.Spots = spotsOf(failed, worked, random)
	if b.Walls == nil && b.Spots == nil {
		return nil
	}
	return b
}

func sitesOf(samples []datasets.Sample) (sites []*site) {
	index := map[datasets.Point]*site{}
	least := func(old, next float64) float64 { return min(cmp.Or(old, next), cmp.Or(next, old)) }
	for i := range samples {
		sample, detail := &samples[i], cmp.Or(samples[i].Detail, &datasets.Detail{})
		s := index[sample.Point()]
		if s == nil {
			s = &site{at: sample.Point()}
			sites, index[s.at] = append(sites, s), s
		}
		s.calls++
		if sample.Status.Failed() {
			s.failed, s.status, s.waited = s.failed+1, sample.Status, detail.WallSeconds
		} else if hasTime(sample) {
			s.seconds, s.peak = least(s.seconds, sample.Seconds), least(s.peak, float64(detail.PeakBytes))
		}
	}
	// The order of the calls must not matter.
	slices.SortFunc(sites, func(a, b *site) int { return a.at.Compare(b.at) })
	return sites
}

// chance counts, for each way to fail, the failures that chance is known to cause.
type chance [datasets.Error + 1]count

// chanceOf takes those at points that also worked, and lone ones that no wall explains if there are several.
func chanceOf(worked, unexplained []*site) (random chance) {
	singles := list.Where(unexplained, func(s *site) bool { return s.failed == 1 })
	if len(singles) == 1 {
		singles = nil
	}
	var calls int
	for _, s := range slices.Concat(worked, singles) {
		random[s.status].hits += s.failed
		calls += s.calls
	}
	for status := range random {
		random[status].total = calls
	}
	return random
}

// bestCover returns walls that explain the failures: sums, unless single products plainly do better.
func (e evidence) bestCover() []*draft {
	if len(e.worked) == 0 {
		return nil
	}
	sums, sumOdds := e.cover(mostTerms)
	if !slices.ContainsFunc(sums, func(d *draft) bool { return len(d.best().Terms) > 1 && !d.measured }) {
		return sums
	}
	if products, odds := e.cover(1); odds > sumOdds+sumOverWalls {
		return products
	}
	return sums
}

// cover takes the likeliest wall, then the likeliest for the failures that it leaves, and so on.
func (e evidence) cover(terms int) (walls []*draft, odds float64) {
	for len(e.failed) > 0 && len(walls) < mostWalls {
		wall := e.likeliest(terms)
		if wall == nil || wall.odds() < worthNoting {
			break
		}
		walls, odds, e.failed = append(walls, wall), odds+wall.odds()-e.gains()[0], wall.leaves(e.failed)
	}
	return walls, odds
}

// draft is a wall before the other walls, and so the failures by chance, are known.
type draft struct {
	evidence
	fits     []fitted // the likeliest first
	measured bool     // the shape rests on times or on peak memory
}

// fitted is a demand with its cut: Works is the highest demand below the cut, and Fails the lowest above it.
type fitted struct {
	Demand
	odds      float64 // against chance
	explained int     // sites
}

func (d *draft) best() *fitted { return &d.fits[0] }

func (d *draft) odds() float64 { return d.best().odds }

// leaves returns the sites that are not beyond the wall.
func (d *draft) leaves(sites []*site) []*site {
	return list.Where(sites, func(s *site) bool { return d.best().at(&s.at) < d.best().Fails })
}

// finish judges a wall against the failures by chance, and gives it its bands.
func (d *draft) finish(random count) (w Wall, ok bool) {
	var calls int
	for _, s := range d.failed {
		if d.best().at(&s.at) >= d.best().Fails {
			calls += s.failed
		}
	}
	// The odds so far count each site once. Its repeats say more against chance.
	odds := d.odds() - d.gains()[d.best().explained] - math.Log(streakChance(calls, random))
	exhausted := random.hits == 0 && (d.status == datasets.OutOfMemory || d.measured)
	w = Wall{Status: d.status, Unconfirmed: odds < confirmed && !exhausted}
	if w.Unconfirmed && random.hits > 0 {
		return w, false
	}
	w.Demands = d.telling(list.Map(d.fits, func(f fitted) Demand { return d.band(f.Demand, random) }))
	return w, true
}

// band widens a cut over the demands at which some calls finish and others do not.
func (e *evidence) band(d Demand, random count) Demand {
	type run struct {
		demand float64
		failed bool
	}
	var below []run
	top, cut := 0.0, d.Fails
	for _, s := range slices.Concat(e.worked, e.failed) {
		demand := d.at(&s.at)
		if s.works() {
			top = max(top, demand)
		}
		if demand < cut && demand > cut/2 { // noise blurs a wall no further
			below = append(below, run{demand, !s.works()})
		}
	}
	slices.SortFunc(below, func(a, b run) int { return cmp.Compare(b.demand, a.demand) })
	// The band reaches down as far as failing half the time explains the runs better than chance does.
	rate := (float64(random.hits) + 0.5) / float64(random.total+1)
	odds, most := 0.0, float64(confirmed)
	for _, r := range below {
		if !r.failed {
			odds += math.Log(0.5 / (1 - rate))
			continue
		}
		odds += math.Log(0.5 / rate)
		if odds > most {
			most, cut = odds, r.demand
		}
	}
	d.Works, d.Fails = 0, math.Inf(1)
	for _, s := range e.worked {
		if demand := d.at(&s.at); demand < cut {
			d.Works = max(d.Works, demand)
		}
	}
	d.Works = cmp.Or(d.Works, math.Nextafter(cut, 0))
	for _, s := range e.failed {
		if demand := d.at(&s.at); demand > top {
			d.Fails = min(d.Fails, math.Nextafter(demand, 0))
		}
	}
	if d.Fails <= EdgeRatio*top { // the edge counts as found
		d.Fails = top
	}
	d.Fails = min(d.Fails, math.MaxFloat64)
	return d
}

// telling keeps the first demand, and those of the others that cast doubt on the most points.
func (e *evidence) telling(demands []Demand) []Demand {
	const mostDemands, probes = 6, 512
	points := e.scatter(probes)
	sides := list.Map(demands, func(d Demand) []Side {
		return list.Map(points, func(p datasets.Point) Side { return d.side(&p) })
	})
	kept, agreed := []Demand{demands[0]}, sides[0]
	for len(kept) < mostDemands {
		pick, most := 0, 0
		for i, other := range sides {
			var doubted int
			for j, side := range agreed {
				if side != Unknown && other[j] != side {
					doubted++
				}
			}
			if doubted > most {
				pick, most = i, doubted
			}
		}
		if pick == 0 {
			break
		}
		kept = append(kept, demands[pick])
		for j, side := range sides[pick] {
			if side != agreed[j] {
				agreed[j] = Unknown
			}
		}
	}
	return kept
}

// spotsOf returns the sites that failed too often for chance, each with the box around it in which nothing worked.
func spotsOf(failed, worked []*site, random chance) (spots []Spot) {
	const unlikely = 0.01
	sites := float64(len(failed) + len(worked))
	failed = list.Where(failed, func(s *site) bool {
		return len(worked) == 0 || streakChance(s.failed, random[s.status])*sites < unlikely
	})
	if len(failed) > mostSpots && len(worked) > 0 {
		return nil
	}
	for _, s := range failed[:min(len(failed), mostSpots)] {
		reach := float64(units.MaxSize)
		for _, other := range worked {
			var ratio float64
			for i, value := range s.at.Values() {
				ratio = max(ratio, float64(max(value, other.at[i]))/float64(min(value, other.at[i])))
			}
			reach = min(reach, ratio*(1-1e-12))
		}
		spot := Spot{At: s.at, Status: s.status}
		for i, value := range s.at.Values() {
			spot.Min[i] = min(value, int64(math.Ceil(float64(value)/reach)))
			spot.Max[i] = max(value, int64(min(float64(value)*reach, units.MaxSize)))
		}
		spots = append(spots, spot)
	}
	return spots
}
