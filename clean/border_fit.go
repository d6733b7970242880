package clean

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

const (
	plausible  = 5   // a demand is kept if its log odds are within this of the best one's
	exception  = 7   // the log odds against a point that works beyond a wall
	searchSize = 200 // sites of each kind that one round of the search adds
)

// evidence is the sites that worked, and those that only ever failed in one way.
type evidence struct {
	params         int
	status         datasets.Status
	worked, failed []*site
}

// gains returns, for each number of failed sites, the log odds that a wall gains by taking them from chance.
func (e *evidence) gains() []float64 {
	// How much likelier a wall is than chance to begin with: memory seldom runs out by chance.
	gains := []float64{map[datasets.Status]float64{datasets.OutOfMemory: 4, datasets.Timeout: 2}[e.status]}
	for left := len(e.failed) - 1; left >= 0; left-- {
		gains = append(gains, gains[len(gains)-1]-math.Log(streakChance(1, count{left, left + len(e.worked)})))
	}
	return gains
}

// likeliest returns the wall of at most so many terms that best explains some of the failures, or nil.
func (e evidence) likeliest(terms int) *draft {
	plain := e.fit(terms, nil)
	gauge := e.gauge()
	if plain == nil || gauge == nil || terms == 1 {
		return plain
	}
	measured := e.fit(terms+1, gauge)
	if measured == nil || measured.best().explained < plain.best().explained || !gauge.follows(&measured.best().Demand) {
		return plain
	}
	// The shape was paid for by the measurements, so the failures need only show the wall's place.
	measured.measured, measured.best().odds = true, max(measured.odds(), plain.odds(), worthNoting)
	return measured
}

// fit searches for demands. Among many sites it uses a sample, and then adds those nearest to the wall it found.
func (e evidence) fit(terms int, gauge *gauge) *draft {
	const rounds, finalists = 3, 48
	gains := e.gains()
	worked, failed := evenly(e.worked), evenly(e.failed)
	var found []shape
	for round := 1; ; round++ {
		sample := cutter{gains: gains, failed: len(failed)}
		sites := slices.Concat(failed, worked, gauge.sites())
		found = search(sites, e.params, terms, found[:min(len(found), 1)], func(demands []float64) float64 {
			judged := len(failed) + len(worked)
			return sample.cut(demands[:judged]).odds + gauge.odds(demands[judged:])
		})
		if len(found) == 0 {
			return nil
		}
		if round == rounds || len(worked) >= len(e.worked) && len(failed) >= len(e.failed) {
			break
		}
		best := e.cutAll(found[0], gains)
		worked = union(worked, nearest(e.worked, &best.Demand))
		failed = union(failed, nearest(e.failed, &best.Demand))
	}
	d := &draft{evidence: e}
	// Over all of many sites a judgement is dear, and few shapes are left to tell apart.
	for _, s := range evenlyUpTo(found, min(finalists, 4+1_000_000/(len(e.worked)+len(e.failed)))) {
		d.fits = append(d.fits, e.cutAll(s, gains))
	}
	if gauge == nil {
		slices.SortStableFunc(d.fits, func(a, b fitted) int { return cmp.Compare(b.odds, a.odds) })
	}
	best := *d.best()
	if best.explained == 0 {
		return nil
	}
	// One that explains fewer failures is not another account of this wall: it would need a second one.
	d.fits = list.Where(d.fits, func(f fitted) bool {
		return f.explained >= best.explained && (gauge != nil || f.odds >= best.odds-plausible)
	})
	return d
}

func (e *evidence) cutAll(s shape, gains []float64) fitted {
	d := s.demand()
	demands := list.Map(slices.Concat(e.failed, e.worked), func(s *site) float64 { return d.at(&s.at) })
	f := (&cutter{gains: gains, failed: len(e.failed)}).cut(demands)
	f.Terms, f.odds = d.Terms, f.odds-s.cost(e.params)
	return f
}

// cutter finds where a demand best parts the sites. It keeps its buffers between calls.
type cutter struct {
	gains      []float64
	failed     int // the first so many demands are of failed sites
	high, lows []float64
}

func (c *cutter) cut(demands []float64) fitted {
	failed, worked := demands[:c.failed], demands[c.failed:]
	best := fitted{odds: math.Inf(-1)}
	// Only the sites that worked above some failure need sorting, and the highest of the others.
	floor, least := slices.Min(failed), math.Inf(1)
	var under float64
	c.lows = c.lows[:0]
	for _, demand := range worked {
		if demand >= floor {
			c.lows = append(c.lows, demand)
		} else if demand > under {
			under = demand
		}
		if demand < least {
			least = demand
		}
	}
	c.lows, c.high = append(c.lows, under), append(c.high[:0], failed...)
	slices.Sort(c.lows)
	slices.Sort(c.high)
	most := max(c.high[len(c.high)-1], c.lows[len(c.lows)-1])
	span := math.Log(most / min(least, floor))
	next := len(c.high) // the lowest failure above the cut
	for passed := range c.lows {
		below := c.lows[len(c.lows)-1-passed]
		if below == 0 || c.gains[len(c.high)]-float64(passed)*exception < best.odds {
			break
		}
		before := next
		for next > 0 && c.high[next-1] > below*(1+1e-9) {
			next--
		}
		if next == before {
			continue
		}
		// A wall could stand anywhere in the span, so a wide gap is likelier than a narrow one.
		const narrowest = 0.05
		explained, gap := len(c.high)-next, max(math.Log(c.high[next]/below), narrowest)
		odds := c.gains[explained] - float64(passed)*exception + math.Log(gap/max(span, gap))
		if odds > best.odds {
			best = fitted{Demand{Works: below, Fails: c.high[next]}, odds, explained}
		}
	}
	return best
}

