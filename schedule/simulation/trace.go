package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/segment"
)

// maxDisorder is how many rows later than its turn a row of a trace may come.
// A server's log is in order of answers, not of arrivals.
const maxDisorder = 1 << 16

// Trace is a table with a row for each task, and a column arrival_time of numbers or ISO 8601 times.
type Trace struct {
	Path string
	Unit float64 // the seconds in one unit of bare times; 0 means seconds
	// Guide gives the columns their roles, and hears how they were read, on each pass. It may be nil.
	Guide *table.Guide
}

// rowReader fills in all of a task but its arrival. Times in it count from the clock's origin.
type rowReader func(row table.Row, clock *clock, t *Task) error

// errSkip leaves a row out.
var errSkip = errors.New("the row is not wanted")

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
	return t.workload(roles, func(file *table.Table) (rowReader, error) {
		if _, err := plan.Function(only); only != "" && err != nil {
			return nil, err
		}
		sizes, named := file.Column(table.Size), file.Column(table.Function)
		return func(row table.Row, _ *clock, task *Task) (err error) {
			if only != "" && cmp.Or(row.Text(named), only) != only {
				return errSkip
			}
			task.Type, err = functions(row, cmp.Or(row.Text(named), function))
			if err == nil {
				task.Size, err = row.Size(sizes)
			}
			return err
		}, nil
	})
}

// Tasks reads the column task_type, and user and deadline if they are there, as in E2C's workloads.
// A deadline is on the arrivals' clock. With a user column, names not yet in users are added to it.
func (t Trace) Tasks(matrix *eet.Matrix, users *[]string) Stream {
	types := indexer("task type", matrix.TaskTypes)
	roles := []table.Role{table.Task.Preferring("type").Required(), table.User, table.Deadline}
	if len(*users) > 0 {
		roles[1] = table.User.Required()
	}
	return t.workload(roles, func(file *table.Table) (rowReader, error) {
		named, owner, deadline := file.Column(table.Task), file.Column(table.User), file.Column(table.Deadline)
		userOf := enrolling(users)
		return func(row table.Row, clock *clock, task *Task) (err error) {
			task.Type, err = types(row, row.Text(named))
			task.User = task.Type
			if err == nil && owner != nil {
				task.User, err = userOf(row, owner)
			}
			due := strings.ToLower(row.Text(deadline))
			if err != nil || row.Blank(deadline) || due == "inf" || due == "infinity" {
				return err
			}
			task.Deadline, err = clock.read(row, deadline)
			if err == nil && task.Deadline < task.Arrival {
				return row.Errorf("the deadline is before the arrival: it is a time on the same clock, not a duration")
			}
			return err
		}, nil
	})
}

func indexes(names []string) map[string]int32 {
	index := make(map[string]int32, len(names))
	for i, name := range names {
		index[name] = int32(i)
	}
	return index
}

