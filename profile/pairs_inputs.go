package profile

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/profile/sampling"
)

// MaxPairedSizes is the longest list of sizes that a [Match] takes, and the most points.
const MaxPairedSizes = 64

// pairedInputs is where a match runs both sides, and what of the old side's domain the new does not take.
type pairedInputs struct {
	sizes   []int64
	points  []datasets.Point // in place of sizes, by the product of their values
	order   []int            // see [compare.Order]
	missing []compare.Sizes
}

func (m Match) inputs() (in pairedInputs, err error) {
	before, after := m.Old.Spec, m.New.Spec
	if before.Params == nil && after.Params == nil {
		in.sizes, in.missing, err = m.sizes()
		return in, err
	}
	was, is := before.Params.Names(), after.Params.Names()
	order, ok := compare.Order(was, is)
	if !ok {
		return in, input.Errorf("the old %s has %s and the new one %s: give both the same parameters",
			after.Name, strings.Join(was, ", "), strings.Join(is, ", "))
	}
	old := list.Map(order, func(at int) datasets.Param { return before.Params[at] })
	asked, err := spreadOver(old)
	if err != nil {
		return in, err
	}
	in.order, in.points = order, list.Where(asked, takerOf(after.Params))
	if len(in.points) < len(asked) {
		lost := slices.DeleteFunc(slices.Clone(asked), takerOf(after.Params))
		in.missing = []compare.Sizes{{Region: compare.Around(is, lost, asked)}}
		others, err := spreadOver(after.Params)
		if err != nil {
			return in, err
		}
		in.points = append(in.points, list.Where(others, func(p datasets.Point) bool {
			return takerOf(old)(p) && !slices.Contains(asked, p)
		})...)
	}
	if len(in.points) == 0 {
		return in, input.Errorf("the old and the new %s have no point in common", after.Name)
	}
	in.points = in.points[:min(len(in.points), MaxPairedSizes)]
	slices.SortStableFunc(in.points, func(a, b datasets.Point) int { return cmp.Compare(a.Product(), b.Product()) })
	return in, nil
}

// spreadOver returns every combination of a few listed values, or else two corners and some points for each parameter.
func spreadOver(params datasets.Params) ([]datasets.Point, error) {
	combinations := 1
	for _, p := range params {
		combinations = min(combinations*len(p.Values), MaxPairedSizes+1)
	}
	if combinations == 0 || combinations > MaxPairedSizes {
		combinations = 4 + 4*len(params)
	}
	return sampling.Spread(params, combinations, 1)
}

func takerOf(params datasets.Params) func(datasets.Point) bool {
	return func(at datasets.Point) bool {
		for i, p := range params {
			if axis := (Spec{Sizes: p.Values, MinSize: p.Min, MaxSize: p.Max, Step: p.Step}); !axis.takes(at[i]) {
				return false
			}
		}
		return true
	}
}

// sizes returns those to run both sides at, and those of the old side that the new does not take.
func (m Match) sizes() (sizes []int64, missing []compare.Sizes, err error) {
	before, after := m.Old.Spec, m.New.Spec
	candidates := before.spread()
	if len(before.Sizes) == 0 { // a range takes any size, so the new side's can stand in for the old side's
		candidates = slices.Concat(list.Where(after.spread(), before.takes), list.Where(candidates, func(size int64) bool {
			return size < after.spread()[0] || size > slices.Max(after.spread())
		}))
		slices.Sort(candidates)
	}
	for _, size := range candidates {
		if after.takes(size) {
			sizes = append(sizes, size)
		} else {
			missing = append(missing, compare.Sizes{Min: size, Max: size})
		}
	}
	switch {
	case len(sizes) == 0:
		return nil, nil, input.Errorf("the old and the new %s have no size in common", after.Name)
	case len(sizes) > MaxPairedSizes:
		return nil, nil, input.Errorf("%s lists %d sizes, and a comparison in pairs takes at most %d: list fewer",
			after.Name, len(sizes), MaxPairedSizes)
	}
	return sizes, missing, nil
}

func (s *Spec) takes(size int64) bool {
	if len(s.Sizes) > 0 {
		return slices.Contains(s.Sizes, size)
	}
	return s.MinSize <= size && size <= s.MaxSize && size%max(s.Step, 1) == 0
}

// spread returns the listed sizes, or else both ends of the range and a few between, up to ten times apart.
// A ratio needs no shape of a curve, and more sizes would each get fewer pairs.
func (s *Spec) spread() []int64 {
	if len(s.Sizes) > 0 {
		return s.Sizes
	}
	const fewestSteps = 2
	step := max(s.Step, 1)
	lowest, highest := (s.MinSize+step-1)/step, s.MaxSize/step
	span := units.LogRatio(highest, lowest)
	steps := max(math.Ceil(span/math.Log(10.1)), fewestSteps)
	sizes := []int64{lowest * step, highest * step}
	for i := 1.0; i < steps; i++ {
		exact := float64(lowest) * math.Exp(span*i/steps)
		digit := math.Pow10(max(0, int(math.Log10(exact))-1))
		sizes = append(sizes, min(max(int64(math.Round(exact/digit)*digit), lowest), highest)*step)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}
