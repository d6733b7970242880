// Package words holds what both the page and the text for a terminal say.
package words

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

// Million is the number of calls whose cost is shown: that of one call is mostly zeros.
const Million = 1e6

// PerMillion gives the cost of one call as that of a million.
func PerMillion(usd float64) string { return units.Dollars(usd * Million) }

// LessOrMore gives a saving as "12% less" or "3.0% more".
func LessOrMore(saving float64) string {
	if saving < 0 {
		return units.Percent(math.Abs(saving)) + " more"
	}
	return units.Percent(saving) + " less"
}

// RoundPercent gives "5%" for 0.05, where [units.Percent] gives "5.0%".
func RoundPercent(share float64) string { return strings.Replace(units.Percent(share), ".0%", "%", 1) }

// Count gives "1 size" or "3 sizes".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// NoSingleTarget is said of a plan that has no one target to be compared with.
const NoSingleTarget = "No single target meets the objective wherever the plan does."

// SharedCost is said of a plan that puts several calls on an instance.
const SharedCost = "Calls in flight together share an instance's price, so the costs hold while traffic keeps it full."

// Sizes writes a range of sizes, which may be a single one.
type Sizes func(lowest, highest int64) string

// Gaps says why each segment that has no target has none, and lists the exceptions for round sizes.
// Label gives the name under which a target is shown.
func Gaps(f *segment.Function, sizes Sizes, label func(target string) string) (sentences []string) {
	for _, s := range f.Segments {
		sentence := fmt.Sprintf("At %s %s.", sizes(s.Min, s.Max), s.Reason)
		switch best := s.Best; {
		case s.Part != nil && s.Target == "":
			sentence = gap(f, s, label)
		case best != nil:
			sentence += fmt.Sprintf(" At size %s the closest is %s: %s expected, and up to %s.",
				sizes(best.Size, best.Size), label(best.Target), units.Seconds(best.Seconds), units.Seconds(best.High))
		case s.Unmeasured:
			sentence = fmt.Sprintf("Sizes %s are unmeasured: %s.", sizes(s.Min, s.Max), s.Reason)
		case s.Target != "" || s.Reason == "":
			continue
		}
		sentences = append(sentences, sentence)
	}
	for _, a := range f.Aligned {
		sentences = append(sentences, fmt.Sprintf("Round sizes run faster, so multiples of %s at %s go to %s.",
			units.Size(a.MultipleOf), sizes(a.Segment.Min, a.Segment.Max), label(a.Segment.Target)))
	}
	return sentences
}

// gap is a sentence of [Gaps] for several parameters.
func gap(f *segment.Function, s segment.Segment, label func(target string) string) string {
	point := f.Targets[0].Model.Text
	inputs := fmt.Sprintf("%s of the inputs, such as %s,", Share(s.Part.Share), point(s.Hardest()))
	switch best := s.Best; {
	case s.Unmeasured:
		return fmt.Sprintf("About %s are unmeasured: %s.", inputs, s.Reason)
	case best != nil:
		return fmt.Sprintf("For %s of the inputs %s. The hardest is %s, where the closest is %s: %s expected, and up to %s.",
			Share(s.Part.Share), s.Reason, point(*best.At), label(best.Target),
			units.Seconds(best.Seconds), units.Seconds(best.High))
	}
	return fmt.Sprintf("For %s %s.", inputs, s.Reason)
}

// Share gives a share of the inputs, which is never quite none.
func Share(share float64) string { return units.Percent(max(share, 0.001)) }

// RequestCost explains the part of a call's cost that is not its execution.
func RequestCost(plan *segment.Plan) string {
	return fmt.Sprintf("Request cost: %s a million calls. The minimum instance group costs %s/h, "+
		"and each call pays for %s of it.", PerMillion(plan.RequestUSD), units.Dollars(plan.GroupUSDPerHour),
		units.Seconds(plan.RequestShare))
}

// NetSaving compares a function's plan with its best single target, which is shown as label. It ends a sentence.
// The total comes first, because a saving on execution is none if the further instances cost more.
func NetSaving(f *segment.Function, label string) string {
	single := f.Summary.BestSingle
	if single.NetSaving == single.Saving {
		return fmt.Sprintf("the plan costs %s than %s alone, the best single target.", LessOrMore(single.Saving), label)
	}
	return fmt.Sprintf("the plan costs %s than %s alone, the best single target, once the instances that it keeps "+
		"running are counted. Execution alone costs %s.", LessOrMore(single.NetSaving), label, LessOrMore(single.Saving))
}

// Note is something to know about a model beyond its curve.
type Note struct{ Topic, Text string }

// Notes lists a model's cliffs, alignment, slow runs, failures, unmeasured sizes, dropped runs and limits.
func Notes(m *model.Model, sizes Sizes) (notes []Note) {
	for _, cliff := range m.Cliffs {
		notes = append(notes, Note{"cliff", cliff.String()})
	}
	notes = append(notes, Note{"alignment", m.AlignmentText()}, Note{"slow runs", m.SlowText()},
		Note{"failures", m.FailureText()}, Note{"machine", m.Disturbance.String()})
	if m.Surface != nil {
		notes = append(notes, surfaceNotes(m)...)
	} else if lowest, highest := m.Domain(); lowest < m.MinSize || highest > m.MaxSize {
		notes = append(notes, Note{"unmeasured", "the rest of " + sizes(lowest, highest) + ", which was asked for"})
	}
	if m.Memory != nil {
		notes = append(notes, Note{"memory", "peaks at about " + m.Memory.Formula})
	}
	if m.Energy != nil {
		notes = append(notes, Note{"energy", "about " + m.Energy.Formula})
	}
	notes = append(append(notes, loadNotes(m, sizes)...), Note{"dropped", dropped(m, sizes)})
	for _, limit := range m.Limits {
		notes = append(notes, Note{"limit", limit.String()})
	}
	return slices.DeleteFunc(notes, func(note Note) bool { return note.Text == "" })
}

func surfaceNotes(m *model.Model) (notes []Note) {
	if asked := m.Box(); asked != m.Surface.Box && m.Surface.Border == nil {
		notes = append(notes, Note{"unmeasured", "the rest of " + Box(m.Setup.Params, asked) + ", which was asked for"})
	}
	for _, line := range m.Surface.Border.Lines() {
		notes = append(notes, Note{"limit", line})
	}
	return notes
}

// Box gives the range of each parameter: "m 1..8Ki, n 32..64Ki". It is empty for the zero box.
func Box(params datasets.Params, box datasets.Box) string {
	return units.Box(params.Names(), box.Min.Values(), box.Max[:])
}

func dropped(m *model.Model, sizes Sizes) string {
	const mostListed = 3
	var parts []string
	for _, d := range m.Dropped[:min(len(m.Dropped), mostListed)] {
		where := "size " + sizes(d.Size, d.Size)
		if d.At != nil {
			where = m.Text(*d.At)
		}
		parts = append(parts, fmt.Sprintf("%s at %s (%s)", units.Seconds(d.Seconds), where, d.Reason))
	}
	if m.DroppedRuns > mostListed {
		parts = append(parts, Count(m.DroppedRuns-mostListed, "more run"))
	}
	return strings.Join(parts, ", ")
}
