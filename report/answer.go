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
	Remarks  []words.Note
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
	return answer{f.worded().Advice(), f.facts(), f.strip(), "Ranges of sizes", f.segmentTable(), f.remarks()}
}

func (f *function) targetOf(s segment.Segment) *target {
	if s.Target == "" {
		return nil
	}
	return f.byTarget[s.Target].target
}

// worded says what the terminal says of the plan too.
func (f *function) worded() words.Plan {
	return words.Plan{Function: f.plan, Label: f.labelOf, Untimed: !f.hasObjective(), Traffic: f.traffic}
}

func (f *function) facts() (facts []fact) {
	summary := f.plan.Summary
	if f.hasObjective() {
		label := fmt.Sprintf("deadline, for %g%% of calls", f.plan.Percentile)
		facts = append(facts, fact{units.Seconds(f.plan.ObjectiveSeconds), label})
	}
	if summary.FeasibleShare == 0 {
		return facts
	}
	facts = append(facts, fact{units.Seconds(summary.MeanSeconds), "mean time"})
	if _, fitted := f.worded().Fitted(); fitted != nil {
		facts = append(facts, fact{words.PerHour(fitted.USDPerHour), "for the traffic"})
	} else if f.plan.Priced {
		facts = append(facts, fact{words.PerMillion(summary.MeanUSD), "per million " + f.billed()})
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
	if target, what, saving := f.worded().Saving(); target != "" {
		facts = append(facts, fact{words.LessOrMore(saving), what + " than " + target + " alone"})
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

// remarks are the plan's reasons, and what more there is to measure.
func (f *function) remarks() []words.Note {
	remarks := f.worded().Reasons()
	if command := f.plan.MeasureOn(); command != "" {
		return append(remarks, words.Note{Topic: "To measure the rest", Text: command})
	}
	lowest, highest := f.plan.Domain()
	for _, t := range f.plan.Targets {
		if m := t.Model; t.Candidate && f.params() == nil && (m.MinSize > lowest || m.MaxSize < highest) {
			remarks = append(remarks, words.Note{Topic: "Measured", Text: fmt.Sprintf(
				"%s was measured only at sizes %s, and is not considered outside them.",
				f.labelOf(t.Name), f.worded().Sizes(m.MinSize, m.MaxSize))})
		}
	}
	return remarks
}

// rules is the small print under the answers.
func (r *Report) rules() []string {
	rules := list.Distinct(list.Where(r.functions, func(f *function) bool { return f.plan != nil }), (*function).rule)
	rules = append(rules, "Means count each doubling of the "+r.Inputs()+" alike.")
	if r.Inputs() == "sizes" {
		rules = append(rules, "Long sizes are rounded towards the inside of their range; the plan file has the exact edges.")
	}
	if r.plan != nil && r.plan.RequestUSD > 0 && r.functions[0].traffic == nil {
		rules = append(rules, words.RequestCost(r.plan))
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
		return "Each size goes to the cheapest target that meets the deadline there."
	case f.hasObjective():
		return "With no prices, each size goes to the fastest target that meets the deadline there."
	case f.plan.Priced:
		return "With no deadline, each size goes to the cheapest target, however slow."
	}
	return "With no prices and no deadline, each size goes to the fastest target."
}

func (f *function) strip() []piece {
	const roomForASize = 0.05
	width := func(lowest, highest int64) float64 { return units.LogRatio(highest+f.plan.Step, lowest) }
	pieces := make([]piece, len(f.plan.Segments))
	for i, s := range f.plan.Segments {
		room := width(s.Min, s.Max) / width(f.plan.Domain())
		p := piece{Target: f.targetOf(s), Share: room, Label: f.labelOf(s.Label()), Sizes: f.worded().Sizes(s.Min, s.Max)}
		from, to := f.worded().Rounding().Range(s.Min, s.Max)
		if i == len(pieces)-1 && room >= roomForASize {
			p.To, room = to, room-roomForASize
		}
		if room >= roomForASize {
			p.From = from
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
		from, to := f.worded().Rounding().Range(s.Min, s.Max)
		who := []cell{{"Target", f.labelOf(s.Label()), targetName}}
		return row{f.targetOf(s), slices.Concat(who, f.settingCells(f.byTarget[s.Target]), []cell{
			{"In flight", calls, number},
			{"From size", from, number},
			{"To size", to, number},
			{"Time at the largest", unlessZero(s.Seconds, units.Seconds), number},
			{fmt.Sprintf("%g%% within", f.plan.Percentile), unlessZero(s.High, units.Seconds), number},
			{"Calls that fail", unlessZero(f.failureRate(s), units.Percent), number},
			{"Per million " + f.billed(), cost, number},
		})}
	}))
}
