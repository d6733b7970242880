package report

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/figure"
)

// detail is how much of each curve is drawn. It falls as curves are added, to keep the page quick.
type detail struct {
	dots     int // runs
	vertices int // of a model's line
	readouts int // sizes that answer the pointer
}

func detailFor(curves int) detail {
	share := func(page, least, most int) int { return min(max(page/curves, least), most) }
	return detail{dots: share(12_000, 24, 1200), vertices: share(20_000, 32, 800), readouts: share(3000, 12, 80)}
}

// trace is what is drawn of a curve, as sizes and seconds.
type trace struct {
	*curve
	figure.Series // the target's, or its faint form
	runs, warmups plotter.XYs
	stretches     [][]vertex // the model's line, broken where the function cannot run
}

type vertex struct {
	size float64
	model.Prediction
}

func newTrace(c *curve, d detail, faint bool) trace {
	t := trace{curve: c, Series: c.Series}
	if faint {
		t.Series = c.Faint()
	}
	if c.model.Surface != nil { // what is drawn depends on the slice
		return t
	}
	samples := c.samples()
	t.stretches = stretches(c.model, d.vertices)
	t.runs, t.warmups = thin(samples, datasets.OK, d.dots), thin(samples, datasets.Warmup, d.dots/8)
	t.runs = slices.DeleteFunc(t.runs, func(p plotter.XY) bool { return wasDropped(c.model.Dropped, p) })
	return t
}

// samples returns the runs, or else the model's mean at each measured input.
func (c *curve) samples() []datasets.Sample {
	if c.measured.Samples != nil {
		return c.measured.Samples
	}
	return list.Map(sitesOf(c.model), func(site model.Site) datasets.Sample {
		if c.model.Surface != nil {
			return datasets.Sample{At: &site.At, Seconds: site.Seconds}
		}
		return datasets.Sample{Size: site.At[0], Seconds: site.Seconds}
	})
}

// wasDropped allows for the rounding of times in a models file.
func wasDropped(drops []clean.Drop, run plotter.XY) bool {
	return slices.ContainsFunc(drops, func(d clean.Drop) bool {
		return float64(d.Size) == run.X && math.Abs(d.Seconds-run.Y) < 1e-4*run.Y
	})
}

func stretches(m *model.Model, vertices int) [][]vertex {
	sizes := slices.Concat(spread(m.Knots(), vertices), geometric(m.MinSize, m.MaxSize, 1, min(vertices/4, 120)))
	for _, l := range m.Limits {
		sizes = append(sizes, l.Min-1, l.Min, l.Max+1)
	}
	slices.Sort(sizes)
	lines := [][]vertex{nil}
	for _, size := range slices.Compact(sizes) {
		if p := m.Envelope(size); p.Reason == "" && !p.Extrapolated {
			lines[len(lines)-1] = append(lines[len(lines)-1], vertex{float64(size), p})
		} else {
			lines = append(lines, nil)
		}
	}
	return slices.DeleteFunc(lines, func(line []vertex) bool { return line == nil })
}

// geometric returns about n multiples of step, evenly spaced on a log scale. They may repeat.
func geometric(lowest, highest, step int64, n int) []int64 {
	sizes := make([]int64, n)
	for i := range sizes {
		size := float64(lowest) * math.Pow(float64(highest)/float64(lowest), float64(i)/float64(n-1))
		sizes[i] = min(max(int64(math.Round(size/float64(step)))*step, lowest), highest)
	}
	return sizes
}

// spread returns at most about n of the rising sizes, with both ends, evenly spaced on a log scale.
func spread(sizes []int64, n int) []int64 {
	if len(sizes) <= n {
		return sizes
	}
	return slices.Compact(list.Map(geometric(sizes[0], sizes[len(sizes)-1], 1, n), func(wanted int64) int64 {
		at, _ := slices.BinarySearch(sizes, wanted)
		return sizes[at]
	}))
}

// evenly returns at most n of the items.
func evenly[T any](items []T, n int) []T {
	chosen := make([]T, min(n, len(items)))
	for i := range chosen {
		chosen[i] = items[i*len(items)/len(chosen)]
	}
	return chosen
}

// thin returns at most about `most` of the timed samples with a status. It keeps one run in each
// cell of a log-log grid, so a crowd thins out while a run that stands alone is always drawn.
func thin(samples []datasets.Sample, status datasets.Status, most int) plotter.XYs {
	var points plotter.XYs
	// The bits of a positive float rise as its logarithm does: 52 of them are a doubling.
	const finestShift, coarsestShift = 52 - 7, 62
	cell := func(p plotter.XY, shift int) uint64 {
		return math.Float64bits(p.X)>>shift<<32 | math.Float64bits(p.Y)>>shift
	}
	seen, shift := map[uint64]struct{}{}, finestShift
	add := func(p plotter.XY) {
		key := cell(p, shift)
		if _, taken := seen[key]; !taken {
			seen[key], points = struct{}{}, append(points, p)
		}
	}
	for i := range samples {
		if s := &samples[i]; s.Status == status && s.Seconds > 0 {
			add(plotter.XY{X: float64(s.Size), Y: s.Seconds})
		}
		for len(points) > most && shift < coarsestShift {
			crowded := points
			points, shift = points[:0], shift+1
			clear(seen)
			for _, p := range crowded {
				add(p)
			}
		}
	}
	return points
}

// measuredSizes returns, in order, the sizes at which any of the function's targets gave a time.
func (f *function) measuredSizes() (sizes []int64) {
	for _, c := range f.curves {
		for _, p := range c.model.Points {
			sizes = append(sizes, p.Size)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// countsInTwos guesses whether the sizes were chosen in powers of two, as 64Ki is, or of ten, as 10k is.
func countsInTwos(sizes []int64) bool {
	votes := 0
	for i, size := range sizes {
		weight := 1
		if i == 0 || i == len(sizes)-1 { // the ends are the user's own numbers
			weight += len(sizes) / 2
		}
		switch {
		case size%10 == 0 && size%128 != 0 || size%1000 == 0:
			votes -= weight
		case bits.TrailingZeros64(uint64(size)) >= 2:
			votes += weight
		}
	}
	return votes > 0
}

// readoutSizes are the measured sizes, and others in the wide gaps between them.
func (f *function) readoutSizes(measured []int64, n int) []int64 {
	step := max(1, f.curves[0].model.Setup.Step)
	chosen := spread(measured, n)
	sizes, lowest, highest := slices.Clone(chosen), chosen[0], chosen[len(chosen)-1]
	gap := math.Pow(float64(highest)/float64(lowest), 1/float64(n))
	for _, size := range geometric(lowest, highest, step, n/2) {
		at, found := slices.BinarySearch(chosen, size)
		if !found && float64(chosen[at]) > gap*float64(size) && float64(size) > gap*float64(chosen[at-1]) {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}
