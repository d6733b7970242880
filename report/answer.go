package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/segment"
)

// answer says which target to use for which sizes of one function.
type answer struct {
	Advice   string
	Facts    []fact
	Strip    []piece
	Parts    string // what the rows of Segments are called
	Segments *table
	Remarks  []string
}

// piece is a segment's stretch of a bar that is logarithmic in size.
type piece struct {
	Target       *target // nil where the plan is infeasible or unmeasured
	Share        float64
	From, To     string // empty where there is no room
	Label, Sizes string
}

// Answer is the top of the page for this function.
func (f *function) Answer() answer {
	if f.plan == nil {
		return answer{Advice: fmt.Sprintf("There is no plan: %v.", f.noPlan)}
	}
	if f.params() != nil {
		return f.regionAnswer()
	}
	return answer{f.advice(), f.facts(), f.strip(), "Segments", f.segmentTable(), f.remarks()}
}

func (f *function) targetOf(s segment.Segment) *target {
	if s.Target == "" {
		return nil
	}
	return f.byTarget[s.Target].target
}

// inFlight follows a target's name where a segment shares its instances.
func inFlight(s segment.Segment) string {
	if s.InFlight() == 1 {
		return ""
	}
	return fmt.Sprintf(" (%d in flight)", s.Concurrency)
}

func (f *function) advice() string {
	var uses, infeasible, unmeasured []string
	for _, s := range f.plan.Segments {
		switch t, sizes := f.targetOf(s), sizeRange(s.Min, s.Max); {
		case s.Unmeasured:
			unmeasured = append(unmeasured, sizes)
		case t == nil:
			infeasible = append(infeasible, sizes)
		default:
			uses = append(uses, t.Label()+inFlight(s)+" for sizes "+sizes)
		}
	}
	const mostSpelledOut = 4
	var advice string
	switch {
	case len(uses) > mostSpelledOut:
		advice = fmt.Sprintf("Use %s, in %d ranges of sizes. ", listed(list.Map(f.chosen(), (*curve).Label)), len(uses))
	case len(uses) > 0:
		advice = "Use " + listed(uses) + ". "
	}
	if len(unmeasured) > 0 {
		advice += fmt.Sprintf("Sizes %s are unmeasured. ", listed(unmeasured))
	}
	switch {
	case len(infeasible) > 0 && f.hasObjective():
		advice += fmt.Sprintf("No target meets %s for sizes %s.", units.Seconds(f.plan.ObjectiveSeconds), listed(infeasible))
	case len(infeasible) > 0:
		advice += fmt.Sprintf("No target is known to run sizes %s.", listed(infeasible))
	}
	return advice
}

func (f *function) facts() (facts []fact) {
	summary := f.plan.Summary
	if f.hasObjective() {
		label := fmt.Sprintf("objective, for %g%% of calls", f.plan.Percentile)
		facts = append(facts, fact{units.Seconds(f.plan.ObjectiveSeconds), label})
	}
	if summary.FeasibleShare == 0 {
		return facts
	}
	facts = append(facts, fact{units.Seconds(summary.MeanSeconds), "mean time"})
	if f.plan.Priced {
		facts = append(facts, fact{words.PerMillion(summary.MeanUSD), "a million " + f.billed()})
	}
	var worst float64
	if f.params() != nil {
		worst = f.worstServedRate()
	} else {
		worst = slices.Max(list.Map(f.plan.Segments, f.failureRate))
	}
	if worst > 0 {
		facts = append(facts, fact{units.Percent(worst), "of calls fail, at worst"})
	}
	if single := summary.BestSingle; single != nil && f.mixesTargets() {
		what, saving := "cost", single.NetSaving
		if single.MeanUSD == 0 {
			what, saving = "time", single.Saving
		}
		facts = append(facts, fact{words.LessOrMore(saving), what + " than " + f.labelOf(single.Target) + " alone"})
	}
	return facts
}

