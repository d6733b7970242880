package jobtrace

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// columns reads the rows of a table.
type columns struct {
	*Reader
	taskType, job, stage, after, tasks, duration, estimate, work, user, priority, deadline *table.Column

	resources []*table.Column
	plain     [][]cluster.StageSpec // by task type: one task that takes its type's time, which all such rows share
	find      func(table.Row, string) (int32, error)
}

// record is a row: a lone task, or a stage of a job or a part of one.
type record struct {
	stage          []cluster.StageSpec // one
	deadline       float64
	user, priority int32 // unstated where the cell is empty
	*membership
}

type membership struct {
	job, after string
	line       int
}

const unstated = math.MinInt32

func (r *Reader) readTable(stream io.Reader, visit func(*cluster.JobSpec) error) error {
	file, err := r.Guide.Open(r.Path, stream, "arrival_time", "task_type", "job", "stage", "duration")
	if err != nil {
		return err
	}
	c := &columns{Reader: r, find: traffic.Finder("task type", r.typeNames())}
	if err := c.assign(file); err != nil {
		return err
	}
	r.OfJobs = c.job != nil || c.tasks != nil
	if r.OfJobs {
		jobs := assembler{columns: c, visit: visit, index: map[string]int{}, past: map[string]string{}}
		if err := arrival.Rows(r.Trace, file, c.read, jobs.add); err != nil {
			return err
		}
		return jobs.flush()
	}
	var job cluster.JobSpec
	return arrival.Rows(r.Trace, file, c.read, func(at, origin float64, row *record) error {
		job.Arrival, job.Deadline, job.Stages, job.User, job.Priority = at, row.deadline-origin, row.stage, row.user, 0
		if row.priority != unstated {
			job.Priority = row.priority
		}
		return visit(&job)
	})
}

func (c *columns) assign(file *table.Table) error {
	arrivals, taskType := table.Arrival.Preferring("submit").Preferring("submit_time"), table.Task.Preferring("type")
	tasks := table.Tasks.Preferring("task_count").Preferring("num_tasks")
	optional := []table.Role{table.Deadline, table.Duration, table.Estimate, table.TaskWork, table.Priority}
	for _, resource := range c.Spec.Resources {
		optional = append(optional, table.Amount(resource.Name))
	}
	all := append([]table.Role{arrivals, taskType, table.User, table.Job, table.Stage, table.After, tasks}, optional...)
	if err := file.Choose(all...); err != nil {
		return err
	}
	// In a trace of lone tasks, "tasks" and "job" are titles for the task type.
	if counts := file.Lookup(tasks); counts != nil && (counts.Chosen || !c.namesTypes(file, counts)) {
		file.Give(tasks, counts)
	}
	staged := file.Column(tasks) != nil || file.Lookup(table.Stage) != nil
	if job := file.Lookup(table.Job); job != nil && (staged || job.Chosen || c.namesJobs(file, job, taskType)) {
		file.Give(table.Job, job)
		optional = append(optional, table.Stage, table.After)
	}
	c.job, c.tasks = file.Column(table.Job), file.Column(tasks)
	if stage := file.Lookup(table.Stage); c.job == nil && stage != nil && (c.tasks != nil || stage.Chosen) {
		optional = append(optional, table.Job.Required())
	}
	_, hasDefault := c.types[AnyTask]
	if hasDefault || len(c.types) == 1 && file.Lookup(table.Duration) != nil || c.job != nil || c.tasks != nil {
		optional = append(optional, taskType)
	} else {
		optional = append(optional, taskType.Required())
	}
	if c.job == nil && c.tasks == nil {
		arrivals = arrivals.Required()
	}
	user := table.User
	if len(c.Users) > 0 {
		user = user.Required()
	}
	if err := file.TakeAll(slices.Concat([]table.Role{arrivals}, optional, []table.Role{user})...); err != nil {
		return err
	}
	c.taskType, c.stage, c.after = file.Column(taskType), file.Column(table.Stage), file.Column(table.After)
	c.duration, c.estimate, c.work = file.Column(table.Duration), file.Column(table.Estimate), file.Column(table.TaskWork)
	c.user, c.priority, c.deadline = file.Column(user), file.Column(table.Priority), file.Column(table.Deadline)
	for i, resource := range c.Spec.Resources {
		if column := file.Column(table.Amount(resource.Name)); column != nil {
			c.resources = append(append(c.resources, make([]*table.Column, i-len(c.resources))...), column)
		}
	}
	for i := range c.Spec.Tasks {
		c.plain = append(c.plain, []cluster.StageSpec{{Profile: c.profile(ownDemand(i)), Tasks: 1, Work: 1, Estimate: 1}})
	}
	file.Tell(c.doubts(file)...)
	return nil
}

// namesJobs judges a column with a job's title in a trace that has no stages. It may hold the task types
// or, with a title such as job_id, only number the tasks of a matrix.
func (c *columns) namesJobs(file *table.Table, job *table.Column, taskType table.Role) bool {
	isOtherType := func(other *table.Column) bool { return other != job && taskType.IsTitle(other) }
	if !slices.ContainsFunc(file.Columns, isOtherType) {
		return !c.namesTypes(file, job)
	}
	return strings.EqualFold(job.Title, table.Job.Name) || file.Lookup(table.Duration) != nil
}

// namesTypes reports whether any of a column's first cells is the name of a task type.
func (c *columns) namesTypes(file *table.Table, column *table.Column) bool {
	return slices.ContainsFunc(file.Head(), func(row table.Row) bool {
		_, known := c.types[row.Text(column)]
		return known
	})
}

