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
		say(w, "%s: %s", m.Key(), measured(m))
		if m.Surface != nil && m.Fitted() {
			line("trend", fmt.Sprintf("%s, which the runs differ from by %s on average",
				m.Formula, units.Percent(m.Surface.Seconds.Formula.Error)))
			line("time", cmp.Or(m.Growth, "no term dominates"))
			line("error", units.Percent(m.Error)+" on average, for the model that corrects the trend by the runs near a point")
		} else if m.Fitted() {
			line("model", strings.TrimSuffix(string(m.Family)+": "+m.Formula, ": "))
			if m.Growth != "" {
				line("time", m.Growth)
			}
			line("throughput", saturationText(m))
			line("error", errorText(m))
		}
		for _, note := range words.Notes(m, sizeSpan) {
			line(note.Topic, note.Text)
		}
		if m.DroppedRuns == 0 {
			line("dropped", "nothing")
		}
	}
	return nil
}

func measured(m *model.Model) string {
	if s := m.Surface; s != nil {
		return strings.TrimSuffix(counted(s.Points, "point")+", "+words.Box(m.Setup.Params, s.Box), ", ")
	}
	return counted(len(m.Points), "size") + ", " + sizeSpan(m.MinSize, m.MaxSize)
}

func saturationText(m *model.Model) string {
	text := "not saturated"
	if at := m.Saturation; at != nil {
		text = fmt.Sprintf("saturates from size %s at %s/s", units.Size(at.Size), units.Amount(at.Throughput))
	}
	return fmt.Sprintf("%s, counting %s units of work at size n", text, m.Setup.Work)
}

func errorText(m *model.Model) string {
	text := units.Percent(m.Error) + " on average"
	var where string
	var highest float64
	for i := 1; i < len(m.Points) && len(m.Points) > 2; i++ {
		from, to := m.Points[i-1].Size, m.Points[i].Size
		if doubt := m.Doubt(int64(math.Sqrt(float64(from) * float64(to)))); doubt > highest {
			where, highest = ", and highest at "+sizeSpan(from, to), doubt
		}
	}
	return text + where
}

func modelTable(w io.Writer, models []*model.Model) error {
	const mostListed = 200
	t := terminal.NewTable("function", "target", "model", "saturates", "throughput", "error", "dropped")
	for _, m := range models[:min(len(models), mostListed)] {
		size, throughput, errorCell := "no", "", ""
		if m.Saturation != nil {
			size, throughput = units.Size(m.Saturation.Size), units.Amount(m.Saturation.Throughput)+"/s"
		}
		if m.Surface != nil {
			size = ""
		}
		if m.Fitted() {
			errorCell = units.Percent(m.Error)
		}
		t.Add(m.Function, m.Target, string(m.Family), size, throughput, errorCell, strconv.Itoa(m.DroppedRuns))
	}
	summary := fmt.Sprintf("%d curves", len(models))
	if len(models) > mostListed {
		summary = fmt.Sprintf("The first %d of %s", mostListed, summary)
	}
	fails := func(m *model.Model) bool {
		return m.Limits != nil || m.FlakyRuns > 0 || m.Surface != nil && m.Surface.Border != nil
	}
	if failing := len(list.Where(models, fails)); failing > 0 {
		summary += fmt.Sprintf(", %d with calls that fail", failing)
	}
	defer say(w, "%s. Ask for details to see each one's formula, growth, cliffs, limits and dropped runs.", summary)
	return t.Write(w)
}

// Predictions gives a row to each answer.
func Predictions(w io.Writer, answers []model.Answer) error {
	if slices.ContainsFunc(answers, func(a model.Answer) bool { return a.Loaded != nil }) {
		return loadedPredictions(w, answers)
	}
	type column struct {
		title string
		of    func(model.Answer) *float64
		text  func(float64) string
	}
	columns := []column{
		{"expected", func(a model.Answer) *float64 { return a.Seconds }, units.Seconds},
		{"low", func(a model.Answer) *float64 { return a.Low }, units.Seconds},
		{"high", func(a model.Answer) *float64 { return a.High }, units.Seconds},
	}
	for _, c := range []column{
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
	t := terminal.NewTable(append(append(titles, list.Map(columns, func(c column) string { return c.title })...), "")...)
	for _, a := range answers {
		cells := list.Map(columns, func(c column) string { return orDash(c.of(a), c.text) })
		t.Add(slices.Concat([]string{a.Function, cmp.Or(a.Target, "none"), a.Input}, cells,
			[]string{strings.Join(remarksOn(a), ", ")})...)
	}
	return t.Write(w)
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
		return []string{a.Reason}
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
