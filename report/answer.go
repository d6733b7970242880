package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/segment"
)

// answer says which target to use for which sizes of one function.
type answer struct {
	Advice   string
	Facts    []fact
	Strip    []piece
	Segments *table
	Remarks  []string
}

// piece is a segment's stretch of a bar that is logarithmic in size.
type piece struct {
	Target       *target // nil where the plan is infeasible
	Share        float64
	From, To     string // empty where there is no room
	Label, Sizes string
}

// Answer is the top of the page for this function.
func (f *function) Answer() answer {
	if f.plan == nil {
		return answer{Advice: fmt.Sprintf("There is no plan: %v.", f.noPlan)}
	}
	return answer{Advice: f.advice(), Facts: f.facts(), Strip: f.strip(), Segments: f.segmentTable(), Remarks: f.remarks()}
}

func (f *function) targetOf(s segment.Segment) *target {
	if s.Target == "" {
		return nil
	}
	return f.byTarget[s.Target].target
}

func (f *function) advice() string {
	var used, uses, infeasible, unmeasured []string
	for _, s := range f.plan.Segments {
		t := f.targetOf(s)
		if s.Unmeasured {
			unmeasured = append(unmeasured, sizeRange(s.Min, s.Max))
			continue
		}
		if t == nil {
			infeasible = append(infeasible, sizeRange(s.Min, s.Max))
			continue
		}
		uses = append(uses, t.Label()+" for sizes "+sizeRange(s.Min, s.Max))
		if !slices.Contains(used, t.Label()) {
			used = append(used, t.Label())
		}
	}
	const mostSpelledOut = 4
	var advice string
	switch {
	case len(uses) > mostSpelledOut:
		advice = fmt.Sprintf("Use %s, in %d ranges of sizes. ", list(used), len(uses))
	case len(uses) > 0:
		advice = "Use " + list(uses) + ". "
	}
	if len(unmeasured) > 0 {
		advice += fmt.Sprintf("Sizes %s are unmeasured. ", list(unmeasured))
	}
	switch {
	case len(infeasible) > 0 && f.hasObjective():
		advice += fmt.Sprintf("No target meets %s for sizes %s.", units.Seconds(f.plan.ObjectiveSeconds), list(infeasible))
	case len(infeasible) > 0:
		advice += fmt.Sprintf("No target is known to run sizes %s.", list(infeasible))
	}
	return advice
}

func (f *function) facts() (facts []fact) {
	summary := f.plan.Summary
	if f.hasObjective() {
		facts = append(facts, fact{units.Seconds(f.plan.ObjectiveSeconds), fmt.Sprintf("objective, for %g%% of calls", f.plan.Percentile)})
	}
	if summary.FeasibleShare == 0 {
		return facts
	}
	facts = append(facts, fact{units.Seconds(summary.MeanSeconds), "mean time"})
	if f.plan.Priced {
		facts = append(facts, fact{units.Dollars(million * summary.MeanUSD), "a million calls"})
	}
	if single := summary.BestSingle; single != nil && f.mixesTargets() {
		what := "cost"
		if single.MeanUSD == 0 {
			what = "time"
		}
		facts = append(facts, fact{lessOrMore(single.Saving), fmt.Sprintf("%s than %s alone", what, f.labelOf(single.Target))})
	}
	return facts
}

// labelOf returns the label of a target that the plan names.
func (f *function) labelOf(name string) string {
	if c := f.byTarget[name]; c != nil {
		return c.Label()
	}
	return name
}

// chosen returns the curves of the targets that the plan uses.
func (f *function) chosen() (curves []*curve) {
	for _, t := range cmp.Or(f.plan, &segment.Function{}).Targets {
		if t.Candidate {
			curves = append(curves, f.byTarget[t.Name])
		}
	}
	return curves
}

func (f *function) mixesTargets() bool { return len(f.chosen()) > 1 }