func indexer(kind string, names []string) func(table.Row, string) (int32, error) {
	index := indexes(names)
	return func(row table.Row, name string) (int32, error) {
		if i, ok := index[name]; ok {
			return i, nil
		}
		return 0, row.Errorf("%w", input.Unknown(kind, name, names))
	}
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

func (t Trace) workload(roles []table.Role, prepare func(*table.Table) (rowReader, error)) Stream {
	return func(visit func(Task) error) error {
		stream, err := input.Open(t.Path)
		if err != nil {
			return err
		}
		defer stream.Close()
		file, err := t.Guide.Open(t.Path, stream, "arrival_time", "task_type", "size")
		if err != nil {
			return err
		}
		if err := file.Assign(append([]table.Role{table.Arrival.Required()}, roles...)...); err != nil {
			return err
		}
		arrivals := file.Column(table.Arrival)
		fill, err := prepare(file)
		if err != nil {
			return err
		}
		file.Tell(unusedDurations(file)...)
		times, sorter := clock{unit: cmp.Or(t.Unit, 1)}, sorter{visit: visit}
		var task Task
		err = file.Each(func(row table.Row) (err error) {
			task = Task{Deadline: math.Inf(1)}
			task.Arrival, err = times.read(row, arrivals)
			if err == nil {
				err = fill(row, &times, &task)
			}
			switch {
			case err == nil:
				return sorter.add(row, task)
			case errors.Is(err, errSkip):
				return nil
			}
			return err
		})
		if err == nil && len(sorter.held) == 0 {
			return file.Errorf("there are no tasks below the header")
		}
		if err != nil {
			return err
		}
		return sorter.release(len(sorter.held))
	}
}

// unusedDurations warns of a column that says how long each task took, which the simulation will not follow.
// A log of perfkit's own has one by design.
func unusedDurations(file *table.Table) (warnings []string) {
	if c := file.Lookup(table.Time.Loosely()); c != nil && file.Find("wall_seconds") == nil {
		warnings = append(warnings, fmt.Sprintf(
			"the column %q is not used: each task takes the time that the matrix or the plan gives it", c.Title))
	}
	return warnings
}

// clock reads times as seconds since the first one, so that dates and Unix times keep their precision.
type clock struct {
	unit       float64
	started    bool
	origin     float64
	originDate time.Time // set if the times are dates
}

func (c *clock) read(row table.Row, column *table.Column) (seconds float64, err error) {
	text := row.Text(column)
	if !c.originDate.IsZero() || !c.started && strings.Contains(text, ":") && strings.ContainsAny(text, "-/") {
		date, ok := parseDate(text)
		if !ok {
			const example = "12.5 or 2024-05-03T14:00:00.25Z"
			return 0, row.Errorf("%.60q is not a time such as %s, written as in the rows before", text, example)
		}
		c.originDate = cmp.Or(c.originDate, date)
		seconds = date.Sub(c.originDate).Seconds()
	} else {
		seconds, err = row.Seconds(column, c.unit)
	}
	if err != nil {
		return 0, err
	}
	const halfADay = 12 * 60 * 60
	if c.started && seconds < c.origin-halfADay && c.originDate.IsZero() && strings.Contains(text, ":") {
		return 0, row.Errorf("%.60q may be after midnight: write the date with each time", text)
	}
	if !c.started {
		c.started, c.origin = true, seconds
	}
	if math.Abs(seconds-c.origin) > MaxSeconds {
		return 0, row.Errorf("%.60q is more than %g s from the first arrival: is the unit right?", text, MaxSeconds)
	}
	return seconds - c.origin, nil
}

// parseDate reads ISO 8601 as logs and databases write it. With no offset it is UTC.
func parseDate(text string) (time.Time, bool) {
	const local = "2006-01-02T15:04:05"
	for _, form := range [...]string{time.RFC3339, local, local + "Z0700", local + "Z07"} {
		if date, err := time.Parse(form, strings.Replace(text, " ", "T", 1)); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}

// sorter holds tasks back to put them in order of arrival, and makes the first arrive at 0.
type sorter struct {
	visit          func(Task) error
	held           []Task
	started        bool
	origin, latest float64 // the first and the last arrival that were passed on
}

func (s *sorter) add(row table.Row, t Task) error {
	if s.started && t.Arrival < s.latest {
		return row.Errorf("this task arrives before more than %d of those above it: sort the trace by arrival", maxDisorder)
	}
	s.held = append(s.held, t)
	if len(s.held) == 2*maxDisorder {
		return s.release(maxDisorder)
	}
	return nil
}

func (s *sorter) release(count int) error {
	byArrival := func(a, b Task) int { return cmp.Compare(a.Arrival, b.Arrival) }
	if !slices.IsSortedFunc(s.held, byArrival) {
		slices.SortStableFunc(s.held, byArrival)
	}
	if !s.started {
		s.started, s.origin = true, s.held[0].Arrival
	}
	for _, t := range s.held[:count] {
		s.latest = t.Arrival
		t.Arrival, t.Deadline = t.Arrival-s.origin, t.Deadline-s.origin
		if err := s.visit(t); err != nil {
			return err
		}
	}
	s.held = slices.Delete(s.held, 0, count)
	return nil
}
