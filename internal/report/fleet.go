package report

import (
	"context"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/report/figure"
	"github.com/perfkit/perfkit/internal/units"
)

// The most of a matrix that the heat map shows.
const (
	maxRows    = 300
	maxColumns = 16
)

// fleet is the section about the EET matrix.
type fleet struct {
	Shape   string
	Facts   []fact
	Remarks []string
	Charts  []*chart

	system  eet.System
	targets []*target // one a column
}

func (r *Report) describeFleet(ctx context.Context, in Input) (*fleet, error) {
	m := in.Matrix
	f := &fleet{system: eet.System{Matrix: m, Fleet: in.Fleet, Mix: in.Mix}}
	if in.Fleet == nil {
		f.system.Fleet = m.OneOfEach()
	}
	if in.Mix == nil {
		f.system.Mix = m.DefaultMix()
	}
	if err := f.system.Check(); err != nil {
		return nil, err
	}
	for _, name := range m.MachineTypes {
		f.targets = append(f.targets, r.targets.named(name))
	}
	f.Shape = count(len(m.TaskTypes), "task type") + " on " + count(len(m.MachineTypes), "machine type")
	f.score()
	f.Charts = []*chart{f.heatMap()}
	return f, ctx.Err()
}

// machines gives "2 × cpu and 1 × gpu".
func (f *fleet) machines(counts eet.Fleet) string {
	var parts []string
	for j, n := range counts {
		if n > 0 {
			parts = append(parts, grouped(n)+" × "+f.targets[j].Label())
		}
	}
	return list(parts)
}

func (f *fleet) score() {
	score, mix := f.system.Score(), "the given mix of tasks"
	if slices.Min(f.system.Mix) == slices.Max(f.system.Mix) {
		mix = "an even mix of tasks"
	}
	fleet := fmt.Sprintf("%s, on %s from one shared queue", f.machines(f.system.Fleet), mix)
	if score.Throughput == 0 {
		f.Remarks = []string{"HEET is not defined for " + fleet + ": no machine type of the fleet can run every task type."}
		return
	}
	f.Facts = []fact{
		{units.Seconds(score.HEETSeconds), "HEET"},
		{units.Seconds(score.SHEETSeconds), "S-HEET"},
		{units.Amount(score.Throughput), "tasks a second"},
	}
	f.Remarks = []string{"The figures are for " + fleet + ". HEET is the time that a task would take on as many identical " +
		"machines with the same throughput; S-HEET is that over the number of machines. Lower is better."}
	var idle []string
	for j, seconds := range f.system.Matrix.MeanSeconds(f.system.Mix) {
		if f.system.Fleet[j] > 0 && !eet.CanRun(seconds) {
			idle = append(idle, f.targets[j].Label())
		}
	}
	if idle != nil {
		f.Remarks = append(f.Remarks, "A machine type that cannot run every task type delivers nothing from a shared queue: "+list(idle)+".")
	}
}

func (f *fleet) heatMap() *chart {
	m := f.system.Matrix
	columns := f.targets[:min(len(f.targets), maxColumns)]
	rows := make([]int, len(m.TaskTypes))
	for i := range rows {
		rows[i] = i
	}
	rows = evenly(rows, maxRows)
	slices.Reverse(rows) // the axis runs upwards

	const rowHeight, frame, cellRoom = 17, 80, 110
	c := &chart{Name: "eet", Figure: &figure.Figure{
		Title: "Expected execution time", Width: wideWidth, Height: vg.Length(frame + rowHeight*len(rows)),
	}}
	c.Caption = "Each row is shaded against its own fastest machine type."
	if len(rows) < len(m.TaskTypes) || len(columns) < len(f.targets) {
		c.Caption += fmt.Sprintf(" Of %s, this shows %d evenly chosen rows and the first %d columns; HEET counts them all.", f.Shape, len(rows), len(columns))
	}
	var rowNames, columnNames []string
	for _, t := range columns {
		name := figure.Shorten(t.Name, cellRoom/len(columns))
		if t.Simulated != "" {
			name += "\n(simulated)"
		}
		columnNames = append(columnNames, name)
	}
	worst := 2.0
	for _, i := range rows {
		rowNames = append(rowNames, figure.Shorten(m.TaskTypes[i], 40))
		worst = max(worst, slowdown(m.Seconds[i]))
	}
	c.X, c.Y = figure.Names("", columnNames), figure.Names("", rowNames)
	for y, i := range rows {
		c.Readouts = append(c.Readouts, figure.Readout{Heading: m.TaskTypes[i], Values: make([]figure.Value, len(columns))})
		for x, t := range columns {
			box, text := heatCell(m.Seconds[i][x], slices.Min(m.Seconds[i]), worst)
			box.Left, box.Right, box.Bottom, box.Top = float64(x)-0.495, float64(x)+0.495, float64(y)-0.47, float64(y)+0.47
			c.AddTo(t.Series, box)
			c.Readouts[y].Values[x] = figure.Value{X: float64(x), Y: float64(y), Series: t.ID, Text: text}
		}
	}
	c.Legend = []figure.Key{{Label: "fastest", Mark: figure.Box{Color: shade(0)}}}
	for _, depth := range []float64{1.0 / 3, 2.0 / 3, 1} {
		c.Legend = append(c.Legend, figure.Key{Label: times(math.Pow(worst, depth)) + " as long", Mark: figure.Box{Color: shade(depth)}})
	}
	return c
}

// slowdown is a row's longest time over its shortest.
func slowdown(row []float64) float64 {
	fastest, ratio := slices.Min(row), 1.0
	for _, seconds := range row {
		if eet.CanRun(seconds) {
			ratio = max(ratio, seconds/fastest)
		}
	}
	return ratio
}

func heatCell(seconds, fastest, worst float64) (box figure.Box, readout string) {
	if !eet.CanRun(seconds) {
		return figure.Box{Color: figure.Paper, Label: "–", LabelColor: figure.Muted}, "cannot run"
	}
	depth := math.Log(seconds/fastest) / math.Log(worst)
	box = figure.Box{Color: shade(depth), Label: units.Seconds(seconds)}
	if depth > 0.6 {
		box.LabelColor = figure.Paper
	}
	return box, box.Label + "\t" + times(seconds/fastest) + " the fastest"
}

// shade runs from near white to a dark slate that is no target's colour.
func shade(depth float64) color.NRGBA {
	between := func(light, dark float64) uint8 { return uint8(light + depth*(dark-light)) }
	return color.NRGBA{R: between(0xee, 0x24), G: between(0xf3, 0x3b), B: between(0xf8, 0x53), A: 0xff}
}
