package segment

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// A segment's promise holds for its worst aligned size. But a request's own size is known when it is routed, and a
// round one may be in time on a cheaper target, or where no other size is.

// Aligned is an exception to a function's segments: the multiples of a unit within a range, and their target.
// That is always one that the segments use too, so exceptions add no instances.
type Aligned struct {
	MultipleOf int64   `json:"multiple_of"`
	Segment    Segment `json:"segment"`
}

// maxAligned bounds the exceptions of a function, since routing tries them in turn.
const maxAligned = 256

// exception returns the segment that an exception gives a size, or nil.
func (f *Function) exception(size int64) *Segment {
	for i := range f.Aligned {
		if a := &f.Aligned[i]; a.Segment.Min <= size && size <= a.Segment.Max && size%a.MultipleOf == 0 {
			return &a.Segment
		}
	}
	return nil
}

// planAligned plans again for the multiples of each unit that a target in use depends on, the largest first.
func (r request) planAligned() {
	used := list.Where(r.Targets, func(t *PricedTarget) bool {
		return slices.ContainsFunc(r.Segments, func(s Segment) bool { return s.Target == t.Name })
	})
	steps := map[int64]bool{}
	for _, t := range used {
		for _, a := range t.Model.Alignments {
			factor := a.Unit / units.GCD(a.Unit, r.Step)
			if a.Kind == model.Remainder && factor > 1 && factor <= r.domain.max/r.Step {
				steps[factor*r.Step] = true
			}
		}
	}
	for _, step := range slices.Backward(slices.Sorted(maps.Keys(steps))) {
		r.Aligned = append(r.Aligned, r.exceptions(used, step)...)
	}
	r.Aligned = r.Aligned[:min(len(r.Aligned), maxAligned)]
}

// exceptions returns where the multiples of a step do better than the segments, by more than the models' error.
func (r request) exceptions(used []*PricedTarget, step int64) (found []Aligned) {
	within := func(s span) span { return span{roundUp(s.min, step), roundDown(s.max, step)} }
	domain := within(r.domain)
	if domain.min > domain.max {
		return nil
	}
	round := *r.Function
	round.Step, round.Targets = step, list.Map(used, func(t *PricedTarget) *PricedTarget {
		target, m := *t, *t.Model
		m.Setup.Step, target.Model = step, &m
		return &target
	})
	p := newPlanner(&round, domain).at(r.ObjectiveSeconds)
	for _, better := range p.pieces() {
		for _, s := range r.Segments {
			part := piece{within(span{max(better.min, s.Min), min(better.max, s.Max)}), better.label}
			if part.min > part.max || part.label.target == nil {
				continue
			}
			usual := slices.IndexFunc(p.targets, func(t *PricedTarget) bool {
				return t.Name == s.Target && t.calls == s.Concurrency
			})
			if usual < 0 || math.IsInf(p.extraCost(piece{part.span, choice{target: p.targets[usual]}}, []piece{part}), 1) {
				found = append(found, Aligned{step, p.segment(part)})
			}
		}
	}
	return found
}

// linkAligned comes after the segments have said which targets are candidates.
func (f *Function) linkAligned() error {
	if len(f.Aligned) > maxAligned {
		return fmt.Errorf("it has more than %d aligned exceptions", maxAligned)
	}
	for i := range f.Aligned {
		a := &f.Aligned[i]
		t, err := f.Target(a.Segment.Target)
		switch lowest, highest := f.Domain(); {
		case err != nil:
		case a.MultipleOf < 1 || a.MultipleOf%f.Step != 0 || a.Segment.Min < lowest || a.Segment.Max > highest:
			err = errors.New("multiple_of must be a multiple of the step, and the sizes must be within the segments")
		case t.Candidate:
			err = f.linkTarget(&a.Segment)
		}
		if err != nil {
			return fmt.Errorf("aligned exception %d: %w", i+1, err)
		}
	}
	// Segments may have been edited to do without a target, and its exceptions go with it.
	f.Aligned = slices.DeleteFunc(f.Aligned, func(a Aligned) bool { return a.Segment.target == nil })
	return nil
}
