package text

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/segment"
)

// regionTable is the outline of a plan of several parameters.
func regionTable(f *segment.Function) *terminal.Table {
	const nearlyAll = 0.995
	header := []string{"where", "of inputs", "target", "mean time"}
	if f.Priced {
		header = append(header, "cost a million")
	}
	t := terminal.NewTable(header...)
	for _, r := range f.Outline {
		s := f.Segments[r.Segment]
		row := []string{r.Where, words.Share(r.Share), s.Label()}
		if r.Where == "" {
			row[0] = "everywhere"
		}
		if r.Purity < nearlyAll {
			row[2] += fmt.Sprintf(" (%.0f%%)", 100*r.Purity)
		}
		if s.Target != "" {
			row = append(row, units.Seconds(r.Seconds), perMillion(r.USD))[:len(header)]
		}
		t.Add(row...)
	}
	return t
}

// sayDetails adds what a plan's table leaves out: the exact shares of an outline, and the targets' settings and batches.
func sayDetails(w io.Writer, f *segment.Function) {
	if f.Params != nil && len(f.Segments) > 1 {
		shares := list.Map(f.Segments, func(s segment.Segment) string { return s.Label() + " " + words.Share(s.Part.Share) })
		say(w, "That is an outline, with the share of each region that its target takes: the plan follows the curved edges. "+
			"In all: %s.", strings.Join(shares, ", "))
	}
	used := list.Where(f.Targets, func(t *segment.PricedTarget) bool { return t.Candidate })
	for _, t := range used {
		if settings := t.Model.Setup.Settings; settings != nil {
			pairs := list.Map(settings, func(s datasets.Setting) string { return s.Name + "=" + s.Value })
			say(w, "%s is %s.", t.Name, strings.Join(pairs, ", "))
		}
	}
	if slices.ContainsFunc(used, func(t *segment.PricedTarget) bool {
		return t.Model.Setup.Items > 1 || t.Model.Setup.ItemsParam != ""
	}) {
		say(w, "A call serves several requests. Costs are for one request, and times for the whole call, "+
			"without the wait to fill it.")
	}
}
