package simulation

import (
	"cmp"

	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/segment"
)

// Requests reads the columns size and function. If only is not empty, rows of other functions are
// left out. The column function may be missing if that, or the plan, leaves just one.
func (t Trace) Requests(plan *segment.Plan, only string) Stream {
	function, names := only, list.Map(plan.Functions, func(f *segment.Function) string { return f.Name })
	if len(names) == 1 {
		function = cmp.Or(function, names[0])
	}
	functions := indexer("function", names)
	roles := []table.Role{table.Size.Required(), table.Function}
	if function == "" {
		roles[1] = table.Function.Required()
	}
	return t.workload(roles, func(file *table.Table) (arrival.Fill[Task], error) {
		if _, err := plan.Function(only); only != "" && err != nil {
			return nil, err
		}
		sizes, named := file.Column(table.Size), file.Column(table.Function)
		return func(row table.Row, _ *arrival.Clock, _ float64, task *Task) (err error) {
			if only != "" && cmp.Or(row.Text(named), only) != only {
				return arrival.ErrSkip
			}
			task.Type, err = functions(row, cmp.Or(row.Text(named), function))
			if err == nil {
				task.Size, err = row.Size(sizes)
			}
			return err
		}, nil
	})
}
