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

// nearlyAll is the share of a region from which its target is said to have it all.
const nearlyAll = 0.995

// regionAnswer is [function.Answer] for several parameters.
func (f *function) regionAnswer() answer {
	a := answer{Advice: f.regionAdvice(), Facts: f.facts(), Parts: "Regions", Segments: f.regionTable()}
	for _, s := range f.largestFirst() {
		const roomForAShare = 0.05
		p := piece{Target: f.targetOf(s), Share: s.Part.Share, Label: f.labelOf(s.Label()), Sizes: words.Share(s.Part.Share)}
		if p.Share >= roomForAShare {
			p.From = p.Sizes
		}
		a.Strip = append(a.Strip, p)
	}
	scope := "Shares and means are over " + words.Box(f.params(), f.plan.Box()) + ", on a log scale."
	if slices.ContainsFunc(f.plan.Outline, func(r segment.Region) bool { return r.Purity < nearlyAll }) {
		scope += " The table is an outline: the plan follows the curved edges, so some of a region goes elsewhere."
	}
	a.Remarks = append([]string{scope}, words.Gaps(f.plan, sizeRange, f.labelOf)...)
	if command := f.plan.MeasureOn(); command != "" {
		a.Remarks = append(a.Remarks, "To measure them: "+command)
	}
	a.Remarks = append(a.Remarks, f.againstSingle()...)
	return a
}

// largestFirst orders the segments by their shares, and puts those with no target last.
func (f *function) largestFirst() []segment.Segment {
	return slices.SortedStableFunc(slices.Values(f.plan.Segments), func(a, b segment.Segment) int {
		return cmp.Or(min(len(b.Target), 1)-min(len(a.Target), 1), cmp.Compare(b.Part.Share, a.Part.Share))
	})
}

func (f *function) regionAdvice() (advice string) {
	const mostSpelledOut = 4
	var uses []string
	var infeasible, unmeasured float64
	for _, s := range f.largestFirst() {
		switch {
		case s.Unmeasured:
			unmeasured += s.Part.Share
		case s.Target == "":
			infeasible += s.Part.Share
		default:
			uses = append(uses, f.labelOf(s.Target)+" for "+words.Share(s.Part.Share))
		}
	}
	switch {
	case len(uses) > 0 && len(f.plan.Segments) == 1:
		return "Use " + f.labelOf(f.plan.Segments[0].Target) + " for every input."
	case len(uses) > mostSpelledOut:
		uses = append(uses[:mostSpelledOut-1], count(len(uses)-mostSpelledOut+1, "more target")+" for less each")
		fallthrough
	case len(uses) > 0:
		uses[0] += " of the inputs"
		advice = "Use " + listed(uses) + ". "
	}
	if unmeasured > 0 {
		advice += fmt.Sprintf("%s of the inputs are unmeasured. ", words.Share(unmeasured))
	}
	switch {
	case infeasible > 0 && f.hasObjective():
		advice += fmt.Sprintf("No target meets %s for %s.", units.Seconds(f.plan.ObjectiveSeconds), words.Share(infeasible))
	case infeasible > 0:
		advice += fmt.Sprintf("No target is known to run %s.", words.Share(infeasible))
	}
	return advice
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
		if r.Purity < nearlyAll {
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
			{"Its target takes", taken, number},
			{"Mean time", seconds, number},
			{"A million " + f.billed(), cost, number},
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
