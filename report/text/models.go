package text

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/internal/words"
)

// Models describes each model in full: its formula, growth, error, failures and dropped runs.
// Unless details are asked for, more than a dozen get a row each in a table.
func Models(w io.Writer, models []*model.Model, details bool) error {
	const mostInFull = 12
	if len(models) > mostInFull && !details {
		return modelTable(w, models)
	}
	line := func(topic, text string) { fmt.Fprintln(w, terminal.Hang(fmt.Sprintf("  %-12s", topic), text)) }
	for i, m := range models {
		if i > 0 {
			fmt.Fprintln(w)
		}
		say(w, "%s: %s", m.Key(), takesText(m))
		for _, note := range slices.Concat(curveNotes(m, details), words.Notes(m)) {
			line(note.Topic, note.Text)
		}
		if m.DroppedRuns == 0 && details {
			line("dropped", "nothing")
		}
	}
	return nil
}

// takesText says how long a call takes.
func takesText(m *model.Model) string {
	if !m.Fitted() {
		return "no run worked"
	}
	text := "a call takes " + timeSpan(m)
	lowest, highest := m.Working()
	switch {
	case m.Surface != nil:
		return text + ", for " + words.Box(m.Setup.Params, m.Surface.Box)
	case lowest == highest:
		return text + " at size " + units.Size(lowest)
	}
	return text + " at sizes " + words.SizesOf(m)(lowest, highest)
}

// timeSpan gives the times at a fitted model's smallest and largest size, or at its fastest and slowest point.
func timeSpan(m *model.Model) string {
	var from, to float64
	if m.Surface != nil {
		times := list.Map(m.Surface.Sites, func(s model.Site) float64 { return s.Seconds })
		from, to = slices.Min(append(times, m.Longest())), slices.Max(append(times, m.Longest()))
	} else if lowest, highest := m.Working(); lowest > 0 {
		from, to = m.Seconds(lowest), m.Seconds(highest)
	}
	return strings.Join(slices.Compact([]string{units.Seconds(from), units.Seconds(to)}), " to ")
}

func curveNotes(m *model.Model, details bool) (notes []words.Note) {
	add := func(topic, text string) {
		if text != "" {
			notes = append(notes, words.Note{Topic: topic, Text: text})
		}
	}
	if !m.Fitted() {
		return nil
	}
	add("time", m.Growth)
	if s := m.Surface; s != nil {
		add("trend", fmt.Sprintf("%s; this formula alone is off by %s, so predictions also follow the nearest runs",
			m.Formula, units.Percent(s.Seconds.Formula.Error)))
		add("error", fmt.Sprintf("predictions are typically off by %s, judging by %s",
			units.Percent(m.Error), counted(s.Points, "measured point")))
		return notes
	}
	add("model", strings.TrimSuffix(string(m.Family)+": "+m.Formula, ": "))
	add("error", errorText(m))
	if at := m.Saturation; at != nil {
		add("throughput", fmt.Sprintf("levels off from size %s, at %s/s (a call of size n counts as %s)",
			units.RoundingLike(m.Domain()).Up(at.Size), units.Amount(at.Throughput), m.Setup.Work))
	} else if details {
		add("throughput", "does not level off at the measured sizes")
	}
	return notes
}

func errorText(m *model.Model) string {
	var where string
	var highest float64
	for i := 1; i < len(m.Points) && len(m.Points) > 2; i++ {
		from, to := m.Points[i-1].Size, m.Points[i].Size
		if doubt := m.Doubt(int64(math.Sqrt(float64(from) * float64(to)))); doubt > highest {
			where, highest = ", and least sure at "+words.SizesOf(m)(from, to), doubt
		}
	}
	return fmt.Sprintf("predictions from %s are typically off by %s%s",
		counted(len(m.Points), "size"), units.Percent(m.Error), where)
}

