package eet

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// This file chooses and names the inputs that stand for a function's task types.

// defaultSizes is how many a function gets when none are given.
const defaultSizes = 5

func (f *function) params() datasets.Params { return f.fitted()[0].Setup.Params }

func (f *function) at(p datasets.Point) taskType { return taskType{f, p, []Request{{p, 1}}} }

func (t taskType) name() string {
	values := list.Map(t.at.Values(), func(value int64) string { return strconv.FormatInt(value, 10) })
	for i, p := range t.function.params() {
		values[i] = p.Name + "=" + values[i]
	}
	return t.function.name + "@" + strings.Join(values, ",")
}

// points returns the given inputs that are of the function's kind, or some of its own if none are given at all.
func (f *function) points(sizes []int64, texts []string) (points []datasets.Point, err error) {
	params := f.params()
	switch none := len(sizes)+len(texts) == 0; {
	case none && params != nil:
		return f.spreadPoints(), nil
	case none:
		sizes = f.spreadSizes()
	case params == nil && len(sizes) == 0:
		return nil, input.Errorf("%s has one size and no parameters: give it sizes, or leave it out", f.name)
	}
	if params == nil {
		return list.Map(sizes, func(size int64) datasets.Point { return datasets.Point{size} }), nil
	}
	for _, text := range texts {
		if values, err := units.ParsePoint(text, params.Names()); err == nil { // otherwise it is another function's
			var p datasets.Point
			copy(p[:], values)
			points = append(points, p)
		}
	}
	if points == nil {
		return nil, input.Errorf("%s: give BuildOptions.At a value for each of %s",
			f.name, strings.Join(params.Names(), ", "))
	}
	return points, nil
}

// checkPoint refuses a point that is no function's, with the fault that the first function of several parameters finds.
func (b *builder) checkPoint(text string) (first error) {
	for _, f := range b.functions {
		if f.params() == nil {
			continue
		}
		_, err := units.ParsePoint(text, f.params().Names())
		if err == nil {
			return nil
		}
		first = cmp.Or(first, input.Errorf("%s: %w", f.name, err))
	}
	return cmp.Or(first, input.Errorf("BuildOptions.At is for functions of several parameters, and there is none"))
}

// spreadPoints returns measured points from the quickest to the slowest, of those that most targets know.
func (f *function) spreadPoints() (points []datasets.Point) {
	var sites []model.Site
	most := 0
	for _, site := range slices.MaxFunc(f.fitted(), func(a, b *model.Model) int {
		return cmp.Compare(a.Surface.Points, b.Surface.Points)
	}).Surface.Sites {
		known := len(list.Where(f.fitted(), func(m *model.Model) bool { return m.At(site.At).Evidence != model.Unmeasured }))
		if known > most {
			sites, most = nil, known
		}
		if known == most {
			sites = append(sites, site)
		}
	}
	slices.SortStableFunc(sites, func(a, b model.Site) int { return cmp.Compare(a.Seconds, b.Seconds) })
	for k := 0.0; k < defaultSizes && sites != nil; k++ {
		quickest, slowest := sites[0].Seconds, sites[len(sites)-1].Seconds
		wanted := quickest * math.Pow(slowest/quickest, k/(defaultSizes-1))
		away := func(s model.Site) float64 { return math.Abs(math.Log(s.Seconds / wanted)) }
		points = append(points, slices.MinFunc(sites, func(a, b model.Site) int { return cmp.Compare(away(a), away(b)) }).At)
	}
	return points
}

// spreadSizes spans the sizes that every target was measured at and some target can run.
// If the targets have none in common, it spans all that any can run.
func (f *function) spreadSizes() []int64 {
	var step, commonLow, commonHigh, low, high int64 = 1, 1, units.MaxSize, units.MaxSize, 0
	for _, m := range f.fitted() {
		working := slices.DeleteFunc(m.Knots(), func(size int64) bool { return m.Predict(size).Reason != "" })
		if len(working) > 0 {
			step, commonLow, commonHigh = max(step, m.Setup.Step), max(commonLow, m.MinSize), min(commonHigh, m.MaxSize)
			low, high = min(low, working[0]), max(high, working[len(working)-1])
		}
	}
	if max(low, commonLow) < min(high, commonHigh) {
		low, high = max(low, commonLow), min(high, commonHigh)
	}
	if low > high { // it never worked
		return nil
	}
	if first, last := (low+step-1)/step, high/step; first <= last {
		low, high = first, last
	} else {
		step = 1
	}
	sizes := make([]int64, defaultSizes)
	for k := range sizes {
		steps := float64(low) * math.Pow(float64(high)/float64(low), float64(k)/(defaultSizes-1))
		sizes[k] = min(max(int64(math.Round(steps)), low), high) * step
	}
	return sizes
}