func (f *function) remarks() (remarks []string) {
	for _, s := range f.plan.Segments {
		if best := s.Best; best != nil {
			remarks = append(remarks, fmt.Sprintf("The best on offer at %s, the hardest size of %s, is %s: %s expected, up to %s.",
				exactly(best.Size), sizeRange(s.Min, s.Max), f.labelOf(best.Target), units.Seconds(best.Seconds), units.Seconds(best.High)))
		} else if s.Unmeasured {
			remarks = append(remarks, fmt.Sprintf("Sizes %s are unmeasured: %s.", sizeRange(s.Min, s.Max), s.Reason))
		} else if s.Target == "" && s.Reason != "" {
			remarks = append(remarks, fmt.Sprintf("At %s %s.", sizeRange(s.Min, s.Max), s.Reason))
		}
	}
	if command := f.plan.MeasureOn(); command != "" {
		remarks = append(remarks, "To measure them: "+command)
	}
	lowest, highest := f.plan.Domain()
	for _, t := range f.plan.Targets {
		if m := t.Model; t.Candidate && (m.MinSize > lowest || m.MaxSize < highest) {
			remarks = append(remarks, fmt.Sprintf("%s was measured only at sizes %s, and is not considered outside them.",
				f.labelOf(t.Name), sizeRange(m.MinSize, m.MaxSize)))
		}
	}
	switch single := f.plan.Summary.BestSingle; {
	case !f.mixesTargets():
	case single == nil:
		remarks = append(remarks, "No single target could serve every size that the plan does.")
	case f.given && single.MeanUSD > 0:
		remarks = append(remarks, fmt.Sprintf("With the request cost, the plan costs %s than %s alone.",
			lessOrMore(single.NetSaving), f.labelOf(single.Target)))
	}
	return remarks
}

// rules is the small print under the answers.
func (r *Report) rules() (rules []string) {
	for _, f := range r.functions {
		if rule := f.rule(); rule != "" && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	rules = append(rules, "Means and savings are for calls spread evenly over a log scale of the feasible sizes.")
	if r.plan != nil && r.plan.RequestUSD > 0 {
		rules = append(rules, fmt.Sprintf("Costs are those of execution; the request cost adds %s a million calls, for a minimum instance group of %s/h.",
			units.Dollars(million*r.plan.RequestUSD), units.Dollars(r.plan.GroupUSDPerHour)))
	}
	return rules
}

// rule says how the function's targets were chosen.
func (f *function) rule() string {
	switch {
	case f.plan == nil:
		return ""
	case f.hasObjective() && f.plan.Priced:
		return "Each size goes to the cheapest target whose upper bound meets the objective."
	case f.hasObjective():
		return "With no prices, each size goes to the fastest target whose upper bound meets the objective."
	case f.plan.Priced:
		return "With no objective, each size goes to the cheapest target, however slow."
	}
	return "With no prices and no objective, each size goes to the fastest target."
}

func (f *function) strip() []piece {
	const roomForASize = 0.05
	width := func(lowest, highest int64) float64 {
		return units.LogRatio(highest+f.plan.Step, lowest)
	}
	pieces := make([]piece, len(f.plan.Segments))
	for i, s := range f.plan.Segments {
		p := piece{Target: f.targetOf(s), Share: width(s.Min, s.Max) / width(f.plan.Domain()), Label: f.labelOf(s.Label()), Sizes: sizeRange(s.Min, s.Max)}
		room := p.Share
		if i == len(pieces)-1 && room >= roomForASize {
			p.To, room = exactly(s.Max), room-roomForASize
		}
		if room >= roomForASize {
			p.From = exactly(s.Min)
		}
		pieces[i] = p
	}
	return pieces
}

func (f *function) segmentTable() *table {
	var rows []row
	for _, s := range f.plan.Segments {
		cost := ""
		if s.Target != "" && f.plan.Priced {
			cost = units.Dollars(million * s.USD)
		}
		rows = append(rows, row{f.targetOf(s), []cell{
			{"Target", f.labelOf(s.Label()), targetName},
			{"From", exactly(s.Min), number},
			{"To", exactly(s.Max), number},
			{"Expected at the largest", unlessZero(s.Seconds, units.Seconds), number},
			{"Upper bound", unlessZero(s.High, units.Seconds), number},
			{"A million such calls", cost, number},
		}})
	}
	return newTable(rows)
}
