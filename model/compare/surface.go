package compare

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
)

// alignParams finds where the old side keeps each parameter of the new one.
func (p *pair) alignParams() error {
	if p.before == nil || p.after == nil || p.before.Surface == nil && p.after.Surface == nil {
		return nil
	}
	was, is := p.before.Setup.Params.Names(), p.after.Setup.Params.Names()
	order, ok := Order(was, is)
	p.order = order
	if !ok {
		return input.Errorf("%s cannot be compared: the old side has %s and the new side %s. Give both the same parameters",
			p.after.Key(), strings.Join(was, ", "), strings.Join(is, ", "))
	}
	return nil
}

// Order returns, for each of the new names, its place among the old ones. It is false unless they are the same names.
func Order(before, after []string) (order []int, ok bool) {
	for _, name := range after {
		order = append(order, slices.IndexFunc(before, func(other string) bool { return strings.EqualFold(name, other) }))
	}
	return order, len(before) == len(after) && !slices.Contains(order, -1)
}

// OldPoint returns a point of the new side as the old side writes it, given their [Order].
func OldPoint(p datasets.Point, order []int) (old datasets.Point) {
	for i, at := range order {
		old[at] = p[i]
	}
	return old
}

// flank is one side of a pair, with its points in the new side's order of parameters.
type flank struct {
	*model.Model
	sites map[datasets.Point]model.Site
	all   []datasets.Point
	order []int
}

func (p pair) flanks() (sides [2]flank) {
	same, _ := Order(p.after.Setup.Params.Names(), p.after.Setup.Params.Names())
	sides = [2]flank{{Model: p.before, order: p.order}, {Model: p.after, order: same}}
	for i := range sides {
		f := &sides[i]
		f.sites = map[datasets.Point]model.Site{}
		for _, site := range f.Surface.Sites {
			var at datasets.Point
			for param, place := range f.order {
				at[param] = site.At[place]
			}
			f.sites[at], f.all = site, append(f.all, at)
		}
	}
	return sides
}

func (f flank) at(p datasets.Point) model.Estimate { return f.At(OldPoint(p, f.order)) }

// errorAt returns the variance of the log of a site's time, and the doubt that a busy machine left in it.
func (f flank) errorAt(site model.Site, noise float64) (variance, drift float64) {
	bands := f.Surface.Bands
	at := slices.IndexFunc(bands[:len(bands)-1], func(b model.Band) bool { return b.Runs.Seconds >= site.Seconds })
	runs := bands[(at+len(bands))%len(bands)].Runs
	return clean.Point{Noise: cmp.Or(runs.Noise, noise), Slow: runs.Slow}.Variance() / float64(site.Runs), runs.Doubt
}

// byPoint is [pair.bySize] for several parameters.
func (p pair) byPoint(noise float64) series {
	// A model's errors at near points are alike, and every run is used twice: as it is, and through its model.
	const shared = 4
	s, sides := series{names: p.after.Setup.Params.Names()}, p.flanks()
	both := 0
	for side, own := range sides {
		other, sign := sides[1-side], float64(2*side-1)
		// The more points are set against a model, the more of them share each of its errors.
		crowding := max(1, float64(len(own.all))/float64(max(1, len(other.all))))
		for _, at := range own.all {
			site, r := own.sites[at], ratio{at: at}
			s.freedom += float64(site.Runs - 1)
			r.variance, r.drift = own.errorAt(site, noise)
			if same, found := other.sites[at]; found && side == newSide {
				variance, drift := other.errorAt(same, noise)
				r.log, r.variance, r.drift = math.Log(site.Seconds/same.Seconds), r.variance+variance, math.Hypot(r.drift, drift)
				r.oldRuns, r.newRuns = same.Runs, site.Runs
				both++
			} else if e := other.at(at); !found && e.Evidence == model.Works {
				r.log, r.variance = sign*math.Log(site.Seconds/e.Seconds), 2*r.variance+shared*crowding*square(e.Doubt())
			} else {
				continue
			}
			s.ratios = append(s.ratios, r)
		}
	}
	s.fewShared = 2*both < min(len(sides[oldSide].all), len(sides[newSide].all))
	tour(s.ratios)
	return s
}

