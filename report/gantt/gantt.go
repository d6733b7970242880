// Package gantt draws a schedule: a row for each machine in use, and a bar for
// each task in the colour of its type or program.
package gantt

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/schedule/mapping"
)

const (
	mostColours   = 8  // with more kinds than this, all tasks get one colour
	mostNamedRows = 64 // beyond this only some rows are named, and all get thinner
	longestName   = 24
	// Touching tasks of one kind that are each below this share of the makespan are drawn as one bar.
	thinnest = 1.0 / 500
)

// Chart is a schedule to draw.
type Chart struct {
	Title      string
	Problem    *mapping.Problem
	Schedule   mapping.Schedule
	Kinds      []string // each task's type or program
	LowerBound float64
}

// Figure lays the chart out, with the first machine on top.
func (c Chart) Figure() *figure.Figure {
	usage := c.Schedule.Usage()
	slices.Reverse(usage)
	makespan := c.Schedule.Makespan()
	unit, unitName := units.TimeUnitFor(makespan) // one unit for the whole axis keeps its ticks round
	f := &figure.Figure{
		Title: c.Title, Width: 720, Height: 110 + vg.Length(min(len(usage), mostNamedRows)*min(max(240/len(usage), 14), 30)),
		X: figure.Linear("time", func(at float64) string { return strconv.FormatFloat(at, 'g', 6, 64) + " " + unitName }), Y: figure.Names("", c.rowNames(usage)),
	}
	places, rowOf := c.Problem.Places(), map[int]float64{}
	waiting := figure.Fade(figure.Muted, 0.15)
	queued := false
	for row, u := range usage {
		rowOf[u.Machine] = float64(row)
		if wait := c.Problem.Clusters[places[u.Machine].Cluster].Release(places[u.Machine].Index); wait > 0 {
			f.Add(bar(float64(row), 0, wait/unit, waiting))
			queued = true
		}
	}
	colourOf := c.colours(f)
	for i, run := range c.runs(makespan) {
		// Alternating strength shows where one task ends and the next begins.
		box := bar(rowOf[run.Machine], run.Start/unit, run.End/unit, figure.Fade(colourOf(run.task), 0.8-0.14*float64(i%2)))
		if !run.merged && len(usage) <= mostNamedRows {
			box.Label = figure.Shorten(c.Problem.Tasks[run.task].Name, longestName)
		}
		f.Add(box)
	}
	f.Add(figure.Edge{X: c.LowerBound / unit, Color: figure.Ink})
	if queued {
		f.Legend = append(f.Legend, figure.Key{Label: "queue wait", Mark: figure.Box{Color: waiting}})
	}
	f.Legend = append(f.Legend, figure.Key{Label: fmt.Sprintf("makespan %s; dotted: lower bound", units.Seconds(makespan))})
	return f
}

func bar(row, from, to float64, fill color.Color) figure.Box {
	return figure.Box{Left: from, Right: to, Bottom: row - 0.4, Top: row + 0.4, Color: fill}
}

func (c Chart) rowNames(usage []mapping.Usage) []string {
	places, names := c.Problem.Places(), make([]string, len(usage))
	for row := len(usage) - 1; row >= 0; row -= (len(usage)-1)/mostNamedRows + 1 {
		machine := usage[row].Machine
		names[row] = fmt.Sprintf("%s (%d)", figure.Shorten(c.Problem.Clusters[places[machine].Cluster].Name, longestName), machine)
	}
	return names
}

// colours gives each kind a colour, in order of appearance, and lists them in the legend.
func (c Chart) colours(f *figure.Figure) func(task int) color.NRGBA {
	index := map[string]int{}
	var keys []figure.Key
	for _, kind := range c.Kinds {
		if _, seen := index[kind]; !seen {
			mark := figure.Box{Color: figure.Fade(figure.NewSeries(len(index)).Color, 0.8)}
			index[kind], keys = len(keys), append(keys, figure.Key{Label: figure.Shorten(kind, longestName), Mark: mark})
		}
	}
	if len(keys) > mostColours {
		return func(int) color.NRGBA { return figure.NewSeries(0).Color }
	}
	f.Legend = keys
	return func(task int) color.NRGBA { return figure.NewSeries(index[c.Kinds[task]]).Color }
}

// run is one task, or several too thin to tell apart.
type run struct {
	mapping.Assignment
	task   int // the first
	merged bool
}

// runs lists the bars machine by machine. Merging thin ones keeps the file small however many tasks there are.
func (c Chart) runs(makespan float64) []run {
	all := make([]run, len(c.Schedule))
	for t, a := range c.Schedule {
		all[t] = run{Assignment: a, task: t}
	}
	slices.SortFunc(all, func(a, b run) int { return cmp.Or(a.Machine-b.Machine, cmp.Compare(a.Start, b.Start), a.task-b.task) })
	runs := all[:1]
	for _, next := range all[1:] {
		last := &runs[len(runs)-1]
		continues := last.merged && c.Kinds[last.task] == c.Kinds[next.task] && next.End-last.End < thinnest*makespan
		if last.Machine == next.Machine && (continues || next.End-last.Start < thinnest*makespan) {
			last.End, last.merged = max(last.End, next.End), true
		} else {
			runs = append(runs, next)
		}
	}
	return runs
}
