// Package gantt draws a schedule: a row for each machine in use, and a bar for
// each task in the colour of its type or program.
package gantt

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/mapping"
)

const (
	mostColours   = 8  // with more kinds than this, all tasks get one colour
	mostNamedRows = 64 // beyond this only some rows are named, and all get thinner
	longestName   = 24
	// Touching tasks of one kind that are each below this share of the makespan are drawn as one bar.
	thinnest = 1.0 / 500
)

// Figure lays a schedule out, with the first machine on top.
func Figure(r *mapping.Report) *figure.Figure {
	usage, places := r.Schedule.Usage(), r.Problem.Places()
	slices.Reverse(usage)
	unit, unitName := units.TimeUnitFor(r.Makespan) // one unit for the whole axis keeps its ticks round
	f := &figure.Figure{
		Title: words.ScheduleTitle(r), Width: 720,
		Height: 110 + vg.Length(min(len(usage), mostNamedRows)*min(max(240/len(usage), 14), 30)),
		X:      figure.Linear("time", func(at float64) string { return fmt.Sprintf("%.6g %s", at, unitName) }),
	}
	names, rowOf := make([]string, len(usage)), map[int]float64{}
	waiting, queued := figure.Fade(figure.Muted, 0.15), false
	for row, u := range usage {
		cluster := r.Problem.Clusters[places[u.Machine].Cluster]
		rowOf[u.Machine] = float64(row)
		if (len(usage)-1-row)%((len(usage)-1)/mostNamedRows+1) == 0 {
			names[row] = fmt.Sprintf("%s (%d)", figure.Shorten(cluster.Name, longestName), u.Machine)
		}
		if wait := cluster.Release(places[u.Machine].Index); wait > 0 {
			f.Add(bar(float64(row), 0, wait/unit, waiting))
			queued = true
		}
	}
	f.Y = figure.Names("", names)
	colourOf := colours(r.Problem.Tasks, f)
	for i, run := range runsOf(r) {
		// Alternating strength shows where one task ends and the next begins.
		box := bar(rowOf[run.Machine], run.Start/unit, run.End/unit, figure.Fade(colourOf(run.task), 0.8-0.14*float64(i%2)))
		if !run.merged && len(usage) <= mostNamedRows {
			box.Label = figure.Shorten(r.Problem.Tasks[run.task].Name, longestName)
		}
		f.Add(box)
	}
	f.Add(figure.Edge{X: r.LowerBound / unit, Color: figure.Ink})
	if queued {
		f.Legend = append(f.Legend, figure.Key{Label: "queue wait", Mark: figure.Box{Color: waiting}})
	}
	f.Legend = append(f.Legend, figure.Key{Label: "makespan " + units.Seconds(r.Makespan) + "; dotted: lower bound"})
	return f
}

func bar(row, from, to float64, fill color.Color) figure.Box {
	return figure.Box{Left: from, Right: to, Bottom: row - 0.4, Top: row + 0.4, Color: fill}
}

// colours gives each kind a colour, in order of appearance, and lists them in the legend.
func colours(tasks []mapping.Task, f *figure.Figure) func(task int) color.NRGBA {
	kinds := list.Distinct(tasks, func(task mapping.Task) string { return task.Kind })
	if len(kinds) > mostColours {
		return func(int) color.NRGBA { return figure.NewSeries(0).Color }
	}
	for i, kind := range kinds {
		mark := figure.Box{Color: figure.Fade(figure.NewSeries(i).Color, 0.8)}
		f.Legend = append(f.Legend, figure.Key{Label: figure.Shorten(kind, longestName), Mark: mark})
	}
	return func(task int) color.NRGBA { return figure.NewSeries(slices.Index(kinds, tasks[task].Kind)).Color }
}

// run is one task, or several too thin to tell apart.
type run struct {
	mapping.Assignment
	task   int // the first
	merged bool
}

// runsOf lists the bars machine by machine. Merging thin ones keeps the file small however many tasks there are.
func runsOf(r *mapping.Report) []run {
	all, tasks, thin := make([]run, len(r.Schedule)), r.Problem.Tasks, thinnest*r.Makespan
	for t, a := range r.Schedule {
		all[t] = run{Assignment: a, task: t}
	}
	slices.SortFunc(all, func(a, b run) int {
		return cmp.Or(a.Machine-b.Machine, cmp.Compare(a.Start, b.Start), a.task-b.task)
	})
	runs := all[:1]
	for _, next := range all[1:] {
		last := &runs[len(runs)-1]
		continues := last.merged && tasks[last.task].Kind == tasks[next.task].Kind && next.End-last.End < thin
		if last.Machine == next.Machine && (continues || next.End-last.Start < thin) {
			last.End, last.merged = max(last.End, next.End), true
		} else {
			runs = append(runs, next)
		}
	}
	return runs
}
