package perfkit

import (
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// ReadWorkload reads the requests to the models' functions from a table with the columns function, size or one for
// each parameter, and count. Without a count each row is one request. If only names functions, the rows of others
// are left out. The guide may be nil.
func ReadWorkload(path string, guide *Guide, models []*model.Model, only []string) (*eet.Workload, error) {
	models, err := input.Choose("function", models, only, func(m *model.Model) string { return m.Function })
	if err != nil {
		return nil, err
	}
	inputs, _ := traffic.InputsOf(models, "")
	mix, err := traffic.ReadMix(path, guide, someInputs{inputs, only})
	w, names, places := &eet.Workload{File: path}, inputs.Names(), map[int32]int{}
	for i, kind := range mix.Kinds {
		if _, seen := places[kind.Type]; !seen {
			places[kind.Type], w.Functions = len(w.Functions), append(w.Functions, eet.Requests{Function: names[kind.Type]})
		}
		asked := &w.Functions[places[kind.Type]]
		asked.Sizes = append(asked.Sizes, eet.Request{At: kind.Point, Count: mix.Weights[i]})
	}
	return w, err
}

// someInputs skips the rows of functions that are not among some, unless there are none.
type someInputs struct {
	traffic.Inputs
	only []string
}

func (in someInputs) Reader(file *table.Table) (func(table.Row) (traffic.Kind, error), error) {
	read, err := in.Inputs.Reader(file)
	named := file.Column(table.Function)
	return func(row table.Row) (traffic.Kind, error) {
		if name := row.Text(named); name != "" && len(in.only) > 0 && !slices.Contains(in.only, name) {
			return traffic.Kind{}, arrival.ErrSkip
		}
		return read(row)
	}, err
}
