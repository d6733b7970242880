package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/segment"
)

// regionAnswer is [function.Answer] for several parameters.
func (f *function) regionAnswer() answer {
	a := answer{Advice: f.worded().Advice(), Facts: f.facts(), Parts: "Regions", Segments: f.regionTable()}
	for _, s := range f.worded().LargestFirst() {
		const roomForAShare = 0.05
		p := piece{Target: f.targetOf(s), Share: s.Part.Share, Label: f.labelOf(s.Label()), Sizes: words.Share(s.Part.Share)}
		if p.Share >= roomForAShare {
			p.From = p.Sizes
		}
		a.Strip = append(a.Strip, p)
	}
	a.Remarks = append([]words.Note{{Topic: "Inputs", Text: f.worded().Outlined()}}, f.remarks()...)
	return a
}

// regionTable is the outline, and then each target whose part is too thin to be in it.
func (f *function) regionTable() *table {
	regions := slices.Clone(f.plan.Outline)
	for i, s := range f.plan.Segments {
		if s.Target != "" && !slices.ContainsFunc(regions, func(r segment.Region) bool { return r.Segment == i }) {
			regions = append(regions, segment.Region{Where: "among those, within " + words.Box(f.params(), s.Part.Box),
				Share: s.Part.Share, Segment: i, Purity: 1, USD: s.Part.MeanUSD})
		}
	}
	return newTable(list.Map(regions, func(r segment.Region) row {
		s, taken, seconds, cost := f.plan.Segments[r.Segment], "", "", ""
		if r.Purity < words.NearlyAll {
			taken = fmt.Sprintf("%.0f%%", 100*r.Purity)
		}
		if s.Target != "" {
			seconds = unlessZero(r.Seconds, units.Seconds)
		}
		if s.Target != "" && f.plan.Priced {
			cost = words.PerMillion(r.USD)
		}
		who := []cell{{"Where", cmp.Or(r.Where, "everywhere"), prose}, {"Target", f.labelOf(s.Label()), targetName}}
		return row{f.targetOf(s), slices.Concat(who, f.settingCells(f.byTarget[s.Target]), []cell{
			{"Of the inputs", words.Share(r.Share), number},
			{"Share that goes to this target", taken, number},
			{"Mean time", seconds, number},
			{"Per million " + f.billed(), cost, number},
		})}
	}))
}

// worstServedRate is the highest share of calls that fail by chance where a plan of several parameters has a target.
func (f *function) worstServedRate() (rate float64) {
	if !slices.ContainsFunc(f.chosen(), func(c *curve) bool { return worstRate(c.model) > 0 }) {
		return 0
	}
	hardest := list.Map(f.plan.Segments, func(s segment.Segment) datasets.Point { return s.Hardest() })
	for _, at := range append(f.space.fill(), hardest...) {
		if t := f.plan.RouteAt(at); t != nil {
			rate = max(rate, t.Model.At(at).Failures.Rate())
		}
	}
	return rate
}
