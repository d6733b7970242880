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

// Listed gives "a, b and c", or the first few and how many more there are.
func Listed(items []string) string {
	const most = 6
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), strconv.Itoa(len(items)-most+1)+" more")
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// Sizes writes a range of sizes, which may be a single one.
type Sizes func(lowest, highest int64) string

// Range gives "1Ki to 55.5Mi", rounded inwards, or a single size exactly.
func Range(r units.Rounding, lowest, highest int64) string {
	from, to := r.Range(lowest, highest)
	if lowest == highest {
		return from
	}
	return from + " to " + to
}

// SizesOf writes ranges in the way that suits a model.
func SizesOf(m *model.Model) Sizes {
	return func(lowest, highest int64) string { return Range(units.RoundingLike(m.Domain()), lowest, highest) }
}

// Share gives a share of the inputs, which is never quite none.
func Share(share float64) string { return units.Percent(max(share, 0.001)) }

// RequestCost explains the part of a call's cost that is not its execution.
func RequestCost(plan *segment.Plan) string {
	return fmt.Sprintf("The instances that are kept running cost %s. Without a trace, the saving charges each call "+
		"for %s of them, or %s per million calls.", PerHour(plan.GroupUSDPerHour), units.Seconds(plan.RequestShare),
		PerMillion(plan.RequestUSD))
}

// Note is a line under a topic.
type Note struct{ Topic, Text string }

func said(notes []Note) []Note {
	return slices.DeleteFunc(notes, func(note Note) bool { return note.Text == "" })
}

// Notes lists a model's cliffs, alignment, slow runs, failures, unmeasured sizes, dropped runs and limits.
func Notes(m *model.Model) (notes []Note) {
	sizes := SizesOf(m)
	for _, cliff := range m.Cliffs {
		notes = append(notes, Note{"cliff", cliff.String()})
	}
	notes = append(notes, Note{"alignment", m.AlignmentText()}, Note{"slow runs", m.SlowText()},
		Note{"failures", m.FailureText()}, Note{"machine", m.Disturbance.String()})
	if m.Surface != nil {
		notes = append(notes, surfaceNotes(m)...)
	} else if lowest, highest := m.Domain(); lowest < m.MinSize || highest > m.MaxSize {
		notes = append(notes, Note{"unmeasured", "part of " + sizes(lowest, highest) + ", the sizes that were asked for"})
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
	return said(notes)
}

func surfaceNotes(m *model.Model) (notes []Note) {
	if asked := m.Box(); asked != m.Surface.Box && m.Surface.Border == nil {
		notes = append(notes, Note{"unmeasured", "part of what was asked for: " + Box(m.Setup.Params, asked)})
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
