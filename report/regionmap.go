package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/report/figure"
)

// area is what a plan says of an input: its target, or why it has none. The zero value is outside the plan.
type area struct {
	target *target
	lack   string // "infeasible" or "unmeasured"
}

func (f *function) areaAt(p datasets.Point) area {
	switch s := f.plan.SegmentAt(p); {
	case s == nil:
		return area{}
	case s.Target == "":
		return area{lack: s.Label()}
	default:
		return area{target: f.byTarget[s.Target].target}
	}
}

func (a area) series() figure.Series { return cmp.Or(a.target, &target{}).Series }

func (a area) short(width int) string {
	if a.target == nil {
		return a.lack
	}
	return a.target.short(width)
}

// colour is the target's at an opacity, or a grey that is darker where no target will do than where none is known.
func (a area) colour(opacity float64) color.NRGBA {
	switch {
	case a.target != nil:
		return figure.Fade(a.target.Color, opacity)
	case a.lack == "unmeasured":
		return figure.Fade(infeasibleColor, 0.12)
	}
	return figure.Fade(infeasibleColor, min(2.3*opacity, 0.6))
}

// decisive orders the parameters by how often the plan's choice changes along them.
func (s plotting) decisive() []int {
	const lines, steps = 64, 12
	axes, changes := make([]int, len(s.space.names)), make([]int, len(s.space.names))
	for axis := range axes {
		axes[axis] = axis
		for _, through := range s.space.Fill(lines) {
			l := slice{axis: axis, held: through}
			areas := list.Map(s.space.values(axis, steps), func(value int64) area { return s.areaAt(l.at(value)) })
			changes[axis] += len(slices.Compact(areas)) - 1
		}
	}
	slices.SortStableFunc(axes, func(a, b int) int { return changes[b] - changes[a] })
	return axes
}

// mapCharts maps the chosen target over the two parameters that matter most. With more, there is a map at each of a few
// values of the next, and the rest are held in their middles.
func (s plotting) mapCharts() (charts []*chart) {
	if s.plan == nil {
		return nil
	}
	axes := s.decisive()
	x, y := min(axes[0], axes[1]), max(axes[0], axes[1])
	var held datasets.Point
	if len(axes) == 2 {
		return []*chart{s.mapChart(x, y, held, "map")}
	}
	for _, axis := range axes[3:] {
		held[axis] = s.space.round(axis, 0.5)
	}
	third, shares := axes[2], []float64{0.1, 0.37, 0.63, 0.9} // the very ends are often just past what was measured
	values := s.space.values(third, 4*len(shares))
	if len(values) > len(shares) {
		values = slices.Compact(list.Map(shares, func(share float64) int64 { return s.space.round(third, share) }))
	}
	for _, value := range values {
		held[third] = value
		charts = append(charts, s.mapChart(x, y, held, fmt.Sprintf("%s-%d-map", s.space.names[third], value)))
	}
	for _, c := range charts[1:] {
		c.Caption = ""
	}
	if len(charts)%2 == 1 { // the slices start a row of their own
		charts[len(charts)-1].Width = wideWidth
	}
	return charts
}

// grid is the plan over two parameters.
type grid struct {
	xs, ys       []int64
	xEnds, yEnds []float64
	areas        [][]area // by row
}

// block is the cells from a lower left one up to, and not including, an upper right one.
type block struct{ left, right, bottom, top int }

func (g *grid) tile(b block) figure.Tile {
	return figure.Tile{Left: g.xEnds[b.left], Right: g.xEnds[b.right], Bottom: g.yEnds[b.bottom], Top: g.yEnds[b.top]}
}

func (s plotting) mapChart(x, y int, held datasets.Point, kind string) *chart {
	c := &chart{Name: s.Name + "-" + kind, Caption: s.rule(), Figure: &figure.Figure{
		Title: figure.Shorten(s.Name, 32) + ": which target", X: s.space.axis(x), Y: s.space.axis(y),
		Width: wideWidth, Height: wideHeight + 50,
	}}
	c.X.Tight, c.Y.Tight = true, true
	cells := min(max(s.detail.vertices, 48), 200)
	if len(s.space.names) > 2 {
		c.Subtitle = "at " + figure.Shorten(s.space.text(held, x, y), 70)
		c.Width, c.Height, cells = narrowWidth, narrowHeight+50, min(cells, 100)
	}
	g := &grid{xs: s.space.values(x, cells), ys: s.space.values(y, cells*2/3)}
	g.xEnds, g.yEnds = edges(g.xs), edges(g.ys)
	at := func(column, row int) datasets.Point {
		held[x], held[y] = g.xs[column], g.ys[row]
		return held
	}
	g.areas = make([][]area, len(g.ys))
	for row := range g.ys {
		for column := range g.xs {
			g.areas[row] = append(g.areas[row], s.areaAt(at(column, row)))
		}
	}
	labels := g.draw(c)
	if len(s.space.names) == 2 {
		s.drawSites(c)
	}
	c.Add(labels...)
	across := min(s.detail.readouts/5, int(c.Width)/30)
	for _, row := range middles(len(g.ys), across*2/3) {
		for _, column := range middles(len(g.xs), across) {
			c.Readouts = append(c.Readouts, s.mapReadout(at(column, row), float64(g.xs[column]), float64(g.ys[row])))
		}
	}
	return c
}

