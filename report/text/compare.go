package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/segment"
)

// mostComparedRows keeps a comparison readable, and within what a pull request's comment may hold.
const mostComparedRows = 100

// Comparison writes a verdict, the changes of time with regressions first, and the changes of plan.
func Comparison(w io.Writer, c *segment.Comparison) error {
	return comparison{c, terminalPage{w}}.write()
}

// ComparisonMarkdown is [Comparison] for a pull request. Names are code spans, so they make no links or mentions.
func ComparisonMarkdown(w io.Writer, c *segment.Comparison) error {
	return comparison{c, markdownPage{w}}.write()
}

type comparison struct {
	*segment.Comparison
	page
}

// page lays a comparison out for a terminal or as Markdown.
type page interface {
	headline(text string)
	line(text string)
	table(rows [][]string) error // the first row is the header
	name(text string) string     // users' text, made safe
}

func (r comparison) write() error {
	against := ""
	if r.Baseline != "" {
		against = fmt.Sprintf(" Each target is compared with %s, the old side.", r.name(r.Baseline))
	}
	r.headline(r.verdict() + against + r.missing())
	rows := r.rows()
	if len(rows) == 0 {
		return nil
	}
	header := []string{"function", "target", r.inputs(), "result", "change", "95% interval", "confidence"}
	if err := r.table(append([][]string{header}, rows[:min(len(rows), mostComparedRows)]...)); err != nil {
		return err
	}
	if len(rows) > mostComparedRows {
		r.line(fmt.Sprintf("And %d more rows, which the JSON lists.", len(rows)-mostComparedRows))
	}
	for _, curve := range r.Curves {
		for _, change := range curve.Changes {
			if change.Kind.IsRegression() && change.Reason != "" {
				r.line(fmt.Sprintf("%s on %s %s.", r.name(curve.Function), r.name(curve.Target), r.reason(change)))
			}
		}
	}
	r.writeMachines()
	if r.Baseline != "" || r.pairs() > 0 {
		return nil
	}
	return r.writePlans()
}

// inputs is the title of the column that says where.
func (r comparison) inputs() string {
	if slices.ContainsFunc(r.Curves, func(c compare.Curve) bool { return c.Params != nil }) {
		return "inputs"
	}
	return "sizes"
}

// span names sizes or a region. A region and the reason for its failures hold the names of users' parameters.
func (r comparison) span(lowest, highest int64, region *compare.Region) string {
	if region != nil {
		return r.name(region.Where)
	}
	return sizeSpan(lowest, highest)
}

func (r comparison) reason(c compare.Change) string {
	if c.Region != nil && c.Kind == compare.NowFails {
		return r.name(c.Reason)
	}
	return c.Reason
}

// pairs counts those that were made for the comparison.
func (r comparison) pairs() (pairs int) {
	for _, curve := range r.Curves {
		pairs += curve.Pairs
	}
	return pairs
}

// writeMachines says what the runs were, and how much other load they met.
func (r comparison) writeMachines() {
	var text []string
	if pairs := r.pairs(); pairs > 0 {
		text = append(text, fmt.Sprintf("Judged from %s of runs.", counted(pairs, "pair")))
	}
	if at := slices.IndexFunc(r.Curves, func(c compare.Curve) bool { return c.LoadNotCompared }); at >= 0 {
		text = append(text, fmt.Sprintf("%s on %s was compared one call at a time. To compare it under load, "+
			"profile both sides with the same concurrency.", r.name(r.Curves[at].Function), r.name(r.Curves[at].Target)))
	}
	busy := list.Where(r.Curves, func(c compare.Curve) bool { return c.Machine != nil })
	if len(busy) > 0 {
		waited := func(c compare.Curve) float64 { return c.Machine.OldWaited + c.Machine.NewWaited }
		curve := slices.MaxFunc(busy, func(a, b compare.Curve) int { return cmp.Compare(waited(a), waited(b)) })
		m, name := curve.Machine, r.curveName(curve)
		if m.OldWallPerCPU > 0 {
			text = append(text, fmt.Sprintf("Runs of %s took %.1f times their CPU time on the old side and %.1f times on "+
				"the new, and nothing recorded whether they slept or waited for a core.", name, m.OldWallPerCPU, m.NewWallPerCPU))
		} else {
			text = append(text, fmt.Sprintf("The machine was busy: runs of %s waited for a core %s of the time on the old "+
				"side and %s on the new.", name, units.Percent(m.OldWaited), units.Percent(m.NewWaited)))
		}
		text = append(text, "The intervals allow for that.")
	}
	switch {
	case r.Regression || !r.Unclear:
	case r.pairs() > 0:
		text = append(text, "A larger budget or threshold would settle it.")
	default:
		text = append(text, "Measuring both sides in pairs would settle it.")
	}
	if len(text) > 0 {
		r.line(strings.Join(text, " "))
	}
}

