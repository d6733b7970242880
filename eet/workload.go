package eet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// DefaultGroups is the most task types that a function's request sizes are cut into.
const DefaultGroups = 16

// Workload is the sizes of real requests.
type Workload struct {
	File      string // for messages
	Functions []Requests
}

// Requests is the requests to one function.
type Requests struct {
	Function string // may be empty when the models hold one function
	Line     int    // where it is first named, for messages
	Sizes    []Request
}

// Request is a size and how often it is asked for.
type Request struct {
	Size  int64
	Count float64
}

func totalCount(requests []Request) (total float64) {
	for _, request := range requests {
		total += request.Count
	}
	return total
}

// ReadWorkload reads a table with the columns function, size and, optionally, count.
// Without a count each row is one request. The guide may be nil.
func ReadWorkload(path string, guide *table.Guide) (*Workload, error) {
	t, err := guide.ReadFile(path, "size", "function")
	if err != nil {
		return nil, err
	}
	if err := t.Assign(table.Size.Required(), table.Function.Loosely(), table.Count); err != nil {
		return nil, err
	}
	sizes, functions, counts := t.Column(table.Size), t.Column(table.Function), t.Column(table.Count)
	if counts == nil {
		if err := CheckIsLog(t, functions, sizes); err != nil {
			return nil, err
		}
	}
	t.Tell()
	w, index := &Workload{File: path}, map[string]int{}
	return w, t.Each(func(row table.Row) (err error) {
		request, name := Request{Count: 1}, ""
		if functions != nil {
			name, err = row.Name(functions)
		}
		if err == nil {
			request.Size, err = row.Size(sizes)
		}
		if err == nil && counts != nil {
			request.Count, err = row.Share(counts)
		}
		at, seen := index[name]
		if !seen {
			at, index[name] = len(index), len(index)
			w.Functions = append(w.Functions, Requests{Function: name, Line: row.Line})
		}
		w.Functions[at].Sizes = append(w.Functions[at].Sizes, request)
		return err
	})
}

// CheckIsLog asks about numbers in a workload that may be counts under another title.
// A log is long, or has two rows that are alike in the columns that say what is requested.
func CheckIsLog(t *table.Table, request ...*table.Column) error {
	rows, asked := t.Head(), map[string]bool{}
	for _, row := range rows {
		asked[strings.Join(list.Map(request, row.Text), "\n")] = true
	}
	varying := list.Where(t.Free(table.Numbers|table.Counts|table.Ratios|table.Rates), func(c *table.Column) bool {
		return slices.ContainsFunc(rows, func(row table.Row) bool { return row.Text(c) != rows[0].Text(c) })
	})
	if !t.IsSmall() || len(asked) < len(rows) || len(varying) == 0 {
		return nil
	}
	doubt := table.Doubtf("no column is called \"count\", but %s may say how often each size is asked for",
		table.Titles(varying))
	for _, c := range varying {
		doubt.Offer(fmt.Sprintf("if %q does", c.Title), table.Count.Of(c)...)
	}
	doubt.Offer("if each row is one request", table.Ignore.Of(varying...)...)
	return t.Errorf("%w", doubt)
}

// merged returns each size that is asked for once, in rising order.
func merged(requests []Request) []Request {
	requests = slices.Clone(requests)
	slices.SortFunc(requests, func(a, b Request) int { return cmp.Compare(a.Size, b.Size) })
	kept := requests[:0]
	for _, request := range requests {
		if last := len(kept) - 1; last >= 0 && kept[last].Size == request.Size {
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
		case asked.Function == "" && len(names) > 1:
			return nil, input.At(b.Workload.File, 0, "no column is called \"function\", and it could be %s: "+
				"add one, or pass BuildOptions.Functions", units.Few(names))
		case known || asked.Function == "":
		case len(b.Functions) > 0:
			continue
		default:
			return nil, input.At(b.Workload.File, asked.Line, "%w", input.Unknown("function", asked.Function, names))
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

// groups cuts a function's requests into task types: by its segments, if it has a plan. Otherwise each size is one
// if they are few, or else their range is cut into geometric parts, and wherever they differ in where they can run.
func (b *builder) groups(f *function, requests []Request) (types []taskType, _ error) {
	most := cmp.Or(b.Groups, DefaultGroups)
	states, lastPart, first := make([]cellState, len(f.models)), int64(-1), 0
	for k, request := range requests {
		part, size := int64(k), request.Size
		switch {
		case f.plan != nil && f.plan.Segment(size) == nil:
			low, high := f.plan.Domain()
			return nil, input.Errorf("size %s is outside the plan of %q, which covers %s..%s",
				units.Size(size), f.name, units.Size(low), units.Size(high))
		case f.plan != nil:
			size = f.plan.Segment(size).Max
			part = size
		case len(requests) > most:
			lowest, highest := float64(requests[0].Size), float64(requests[len(requests)-1].Size)
			part = int64(min(most-1, int(float64(most)*math.Log(float64(size)/lowest)/math.Log(highest/lowest))))
		}
		same := part == lastPart
		for j := 0; f.plan == nil && j < len(states); j++ {
			_, state := b.predict(f.models[j], size)
			same, states[j] = same && state == states[j], state
		}
		if !same {
			types, first = append(types, taskType{}), k
		}
		types[len(types)-1], lastPart = taskType{f, size, requests[first : k+1]}, part
	}
	return types, nil
}