// middles returns the index in the middle of each of n equal parts of a list, or every index of a shorter one.
func middles(length, n int) []int {
	indices := make([]int, min(length, max(n, 1)))
	for i := range indices {
		indices[i] = (2*i + 1) * length / (2 * len(indices))
	}
	return indices
}

// draw fills and outlines the areas. It returns their labels, which go above all else.
func (g *grid) draw(c *chart) (labels []plot.Plotter) {
	all := list.Distinct(slices.Concat(g.areas...), func(a area) area { return a })
	order := func(a area) int { return cmp.Or(a.series().ID, math.MaxInt32) } // those with no target come last
	slices.SortStableFunc(all, func(a, b area) int { return order(a) - order(b) })
	for _, a := range all {
		if a == (area{}) {
			continue
		}
		fill := a.colour(0.42)
		c.AddTo(a.series(), figure.Tiles{Tiles: list.Map(g.blocks(a), g.tile), Color: fill})
		c.Legend = append(c.Legend, figure.Key{Series: a.series(), Label: a.short(36), Mark: figure.Box{Color: fill}})
		room := g.tile(g.roomiest(a))
		labels = append(labels, figure.Box{Left: room.Left, Right: room.Right, Bottom: room.Bottom, Top: room.Top,
			Color: color.Transparent, Label: a.short(36)})
	}
	c.Add(figure.Segments{Tiles: g.borders(), Color: figure.Paper})
	return labels
}

// blocks covers an area with few rectangles: a run of cells joins the same run in the row below.
func (g *grid) blocks(a area) (all []block) {
	open := map[[2]int]int{}
	for row, areas := range g.areas {
		for left := 0; left < len(areas); left++ {
			right := left
			for right < len(areas) && areas[right] == a {
				right++
			}
			switch at, known := open[[2]int{left, right}]; {
			case right == left:
			case known && all[at].top == row:
				all[at].top++
			default:
				open[[2]int{left, right}], all = len(all), append(all, block{left, right, row, row + 1})
			}
			left = right
		}
	}
	return all
}

// roomiest returns the rectangle within an area that best holds a line of text.
func (g *grid) roomiest(a area) (best block) {
	room := func(b block) float64 {
		width := math.Log(g.xEnds[b.right]/g.xEnds[b.left]) / math.Log(g.xEnds[len(g.xs)]/g.xEnds[0])
		height := math.Log(g.yEnds[b.top]/g.yEnds[b.bottom]) / math.Log(g.yEnds[len(g.ys)]/g.yEnds[0])
		return min(width, 0.4) * min(height, 0.07) * (1 + width*height)
	}
	heights, most := make([]int, len(g.xs)), 0.0
	for row, areas := range g.areas {
		for column, own := range areas {
			heights[column]++
			if own != a {
				heights[column] = 0
			}
		}
		for left := range heights {
			for right, height := left, heights[left]; right < len(heights) && heights[right] > 0; right++ {
				height = min(height, heights[right])
				if right+1 < len(heights) && heights[right+1] >= height {
					continue
				}
				if b := (block{left, right + 1, row + 1 - height, row + 1}); room(b) > most {
					best, most = b, room(b)
				}
			}
		}
	}
	return best
}

// borders returns the lines between different areas, which tell apart two targets that share a colour.
func (g *grid) borders() (lines []figure.Tile) {
	for row, areas := range g.areas {
		for column, a := range areas {
			if column > 0 && a != areas[column-1] {
				lines = append(lines, g.tile(block{column, column, row, row + 1}))
			}
			if row > 0 && a != g.areas[row-1][column] {
				lines = append(lines, g.tile(block{column, column + 1, row, row}))
			}
		}
	}
	return lines
}

// drawSites marks where a function of two parameters was measured, and where a call failed.
func (s plotting) drawSites(c *chart) {
	place := func(p datasets.Point) plotter.XY { return plotter.XY{X: float64(p[0]), Y: float64(p[1])} }
	measured := figure.Dots{XYs: evenly(list.Distinct(s.space.sites, place), s.detail.dots), Radius: 1.1,
		Color: figure.Fade(figure.Ink, 0.5)}
	failed := figure.Dots{Shape: figure.Cross, Color: figure.Ink, Radius: 2.2}
	for _, own := range s.curves {
		for _, run := range own.measured.Samples {
			if run.Status.Failed() {
				failed.XYs = append(failed.XYs, place(run.Point()))
			}
		}
	}
	failed.XYs = evenly(list.Distinct(failed.XYs, func(p plotter.XY) plotter.XY { return p }), s.detail.dots/4)
	c.Add(measured, failed)
	c.Legend = append(c.Legend, figure.Key{Label: "measured", Mark: measured})
	if len(failed.XYs) > 0 {
		c.Legend = append(c.Legend, figure.Key{Label: "a call failed, on some target", Mark: failed})
	}
}

// mapReadout gives the chosen target at an input, and its nearest rivals.
func (s plotting) mapReadout(at datasets.Point, x, y float64) figure.Readout {
	const most = 4
	readout, chosen := figure.Readout{Heading: s.space.text(at)}, s.areaAt(at)
	if chosen.target == nil {
		readout.Values = []figure.Value{{X: x, Y: y, Text: cmp.Or(chosen.lack, "outside the plan")}}
	}
	offers := s.offersAt(at)
	for _, o := range offers[:min(len(offers), most)] {
		readout.Values = append(readout.Values, figure.Value{X: x, Y: y, Series: o.ID, Text: s.offerText(o)})
	}
	return readout
}