// rows puts regressions first, then improvements and missing sizes, then the curves with neither.
func (r comparison) rows() [][]string {
	const endless = 1000 // times
	var worse, better, others [][]string
	for _, curve := range r.Curves {
		row := func(cells ...string) []string {
			names := []string{r.name(curve.Function), r.name(curve.Target)}
			return slices.Concat(names, cells, make([]string, 5-len(cells)))
		}
		timed := func(of compare.Range, result, confidence string) []string {
			if of.Concurrency > 0 {
				result += fmt.Sprintf(" with %d in flight", of.Concurrency)
			}
			interval := signed(of.Low) + ".." + signed(of.High)
			if 1+of.High > endless*(1+of.Low) {
				interval = "too few runs"
			}
			return row(r.span(of.Min, of.Max, of.Region), result, signed(of.Change), interval, confidence)
		}
		for _, change := range curve.Changes {
			cells := row(r.span(change.Min, change.Max, change.Region), string(change.Kind))
			if change.Reason == "" {
				cells = timed(change.Range, string(change.Kind), confidenceText(change.Confidence))
			}
			if change.Kind.IsRegression() {
				worse = append(worse, cells)
			} else {
				better = append(better, cells)
			}
		}
		for _, of := range curve.Missing {
			if curve.Overall != nil {
				better = append(better, row(r.span(of.Min, of.Max, of.Region), "not compared"))
			}
		}
		for _, of := range curve.Unclear {
			others = append(others, timed(of, "unclear", ""))
		}
		switch overall := curve.Overall; {
		case len(curve.Changes)+len(curve.Unclear) > 0:
		case overall == nil:
			others = append(others, row("", curve.Skipped))
		default:
			others = append(others, timed(*overall, "same", ""))
		}
	}
	return slices.Concat(worse, better, others)
}

func (r comparison) writePlans() error {
	rows := [][]string{{"function", r.inputs(), "old plan", "new plan"}}
	target := func(name *string, unmeasured bool) string {
		if name == nil {
			return segment.Segment{Unmeasured: unmeasured}.Label()
		}
		return r.name(*name)
	}
	var within string
	for _, plan := range r.Plans {
		for _, move := range plan.Moves {
			if move.Noise {
				within = ", apart from small shifts that may be noise"
			} else {
				where := r.span(move.Min, move.Max, move.Region)
				if move.Region != nil {
					where = fmt.Sprintf("%s of all, within %s", units.Percent(move.Share), where)
				}
				rows = append(rows, []string{r.name(plan.Function), strings.TrimSuffix(where, ", within "+r.name("all")),
					target(move.Old, move.OldUnmeasured), target(move.New, move.NewUnmeasured)})
			}
		}
	}
	switch {
	case len(r.Plans) == 0:
		r.line("Give an objective to see whether the choice of target changes too.")
	case len(rows) == 1:
		r.line("The plan stays the same" + within + ".")
	default:
		r.line("The plan changes:")
		return r.table(rows[:min(len(rows), 1+mostComparedRows)])
	}
	return nil
}

func signed(change float64) string {
	if change < 0 {
		return units.Percent(change)
	}
	return "+" + units.Percent(change)
}

func confidenceText(confidence float64) string {
	if confidence > 0.999 {
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*confidence)
}
