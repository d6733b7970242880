package jobtrace

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// assembler makes jobs of the rows that have the same name and the same arrival.
type assembler struct {
	*columns
	visit      func(*cluster.JobSpec) error
	at, origin float64
	jobs       [][]record        // that arrive at that time
	index      map[string]int    // into jobs
	past       map[string]string // the first stage of each recent job
	repeats    bool
}

func (a *assembler) add(at, origin float64, row *record) error {
	if at > a.at {
		if err := a.flush(); err != nil {
			return err
		}
	}
	a.at, a.origin = at, origin
	i, known := a.index[row.job]
	if !known {
		i, a.index[row.job], a.jobs = len(a.jobs), len(a.jobs), append(a.jobs, nil)
	}
	a.jobs[i] = append(a.jobs[i], *row)
	return nil
}

func (a *assembler) flush() error {
	for _, rows := range a.jobs {
		job, err := a.build(rows)
		if err == nil {
			err = job.Check(a.Spec)
		}
		if err == nil {
			err = a.checkName(&job)
		}
		if err != nil {
			return input.At(a.Path, rows[0].line, "%w", err)
		}
		if err := a.visit(&job); err != nil {
			return err
		}
		delete(a.index, job.Name)
	}
	a.jobs = a.jobs[:0]
	return nil
}

// checkName tells a job that is run again from one whose stages were given different arrivals.
func (a *assembler) checkName(job *cluster.JobSpec) error {
	const mostKept = 1 << 16
	first, known := a.past[job.Name]
	switch {
	case known && first != job.Stages[0].Name:
		return input.Errorf("job %q has arrived before, with the stage %q: give all rows of a job one arrival time",
			job.Name, first)
	case known && !a.repeats:
		a.repeats = true
		a.warnf("job %q arrives more than once, and each arrival is taken for a job of its own", job.Name)
	case len(a.past) >= mostKept:
		clear(a.past)
	}
	a.past[job.Name] = job.Stages[0].Name
	return nil
}

func (a *assembler) build(rows []record) (job cluster.JobSpec, err error) {
	job = cluster.JobSpec{Name: rows[0].job, Arrival: a.at, Deadline: math.Inf(1), User: unstated, Priority: unstated}
	for _, row := range rows {
		if !agree(&job.User, row.user, unstated) || !agree(&job.Priority, row.priority, unstated) ||
			!agree(&job.Deadline, row.deadline-a.origin, math.Inf(1)) {
			return job, input.Errorf("job %q has another user, priority or deadline on line %d", job.Name, row.line)
		}
	}
	if job.User == unstated && a.user != nil {
		return job, input.Errorf("job %q has no user", job.Name)
	}
	job.User = max(job.User, 0)
	if job.Priority == unstated {
		job.Priority = 0
	}
	stages := list.GroupBy(rows, func(row record) string { return row.stage[0].Name })
	if a.after == nil {
		sortStages(stages)
	}
	parts := make([][]int, len(stages)) // of each named stage, in job.Stages
	for i, rows := range stages {
		for _, alike := range list.GroupBy(rows, func(row record) *cluster.Profile { return row.stage[0].Profile }) {
			if part := merge(alike); part.Tasks > 0 {
				parts[i], job.Stages = append(parts[i], len(job.Stages)), append(job.Stages, part)
			}
		}
	}
	if len(job.Stages) == 0 || len(job.Stages) > cluster.MaxStages {
		return job, input.Errorf("job %q has %d stages with tasks, and may have from 1 to %d", job.Name, len(job.Stages),
			cluster.MaxStages)
	}
	return job, a.link(&job, stages, parts)
}

// agree sets a job's figure from a row that states it, and reports false if another row stated another.
func agree[T comparable](figure *T, stated, none T) bool {
	if *figure == none {
		*figure = stated
	}
	return stated == none || stated == *figure
}

// sortStages keeps stages in the order of their rows, unless they are numbers, or a reduce and then a map.
func sortStages(stages [][]record) {
	rank := func(rows []record) float64 {
		name := strings.ToLower(rows[0].stage[0].Name)
		if number, err := strconv.ParseFloat(name, 64); err == nil {
			return number
		} else if i := slices.Index([]string{"map", "reduce"}, name); i >= 0 {
			return float64(i)
		}
		return math.NaN()
	}
	if !slices.ContainsFunc(stages, func(rows []record) bool { return math.IsNaN(rank(rows)) }) {
		slices.SortStableFunc(stages, func(a, b []record) int { return cmp.Compare(rank(a), rank(b)) })
	}
}

// merge makes one stage of rows that differ at most in their work.
func merge(rows []record) cluster.StageSpec {
	stage := rows[0].stage[0]
	if len(rows) == 1 {
		return stage
	}
	stage.Tasks, stage.Estimate = 0, 0
	for _, row := range rows {
		part := &row.stage[0]
		stage.Tasks += part.Tasks
		if stage.Tasks <= cluster.MaxTasks {
			stage.Works = append(stage.Works, slices.Repeat([]float64{part.Work}, part.Tasks)...)
		}
		stage.Estimate += part.Estimate * float64(part.Tasks)
	}
	stage.Estimate /= float64(max(1, stage.Tasks))
	return stage
}

// link has each stage wait for those that its rows name or, with no such column, for the one before.
func (a *assembler) link(job *cluster.JobSpec, stages [][]record, parts [][]int) error {
	var names []string
	var index map[string]int
	if a.after != nil {
		index = make(map[string]int, len(stages))
		for i, rows := range stages {
			names, index[rows[0].stage[0].Name] = append(names, rows[0].stage[0].Name), i
		}
	}
	var after []int
	for i, rows := range stages {
		if a.after != nil {
			after = nil
			for _, cell := range list.Distinct(rows, func(row record) string { return row.after }) {
				for _, name := range namesIn(cell, index) {
					before, known := index[name]
					if !known {
						return input.Errorf("job %q: %w", job.Name, input.Unknown("stage", name, names))
					} else if parts[before] == nil {
						return input.Errorf("job %q: the stage %q has no tasks, so none can come after it", job.Name, name)
					}
					after = append(after, parts[before]...)
				}
			}
		}
		for _, part := range parts[i] {
			job.Stages[part].After = after
		}
		if parts[i] != nil {
			after = parts[i]
		}
	}
	return nil
}

// namesIn splits a cell that lists stages, unless all of it names one.
func namesIn(cell string, known map[string]int) []string {
	if _, ok := known[cell]; ok && cell != "" {
		return []string{cell}
	} else if cell == "-" {
		return nil
	}
	var names []string
	for _, name := range strings.FieldsFunc(cell, func(c rune) bool { return strings.ContainsRune(",;|+", c) }) {
		if _, ok := known[strings.TrimSpace(name)]; ok {
			names = append(names, strings.TrimSpace(name))
		} else {
			names = append(names, strings.Fields(name)...)
		}
	}
	return names
}
