package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/figure"
)

// space is a function's inputs, be they one size or several parameters.
type space struct {
	datasets.Box // that holds what was measured and what was planned
	planned      datasets.Box
	names        []string
	params       datasets.Params // nil for one size
	step         int64           // of the one size
	sites        []datasets.Point
}

// measuredBox holds the inputs at which a model's runs gave a time.
func measuredBox(m *model.Model) datasets.Box {
	if m.Surface != nil {
		return m.Surface.Box
	}
	return datasets.Box{Min: datasets.Point{m.MinSize}, Max: datasets.Point{m.MaxSize}}
}

// sitesOf returns a model's measured inputs, for either kind of function.
func sitesOf(m *model.Model) []model.Site {
	if m.Surface != nil {
		return m.Surface.Sites
	}
	sites := make([]model.Site, len(m.Points))
	for i, p := range m.Points {
		sites[i] = model.Site{At: datasets.Point{p.Size}, Seconds: p.Seconds, Runs: p.Runs}
	}
	return sites
}

func (f *function) params() datasets.Params { return f.curves[0].model.Setup.Params }

func (f *function) newSpace() space {
	s := space{params: f.params(), names: f.params().Names(), step: f.curves[0].model.Setup.Step}
	for _, c := range list.Where(f.curves, func(c *curve) bool { return c.model.Fitted() }) {
		box := measuredBox(c.model)
		s.Box = s.With(box.Min).With(box.Max)
		for _, site := range sitesOf(c.model) {
			s.sites = append(s.sites, site.At)
		}
	}
	if f.plan != nil {
		s.params, s.planned = f.plan.Params, f.plan.Box()
		s.Box = s.With(s.planned.Min).With(s.planned.Max)
	}
	return s
}

// values returns up to about n rising values of a parameter, among those that were asked for.
func (s *space) values(axis, n int) []int64 {
	step := s.step
	if s.params != nil {
		if listed := s.params[axis].Values; listed != nil {
			return spread(listed, n)
		}
		step = s.params[axis].Step
	}
	return slices.Compact(geometric(s.Min[axis], s.Max[axis], max(1, step), n))
}

// inTwos is [countsInTwos] for one parameter.
func (s *space) inTwos(axis int) bool {
	measured := list.Map(evenly(s.sites, 256), func(p datasets.Point) int64 { return p[axis] })
	return countsInTwos(slices.Compact(slices.Sorted(slices.Values(append(measured, s.Min[axis], s.Max[axis])))))
}

func (s *space) axis(axis int) figure.Axis {
	return figure.LogSizes(figure.Shorten(s.names[axis], 40), s.inTwos(axis))
}

// share says how far through a parameter's range a value lies, on a log scale.
func (s *space) share(axis int, value int64) float64 {
	return units.LogRatio(value, s.Min[axis]) / max(units.LogRatio(s.Max[axis], s.Min[axis]), 1e-9)
}

// round returns a value that reads well, about a share of the way through a parameter's range.
func (s *space) round(axis int, share float64) int64 {
	const fine = 64
	choices := s.values(axis, fine)
	if p := s.params[axis]; p.Values == nil && len(choices) > 4 {
		choices = []int64{s.Min[axis], s.Max[axis]}
		base, multiples := int64(10), []int64{1, 2, 5}
		if s.inTwos(axis) {
			base, multiples = 2, multiples[:1]
		}
		for power := int64(1); power < s.Max[axis]; power *= base {
			choices = append(choices, list.Map(multiples, func(multiple int64) int64 { return multiple * power })...)
		}
		choices = slices.DeleteFunc(choices, func(value int64) bool {
			return value < s.Min[axis] || value > s.Max[axis] || value%max(1, p.Step) != 0 && value != s.Max[axis]
		})
	}
	off := func(value int64) float64 { return math.Abs(s.share(axis, value) - share) }
	return slices.MinFunc(choices, func(a, b int64) int { return cmp.Compare(off(a), off(b)) })
}

// text names an input, but for the parameters that are left out.
func (s *space) text(p datasets.Point, without ...int) string {
	if s.params == nil {
		return "size " + sizeText(p[0])
	}
	var pairs []string
	for i, name := range s.names {
		if !slices.Contains(without, i) {
			pairs = append(pairs, name+"="+units.Size(p[i]))
		}
	}
	return strings.Join(pairs, ", ")
}

// fill returns inputs that were asked for, spread evenly on a log scale.
func (s *space) fill() []datasets.Point {
	const enough = 1024
	points := s.planned.Fill(enough)
	for i := range points {
		for axis, p := range s.params {
			if p.Values != nil {
				points[i][axis] = p.Values[int(datasets.Spread(i)[axis]*float64(len(p.Values)))]
			}
		}
	}
	return points
}

// edges returns the ends of a cell for each of the rising values, halfway to its neighbours on a log scale.
func edges(values []int64) []float64 {
	const alone = 1.2
	last := len(values) - 1
	ends := make([]float64, len(values)+1)
	ends[0], ends[last+1] = float64(values[0])/alone, float64(values[last])*alone
	for i := range last {
		ends[i+1] = math.Sqrt(float64(values[i]) * float64(values[i+1]))
	}
	if last > 0 {
		ends[0] = float64(values[0]) * float64(values[0]) / ends[1]
		ends[last+1] = float64(values[last]) * float64(values[last]) / ends[last]
	}
	return ends
}