// gauge is what the calls that came nearest to a wall used of the resource that ran out.
type gauge struct {
	near []*site
	logs []float64
}

// gauge returns nil unless the measurements were heading for the wall.
func (e *evidence) gauge() *gauge {
	use := func(s *site) float64 { return s.peak }
	if e.status == datasets.Timeout {
		use = func(s *site) float64 { return s.seconds }
	}
	const leastRise, foreseen = 3, 4 // times
	near := list.Where(e.worked, func(s *site) bool { return use(s) > 0 })
	if e.status == datasets.Error || len(near) < 3*e.params {
		return nil
	}
	slices.SortStableFunc(near, func(a, b *site) int { return cmp.Compare(use(b), use(a)) })
	top := use(near[0])
	hangs := e.status == datasets.Timeout && e.failed[0].waited > foreseen*top
	if hangs || top < leastRise*use(near[len(near)-1]) {
		return nil
	}
	high := len(list.Where(near, func(s *site) bool { return use(s) > top/(leastRise*leastRise) }))
	near = evenlyUpTo(near[:min(len(near), max(high, 8*e.params))], 16*e.params)
	return &gauge{near, list.Map(near, func(s *site) float64 { return math.Log(use(s)) })}
}

func (g *gauge) sites() []*site {
	if g == nil {
		return nil
	}
	return g.near
}

// misfit is the variance of the log of the use over the demand.
func (g *gauge) misfit(demands []float64) float64 {
	var sum, squares float64
	for i, demand := range demands {
		miss := g.logs[i] - math.Log(demand)
		sum, squares = sum+miss, squares+miss*miss
	}
	n := float64(len(demands))
	return squares/n - sum*sum/n/n
}

// odds is the log likelihood of the use under a demand. No formula is trusted to follow it within a tenth.
func (g *gauge) odds(demands []float64) float64 {
	if g == nil {
		return 0
	}
	const closest = 0.1
	return -float64(len(demands)) / 2 * math.Log(g.misfit(demands)+closest*closest)
}

func (g *gauge) follows(d *Demand) bool {
	const loosest = 0.3
	// A demand leaves out the fixed part of the use, which is at most the least of it.
	demands := list.Map(g.near, func(s *site) float64 { return d.at(&s.at) })
	for fixed := slices.Max(demands); fixed > slices.Min(demands)/100; fixed /= 1.5 {
		if g.misfit(list.Map(demands, func(demand float64) float64 { return demand + fixed })) < loosest*loosest {
			return true
		}
	}
	return false
}

// scatter returns points all over the box of the sites, evenly in log space, with its corners.
func (e *evidence) scatter(n int) []datasets.Point {
	low, high := e.worked[0].at, e.worked[0].at
	for _, s := range slices.Concat(e.worked, e.failed) {
		for i, value := range s.at {
			low[i], high[i] = min(low[i], value), max(high[i], value)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	points := make([]datasets.Point, n)
	for j := range points {
		for i := range e.params {
			share := min(max(1.2*random.Float64()-0.1, 0), 1)
			points[j][i] = int64(math.Round(float64(low[i]) * math.Pow(float64(high[i])/float64(low[i]), share)))
		}
	}
	return points
}

func evenly(sites []*site) []*site { return evenlyUpTo(sites, searchSize) }

// evenlyUpTo returns at most n of the items, with the first. Its steps are uneven, lest they follow a grid's.
func evenlyUpTo[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		_, within := math.Modf(float64(i) * math.Phi)
		picked[i] = items[int((float64(i)+within)*float64(len(items))/float64(n))]
	}
	return picked
}

// nearest returns some of the sites on the wrong side of a cut, and those nearest to it.
func nearest(sites []*site, d *Demand) []*site {
	type placed struct {
		*site
		inside float64 // the ratio by which it is on its own side
	}
	all := list.Map(sites, func(s *site) placed {
		if s.works() {
			return placed{s, d.Works / d.at(&s.at)}
		}
		return placed{s, d.at(&s.at) / d.Works}
	})
	slices.SortFunc(all, func(a, b placed) int { return cmp.Compare(a.inside, b.inside) })
	wrong := len(list.Where(all, func(p placed) bool { return p.inside < 1 }))
	chosen := slices.Concat(evenlyUpTo(all[:wrong], searchSize/2), all[wrong:min(len(all), wrong+searchSize/2)])
	return list.Map(chosen, func(p placed) *site { return p.site })
}

func union(a, b []*site) []*site {
	return list.Distinct(slices.Concat(a, b), func(s *site) *site { return s })
}
