package report

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/gantt"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/simulation"
)

// policiesPage is what that template sees.
type policiesPage struct {
	heading
	Title, Scope, Verdict    string
	Notes, Warnings          []string
	Targets                  []policySeries // the policies
	Tables                   []words.PolicyTable
	Distributions, Timelines []*chart
}

type policySeries struct {
	figure.Series
	Label  string
	result *cluster.Result
}

// SavePolicies replaces the file at path with a page that compares a simulation's policies.
// The simulation must have had the option Timeline.
func SavePolicies(path string, r *simulation.FleetReport) error {
	const mostUsers = 12
	p := &policiesPage{
		heading: heading{"simulation", "Policies"}, Title: "Scheduling policies",
		Scope: words.FleetScope(r), Verdict: words.FleetVerdict(r), Tables: words.PolicyTables(r, mostUsers),
		Notes: r.Notes, Warnings: r.Warnings,
	}
	for i := range r.Policies {
		if r.Policies[i].Timeline == nil {
			return input.Errorf("a page needs a simulation that kept its timeline")
		}
		p.Targets = append(p.Targets, policySeries{figure.NewSeries(i), r.Policies[i].Policy, &r.Policies[i]})
	}
	p.addDistributions(r.Policies[0].Jobs > 0)
	p.addTimelines(r)
	return store.Write(path, func(w io.Writer) error {
		return writePage(w, "policies.html", p, slices.Concat(p.Distributions, p.Timelines))
	})
}

// lines draws a line for each policy, and returns no chart if none has points. Some of the points, chosen by
// describe's title, show under the pointer.
func (p *policiesPage) lines(
	c *chart, pointsOf func(*cluster.Result) plotter.XYs, describe func(plotter.XY) (title, value string),
) []*chart {
	const mostReadouts, mostKeys = 50, 12
	readouts := map[string][]figure.Value{}
	for i, policy := range p.Targets {
		points := pointsOf(policy.result)
		if len(points) == 0 {
			continue
		}
		line := policy.Line(points)
		line.Width = vg.Length(1 + 1.6*float64(len(p.Targets)-1-i)/float64(len(p.Targets))) // so that none hides another
		c.AddTo(policy.Series, line)
		if len(points) <= mostKeys {
			c.AddTo(policy.Series, figure.Dots{XYs: points, Color: policy.Color, Radius: 2})
		}
		if len(p.Targets) <= mostKeys {
			c.Legend = append(c.Legend, figure.Key{Series: policy.Series, Label: policy.Label, Mark: line})
		}
		for i := 0; i < len(points); i += 1 + (len(points)-2)/mostReadouts {
			title, value := describe(points[i])
			readouts[title] = append(readouts[title],
				figure.Value{X: points[i].X, Y: points[i].Y, Series: policy.ID, Text: value})
		}
	}
	for _, title := range slices.Sorted(maps.Keys(readouts)) {
		c.Readouts = append(c.Readouts, figure.Readout{Heading: title, Values: readouts[title]})
	}
	if c.Readouts == nil {
		return nil
	}
	return []*chart{c}
}

// cumulative turns evenly spaced quantiles into points. A logarithmic axis has no place for zeros.
func cumulative(quantiles []float64) (points plotter.XYs) {
	const least = 1e-15
	for i, quantile := range quantiles {
		if quantile > least {
			points = append(points, plotter.XY{X: quantile, Y: float64(i) / float64(len(quantiles)-1)})
		}
	}
	return points
}

func (p *policiesPage) addDistributions(ofJobs bool) {
	what, title := "tasks", "Latency"
	if ofJobs {
		what, title = "jobs", "Job time"
	}
	percent := func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
	shares := figure.Linear("share of "+what, percent)
	within := func(format func(float64) string) func(plotter.XY) (string, string) {
		return func(at plotter.XY) (string, string) { return percent(at.Y) + " of " + what, format(at.X) }
	}
	p.Distributions = slices.Concat(
		p.lines(&chart{
			Name:    "times",
			Caption: "The share of " + what + " that ended within a time of their arrival. Further left is better.",
			Figure:  &figure.Figure{Title: title, Width: wideWidth, Height: wideHeight, X: figure.LogSeconds("time"), Y: shares},
		}, func(r *cluster.Result) plotter.XYs { return cumulative(r.Timeline.Times) }, within(units.Seconds)),
		p.lines(&chart{
			Name: "slowdown", Caption: "A job's time over the least that it could take on an empty cluster.",
			Figure: &figure.Figure{
				Title: "Slowdown", Width: narrowWidth, Height: narrowHeight, X: figure.Log("slowdown", units.Amount), Y: shares,
			},
		}, func(r *cluster.Result) plotter.XYs { return cumulative(r.Timeline.Slowdowns) }, within(units.Amount)),
		p.lines(&chart{
			Name: "by-size", Caption: "Which jobs a policy favours. A point holds jobs of up to twice its tasks.",
			Figure: &figure.Figure{
				Title: "Mean job time by size", Width: narrowWidth, Height: narrowHeight,
				X: figure.LogSizes("tasks in the job", true), Y: figure.LogSeconds("mean job time"),
			},
		}, func(r *cluster.Result) (points plotter.XYs) {
			for _, size := range r.BySize {
				if size.MeanSeconds > 0 {
					points = append(points, plotter.XY{X: float64(size.Tasks), Y: size.MeanSeconds})
				}
			}
			return points
		}, func(at plotter.XY) (string, string) {
			return fmt.Sprintf("%.0f to %.0f tasks", at.X, 2*at.X-1), units.Seconds(at.Y)
		}))
}

func (p *policiesPage) addTimelines(r *simulation.FleetReport) {
	const mostSchedules, height = 8, 220
	end, inHand := 0.0, "Tasks in hand"
	for _, policy := range r.Policies {
		end = max(end, policy.MakespanSeconds)
	}
	if r.Policies[0].Jobs > 0 {
		inHand = "Jobs in hand"
	}
	unit, unitName := units.TimeUnitFor(end)
	clock := func(at float64) string { return fmt.Sprintf("%.4g %s", at, unitName) }
	overTime := func(name, title, caption string, means func(*cluster.Timeline) []float64) []*chart {
		return p.lines(&chart{Name: name, Caption: caption, Figure: &figure.Figure{
			Title: title, Width: wideWidth, Height: height, X: figure.Linear("time", clock), Y: figure.Linear("", units.Amount),
		}}, func(r *cluster.Result) (points plotter.XYs) {
			for i, mean := range means(r.Timeline) {
				points = append(points, plotter.XY{X: (float64(i) + 0.5) * r.Timeline.StepSeconds / unit, Y: mean})
			}
			return points
		}, func(at plotter.XY) (string, string) { return "At " + clock(at.X), units.Amount(at.Y) })
	}
	p.Timelines = slices.Concat(
		overTime("in-hand", inHand, "Those that have arrived and not ended, as a mean over each short step.",
			func(t *cluster.Timeline) []float64 { return t.Jobs }),
		overTime("slots", "Tasks running",
			"Backups count too. The cluster has "+count(r.Scenario.Cluster.Slots(), "slot")+".",
			func(t *cluster.Timeline) []float64 { return t.Running }))
	for _, policy := range r.Policies[:min(len(r.Policies), mostSchedules)] {
		if f := gantt.Runs(r, &policy, end); f != nil {
			p.Timelines = append(p.Timelines, &chart{Name: "runs-" + policy.Policy, Figure: f,
				Caption: "A row for each slot in use, and a bar for each run of a task. Backups are grey."})
		}
	}
}