func (c *columns) doubts(file *table.Table) (warnings []string) {
	if c.duration == nil {
		for _, warning := range traffic.UnusedDurations(file) {
			warnings = append(warnings, warning+"; if it is a task's own run time, give it the role duration")
		}
	}
	if file.Column(table.Arrival) == nil {
		warnings = append(warnings, "no column is called \"arrival_time\", so all jobs arrive at the start")
	}
	return warnings
}

func (c *columns) read(row table.Row, clock *arrival.Clock, at float64, into *record) error {
	taskType, err := c.readType(row)
	if err != nil {
		return err
	}
	into.stage, into.deadline, into.user, into.priority = c.plain[taskType], math.Inf(1), int32(taskType), unstated
	if c.OfJobs {
		into.membership = &membership{"line " + strconv.Itoa(row.Line), strings.Clone(row.Text(c.after)), row.Line}
		into.user = unstated
	}
	if c.job != nil {
		name, err := row.Name(c.job)
		into.job = strings.Clone(name)
		if err != nil {
			return err
		}
	}
	hasOwnTime := c.duration != nil || c.work != nil || c.Spec.Tasks[taskType].Seconds == nil
	if c.OfJobs || hasOwnTime || len(c.Spec.Resources) > 0 {
		stage, err := c.readStage(row, taskType)
		into.stage = []cluster.StageSpec{stage}
		if err != nil {
			return err
		}
	}
	if c.user != nil && (!c.OfJobs || row.HasAny(c.user)) {
		name, err := row.Name(c.user)
		if err != nil {
			return err
		}
		into.user, err = c.Reader.user(name)
		if err != nil {
			return row.Errorf("%w", err)
		}
	}
	if c.priority != nil && !row.Blank(c.priority) {
		priority, err := row.Number(c.priority)
		if err != nil || priority != math.Trunc(priority) || math.Abs(priority) > cluster.MaxPriority {
			return row.Errorf("the priority %.60q is not a whole number from -%d to %[2]d",
				row.Text(c.priority), cluster.MaxPriority)
		}
		into.priority = int32(priority)
	}
	if due := strings.ToLower(row.Text(c.deadline)); row.Blank(c.deadline) || due == "inf" || due == "infinity" {
		return nil
	}
	into.deadline, err = clock.Read(row, c.deadline)
	if err == nil && into.deadline < at {
		return row.Errorf("the deadline is before the arrival: it is a time on the same clock, not a duration")
	}
	return err
}

func (c *columns) readType(row table.Row) (int, error) {
	// A cluster that describes no task types takes tasks of any.
	if _, open := c.types[AnyTask]; c.taskType == nil || open && len(c.types) == 1 && c.Spec.Tasks[0].Seconds == nil ||
		c.OfJobs && !row.HasAny(c.taskType) {
		taskType, err := c.typeOf(row.Text(c.stage))
		if err != nil {
			return 0, row.Errorf("%w", err)
		}
		return taskType, nil
	}
	taskType, err := c.find(row, row.Text(c.taskType))
	return int(taskType), err
}

func (c *columns) readStage(row table.Row, taskType int) (stage cluster.StageSpec, err error) {
	stage = c.plain[taskType][0]
	stage.Name = strings.Clone(row.Text(c.stage))
	if c.tasks != nil {
		stage.Tasks, err = row.Count(c.tasks)
		if err != nil {
			return stage, err
		} else if stage.Tasks > cluster.MaxTasks || stage.Tasks == 0 && c.stage == nil {
			return stage, row.Errorf("a row has from 1 to %d tasks", cluster.MaxTasks)
		}
	}
	if err := c.readWork(row, taskType, &stage); err != nil {
		return stage, err
	}
	key := ownDemand(taskType)
	for i, column := range c.resources {
		if !row.Blank(column) {
			key.demand[i], err = c.readAmount(row, i)
			if err != nil {
				return stage, row.Errorf("%w", err)
			}
		}
	}
	if c.resources != nil {
		stage.Profile = c.profile(key)
	}
	if why := c.Spec.Misfit(&stage); why != "" && (c.OfJobs || len(c.Spec.Resources) > 0) {
		return stage, row.Errorf("%s", why)
	}
	return stage, nil
}

func (c *columns) readWork(row table.Row, taskType int, stage *cluster.StageSpec) (err error) {
	work := func(column *table.Column) (float64, error) {
		seconds, err := row.Seconds(column, cmp.Or(c.Unit, 1))
		if err == nil && (seconds < 0 || seconds > arrival.MaxSeconds) {
			return 0, row.Errorf("the time %.60q must be from 0 to %g s", row.Text(column), arrival.MaxSeconds)
		}
		return seconds / c.unitSeconds(taskType), err
	}
	switch t := c.Spec.Tasks[taskType]; {
	case !row.Blank(c.duration):
		stage.Work, err = work(c.duration)
		stage.Estimate = 0
	case stage.Tasks == 0:
	case t.Seconds == nil:
		return row.Errorf("nothing says how long this task takes: give the trace a column duration, "+
			"or name a matrix or a cluster's file with a time for the task type %s", t.Name)
	case !row.Blank(c.work):
		stage.Work, err = row.Share(c.work)
		stage.Estimate = stage.Work
	}
	if err == nil && !row.Blank(c.estimate) {
		stage.Estimate, err = work(c.estimate)
	}
	return err
}

func (c *columns) readAmount(row table.Row, resource int) (float64, error) {
	column := c.resources[resource]
	amount, err := row.Number(column)
	if err != nil || amount < 0 {
		amount, err = units.ParseAmount(row.Text(column))
	} else if prefix := column.SizePrefix(); prefix != "" {
		var unit float64
		unit, err = units.ParseAmount("1" + prefix)
		amount *= unit
	}
	if err != nil {
		return 0, input.Errorf("%s: %w", column.Title, err)
	}
	return amount, c.Spec.CheckDemand(resource, amount)
}
