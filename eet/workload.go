package eet

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/segment"
)

// DefaultGroups is the most task types that a function's request sizes are cut into.
const DefaultGroups = 16

// Workload is the inputs of real requests.
type Workload struct {
	File      string // for messages
	Functions []Requests
}

// Requests is the requests to one function.
type Requests struct {
	Function string
	Sizes    []Request
}

// Request is an input and how often it is asked for.
type Request struct {
	At    datasets.Point // datasets.Point{size} for one size
	Count float64
}

func totalCount(requests []Request) (total float64) {
	for _, request := range requests {
		total += request.Count
	}
	return total
}

// merged returns each input that is asked for once, in rising order.
func merged(requests []Request) []Request {
	requests = slices.Clone(requests)
	slices.SortFunc(requests, func(a, b Request) int { return a.At.Compare(b.At) })
	kept := requests[:0]
	for _, request := range requests {
		if last := len(kept) - 1; last >= 0 && kept[last].At == request.At {
			kept[last].Count += request.Count
		} else if request.Count > 0 {
			kept = append(kept, request)
		}
	}
	return kept
}

func (b *builder) fromWorkload() (*Matrix, error) {
	names, index := distinct(list.Map(b.functions, func(f *function) string { return f.name }))
	var types []taskType
	for _, asked := range b.Workload.Functions {
		at, known := index[asked.Function]
		switch {
		case known:
		case len(b.Functions) > 0:
			continue
		default:
			return nil, input.At(b.Workload.File, 0, "%w", input.Unknown("function", asked.Function, names))
		}
		groups, err := b.groups(b.functions[at], merged(asked.Sizes))
		if err != nil {
			return nil, inFile(b.Workload.File, err)
		}
		types = append(types, groups...)
	}
	if len(types) == 0 {
		return nil, input.At(b.Workload.File, 0, "the workload has no requests to %s", units.Few(names))
	}
	m, err := b.build(types)
	if err != nil {
		return nil, inFile(b.Workload.File, err)
	}
	m.Mix, err = NewMix(list.Map(types, func(t taskType) float64 { return totalCount(t.requests) }))
	return m, err
}

// groups cuts a function's requests into task types: by its segments, if it has a plan. Otherwise each input is one
// if they are few, or else their range of work is cut into geometric parts,
// and wherever they differ in where they can run.
func (b *builder) groups(f *function, requests []Request) (types []taskType, _ error) {
	type class struct {
		segment *segment.Segment
		part    int
		states  string
	}
	most, work := cmp.Or(b.Groups, DefaultGroups), make(map[datasets.Point]float64, len(requests))
	for _, request := range requests {
		work[request.At] = f.work(request.At)
	}
	slices.SortStableFunc(requests, func(a, b Request) int { return cmp.Compare(work[a.At], work[b.At]) })
	places, states := map[class]int{}, make([]byte, len(f.models))
	for k, request := range requests {
		c, at := class{part: k}, request.At
		switch {
		case f.plan != nil && f.plan.SegmentAt(at) == nil:
			return nil, f.outside(at)
		case f.plan != nil:
			c = class{segment: f.plan.SegmentAt(at)}
		case len(requests) > most:
			lowest, highest := work[requests[0].At], work[requests[len(requests)-1].At]
			c.part = min(most-1, int(float64(most)*math.Log(work[at]/lowest)/cmp.Or(math.Log(highest/lowest), 1)))
		}
		for j := 0; f.plan == nil && j < len(states); j++ {
			_, state := b.predict(f.models[j], at)
			states[j] = byte(state)
		}
		c.states = string(states)
		if _, seen := places[c]; !seen {
			places[c], types = len(types), append(types, taskType{function: f})
		}
		t := &types[places[c]]
		t.at, t.requests = at, append(t.requests, request)
		if c.segment != nil && c.segment.Hardest()[0] > 0 {
			t.at = c.segment.Hardest()
		}
	}
	return types, nil
}

// work orders a function's inputs: by size, or with several parameters by their time on its first target that has one.
func (f *function) work(p datasets.Point) float64 {
	for _, m := range f.models {
		if m != nil && m.Surface != nil && m.Fitted() {
			return m.Surface.Seconds.Value(p)
		}
	}
	return float64(p[0])
}

func (f *function) outside(p datasets.Point) error {
	box := f.plan.Box()
	return input.Errorf("%s is outside the plan of %q, which covers %s", f.fitted()[0].Text(p), f.name,
		strings.TrimPrefix(units.Box(f.params().Names(), box.Min.Values(), box.Max[:]), "size "))
}
