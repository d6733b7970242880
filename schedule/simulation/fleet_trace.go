package simulation

import (
	"math"
	"strings"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/table"
)

// Tasks reads the column task_type, and user and deadline if they are there, as in E2C's workloads.
// A deadline is on the arrivals' clock. With a user column, names not yet in users are added to it.
func (t Trace) Tasks(matrix *eet.Matrix, users *[]string) Stream {
	types := indexer("task type", matrix.TaskTypes)
	roles := []table.Role{table.Task.Preferring("type").Required(), table.User, table.Deadline}
	if len(*users) > 0 {
		roles[1] = table.User.Required()
	}
	return t.workload(roles, func(file *table.Table) (arrival.Fill[Task], error) {
		named, owner, deadline := file.Column(table.Task), file.Column(table.User), file.Column(table.Deadline)
		userOf := enrolling(users)
		return func(row table.Row, clock *arrival.Clock, at float64, task *Task) (err error) {
			task.Type, err = types(row, row.Text(named))
			task.User, task.Deadline = task.Type, math.Inf(1)
			if err == nil && owner != nil {
				task.User, err = userOf(row, owner)
			}
			due := strings.ToLower(row.Text(deadline))
			if err != nil || row.Blank(deadline) || due == "inf" || due == "infinity" {
				return err
			}
			task.Deadline, err = clock.Read(row, deadline)
			if err == nil && task.Deadline < at {
				return row.Errorf("the deadline is before the arrival: it is a time on the same clock, not a duration")
			}
			return err
		}, nil
	})
}

func enrolling(users *[]string) func(table.Row, *table.Column) (int32, error) {
	index := indexes(*users)
	return func(row table.Row, column *table.Column) (int32, error) {
		name, err := row.Name(column)
		if i, ok := index[name]; ok || err != nil {
			return i, err
		}
		if len(*users) >= MaxUsers {
			return 0, row.Errorf("there are more users than the limit of %d", MaxUsers)
		}
		name = strings.Clone(name)
		index[name], *users = int32(len(*users)), append(*users, name)
		return index[name], nil
	}
}