// failureRate is the highest share of calls that fail anywhere in a segment.
func (f *function) failureRate(s segment.Segment) float64 {
	t, err := f.plan.Target(s.Target)
	if err != nil {
		return 0
	}
	rate := t.Model.FailuresAt(s.Max).Rate()
	if s.InFlight() > 1 {
		for _, size := range append(t.Model.Load.Sizes(), s.Max) {
			rate = max(rate, t.Model.UnderLoad(min(max(size, s.Min), s.Max), s.Concurrency).Failures.Rate())
		}
	}
	for _, failures := range t.Model.Failures {
		rate = max(rate, t.Model.FailuresAt(min(max(failures.Min, s.Min), s.Max)).Rate())
	}
	return rate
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

func (f *function) remarks() []string {
	remarks, command := words.Gaps(f.plan, sizeRange, f.labelOf), f.plan.MeasureOn()
	if command != "" {
		remarks = append(remarks, "To measure them: "+command)
	}
	if f.plan.Shares() && f.plan.Priced {
		remarks = append(remarks, words.SharedCost)
	}
	lowest, highest := f.plan.Domain()
	for _, t := range f.plan.Targets {
		if m := t.Model; t.Candidate && (m.MinSize > lowest || m.MaxSize < highest) && command == "" {
			remarks = append(remarks, fmt.Sprintf("%s was measured only at sizes %s, and is not considered outside them.",
				f.labelOf(t.Name), sizeRange(m.MinSize, m.MaxSize)))
		}
	}
	return append(remarks, f.againstSingle()...)
}

func (f *function) againstSingle() []string {
	switch single := f.plan.Summary.BestSingle; {
	case !f.mixesTargets():
	case single == nil:
		return []string{words.NoSingleTarget}
	case single.MeanUSD > 0:
		return []string{"For " + f.plan.Name + ", " + words.NetSaving(f.plan, f.labelOf(single.Target))}
	}
	return nil
}

// rules is the small print under the answers.
func (r *Report) rules() []string {
	rules := list.Distinct(list.Where(r.functions, func(f *function) bool { return f.plan != nil }), (*function).rule)
	rules = append(rules, "Means and savings are for calls spread evenly over a log scale of the feasible "+r.Inputs()+".")
	if r.plan != nil && r.plan.RequestUSD > 0 {
		rules = append(rules, "Costs are those of execution.", words.RequestCost(r.plan))
	}
	return rules
}

// rule says how the function's targets were chosen.
func (f *function) rule() string {
	if f.params() != nil {
		return strings.Replace(f.ruleForSizes(), "ach size", "ach input", 1)
	}
	return f.ruleForSizes()
}

func (f *function) ruleForSizes() string {
	switch {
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
	width := func(lowest, highest int64) float64 { return units.LogRatio(highest+f.plan.Step, lowest) }
	pieces := make([]piece, len(f.plan.Segments))
	for i, s := range f.plan.Segments {
		room := width(s.Min, s.Max) / width(f.plan.Domain())
		p := piece{Target: f.targetOf(s), Share: room, Label: f.labelOf(s.Label()), Sizes: sizeRange(s.Min, s.Max)}
		if i == len(pieces)-1 && room >= roomForASize {
			p.To, room = sizeText(s.Max), room-roomForASize
		}
		if room >= roomForASize {
			p.From = sizeText(s.Min)
		}
		pieces[i] = p
	}
	return pieces
}

func (f *function) segmentTable() *table {
	return newTable(list.Map(f.plan.Segments, func(s segment.Segment) row {
		cost, calls := "", ""
		if s.Target != "" && f.plan.Shares() {
			calls = grouped(s.InFlight())
		}
		if s.Target != "" && f.plan.Priced {
			cost = words.PerMillion(s.USD)
		}
		who := []cell{{"Target", f.labelOf(s.Label()), targetName}}
		return row{f.targetOf(s), slices.Concat(who, f.settingCells(f.byTarget[s.Target]), []cell{
			{"In flight", calls, number},
			{"From", sizeText(s.Min), number},
			{"To", sizeText(s.Max), number},
			{"Expected at the largest", unlessZero(s.Seconds, units.Seconds), number},
			{"Upper bound", unlessZero(s.High, units.Seconds), number},
			{"Calls that fail", unlessZero(f.failureRate(s), units.Percent), number},
			{"A million such " + f.billed(), cost, number},
		})}
	}))
}