// tour puts ratios in an order in which most neighbours are near, by halving them along their widest parameter.
func tour(ratios []ratio) {
	if len(ratios) < 3 {
		return
	}
	var box datasets.Box
	for _, r := range ratios {
		box = box.With(r.at)
	}
	widest, width := 0, func(i int) float64 { return float64(box.Max[i]) / float64(box.Min[i]) }
	for i := range box.Min.Values() {
		if width(i) > width(widest) {
			widest = i
		}
	}
	slices.SortStableFunc(ratios, func(a, b ratio) int { return cmp.Compare(a.at[widest], b.at[widest]) })
	tour(ratios[:len(ratios)/2])
	tour(ratios[len(ratios)/2:])
}

// surfaceFailures returns where one side fails and the other worked, and whether one fails more often by chance.
func (p pair) surfaceFailures(curves int) (changes []Change) {
	sides, names := p.flanks(), p.after.Setup.Params.Names()
	all := slices.Concat(sides[oldSide].all, sides[newSide].all)
	for side, kinds := range [2][2]Kind{oldSide: {NowWorks, FailsLess}, newSide: {NowFails, FailsMore}} {
		failing, working := sides[side], sides[1-side]
		verdict := func(at datasets.Point) clean.Verdict { return failing.Surface.Border.At(OldPoint(at, failing.order)) }
		lost := list.Where(working.all, func(at datasets.Point) bool { return verdict(at).Side == clean.Fails })
		for _, points := range list.GroupBy(lost, func(at datasets.Point) string { return verdict(at).String() }) {
			v := verdict(points[0])
			// Two measurements of one wall put it in slightly different places.
			deep := list.Where(points, func(at datasets.Point) bool { return v.Deep(OldPoint(at, failing.order)) })
			if len(deep) > 1 || !working.failsWith(v.Status) {
				changes = append(changes, Change{Kind: kinds[0], Range: Range{Region: Around(names, points, all)},
					Reason: v.String()})
			}
		}
		higher, lower := failing.failures(), working.failures()
		if reason := higherRate(kinds[1], higher, lower, curves, lower.Failed == 0); reason != "" {
			changes = append(changes, Change{Kind: kinds[1], Range: Range{Region: Around(names, all, all)}, Reason: reason})
		}
	}
	return changes
}

func (f flank) failsWith(status datasets.Status) bool {
	b := f.Surface.Border
	return b != nil && slices.ContainsFunc(b.Walls, func(w clean.Wall) bool { return w.Status == status })
}

// failures adds up the calls at points that work.
func (f flank) failures() (sum clean.Failures) {
	byBand := list.Map(f.Surface.Bands, func(b model.Band) clean.Failures { return b.Failures })
	for _, counted := range slices.Compact(byBand) {
		sum.Calls, sum.Failed = sum.Calls+counted.Calls, sum.Failed+counted.Failed
	}
	for i := 0; sum.Failed == 0 && i < len(f.all); i++ {
		sum.Calls += f.sites[f.all[i]].Runs
	}
	return sum
}

// missingPoints returns the old side's points about which the new side says nothing. Those beside a wall
// do not count if the old side has one too, since two measurements never probe a wall at the same points.
func (p pair) missingPoints() []Sizes {
	sides := p.flanks()
	lost := list.Where(sides[oldSide].all, func(at datasets.Point) bool {
		v := p.after.Surface.Border.At(at)
		return p.after.At(at).Evidence == model.Unmeasured && (v.Side == clean.Works || !sides[oldSide].failsWith(v.Status))
	})
	if lost == nil {
		return nil
	}
	return []Sizes{{Region: Around(p.after.Setup.Params.Names(), lost, sides[oldSide].all)}}
}