func modelTable(w io.Writer, models []*model.Model) error {
	const mostListed = 200
	t := terminal.NewTable("function", "target", "a call takes", "model", "error", "dropped")
	for _, m := range models[:min(len(models), mostListed)] {
		times, errorCell := "", ""
		if m.Fitted() {
			times, errorCell = timeSpan(m), units.Percent(m.Error)
		}
		t.Add(m.Function, m.Target, times, string(m.Family), errorCell, strconv.Itoa(m.DroppedRuns))
	}
	summary := fmt.Sprintf("%d models", len(models))
	if len(models) > mostListed {
		summary = fmt.Sprintf("The first %d of %s", mostListed, summary)
	}
	fails := func(m *model.Model) bool {
		return m.Limits != nil || m.FlakyRuns > 0 || m.Surface != nil && m.Surface.Border != nil
	}
	if failing := len(list.Where(models, fails)); failing > 0 {
		summary += fmt.Sprintf(", %d with calls that fail", failing)
	}
	defer say(w, "%s. Options.Details describes each in full.", summary)
	return t.Write(w)
}

// Predictions gives a row to each answer.
func Predictions(w io.Writer, answers []model.Answer) error {
	if slices.ContainsFunc(answers, func(a model.Answer) bool { return a.Loaded != nil }) {
		return loadedPredictions(w, answers)
	}
	type figure struct {
		title string
		of    func(model.Answer) *float64
		text  func(float64) string
	}
	columns := []figure{
		{"expected", func(a model.Answer) *float64 { return a.Seconds }, units.Seconds},
		{"low", func(a model.Answer) *float64 { return a.Low }, units.Seconds},
		{"high", func(a model.Answer) *float64 { return a.High }, units.Seconds},
	}
	for _, c := range []figure{
		{"memory up to", func(a model.Answer) *float64 { return a.PeakBytesHigh }, units.Bytes},
		{"energy", func(a model.Answer) *float64 { return a.Joules }, units.Joules},
	} {
		if slices.ContainsFunc(answers, func(a model.Answer) bool { return c.of(a) != nil }) {
			columns = append(columns, c)
		}
	}
	titles := []string{"function", "target", "size"}
	if slices.ContainsFunc(answers, func(a model.Answer) bool { return a.Params != nil }) {
		titles[2] = "at"
	}
	t := terminal.NewTable(append(append(titles, list.Map(columns, func(c figure) string { return c.title })...), "")...)
	for _, a := range answers {
		cells := list.Map(columns, func(c figure) string { return orDash(c.of(a), c.text) })
		t.Add(slices.Concat([]string{a.Function, cmp.Or(a.Target, "none"), a.Input}, cells,
			[]string{strings.Join(remarksOn(a), ", ")})...)
	}
	defer sayReasons(w, answers)
	if slices.ContainsFunc(answers, func(a model.Answer) bool { return a.Low != nil }) {
		defer say(w, "Nine calls in ten take between low and high.")
	}
	return t.Write(w)
}

// sayReasons says why some answers have no time. They are too long for a cell.
func sayReasons(w io.Writer, answers []model.Answer) {
	const mostListed = 20
	missing := list.Where(answers, func(a model.Answer) bool { return a.Seconds == nil })
	groups := list.GroupBy(missing, func(a model.Answer) [3]string { return [3]string{a.Function, a.Target, a.Reason} })
	for _, same := range groups[:min(len(groups), mostListed)] {
		inputs := list.Distinct(same, func(a model.Answer) string {
			if a.Loaded != nil && a.Concurrency > 1 {
				return fmt.Sprintf("%s with %d in flight", a.Input, a.Concurrency)
			}
			return a.Input
		})
		name := strings.TrimSuffix(same[0].Function+" on "+same[0].Target, " on ")
		say(w, "No time for %s at %s: %s.", name, units.Few(inputs), same[0].Reason)
	}
	if len(groups) > mostListed {
		say(w, "The JSON has the reasons for the others.")
	}
}

func orDash(value *float64, text func(float64) string) string {
	if value == nil {
		return "-"
	}
	return text(*value)
}

func secondsOrDash(seconds *float64) string { return orDash(seconds, units.Seconds) }

func remarksOn(a model.Answer) (remarks []string) {
	if a.Seconds == nil {
		return nil
	}
	if a.Extrapolated {
		remarks = append(remarks, "extrapolated")
	}
	if *a.FailureRate > 0 && a.Loaded != nil { // the highest rate at the measured loads around it
		remarks = append(remarks, "up to "+units.Percent(*a.FailureRate)+" fail")
	} else if *a.FailureRate > 0 {
		remarks = append(remarks, units.Percent(*a.FailureRate)+" of calls fail")
	}
	return remarks
}
