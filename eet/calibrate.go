package eet

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// maxRuns is the most runs that a calibration takes.
const maxRuns = 10_000

// Run is a bag of tasks that a real fleet worked through from one shared queue.
type Run struct {
	Fleet           Fleet
	Tasks           int
	MakespanSeconds float64
}

// Calibration is a dispatch overhead fitted to real runs. Its errors are mean relative residuals of their makespans.
type Calibration struct {
	OverheadSeconds float64 `json:"overhead_seconds"` // to add to every cell; never negative
	Runs            int     `json:"runs"`
	ErrorBefore     float64 `json:"error_before"`
	Error           float64 `json:"error"`
	RunsFaster      bool    `json:"runs_faster"` // they beat the matrix, which no overhead explains

	Warnings []string `json:"-"`
}

// Calibrate finds the overhead with the least squared relative error over runs of the given mix.
func Calibrate(m *Matrix, mix Mix, runs []Run) (Calibration, error) {
	if len(runs) == 0 || len(runs) > maxRuns {
		return Calibration{}, input.Errorf("calibration takes 1 to %d runs, and got %d", maxRuns, len(runs))
	}
	means := m.MeanSeconds(mix)
	for at, run := range runs {
		if err := run.check(m, mix); err != nil {
			return Calibration{}, input.Errorf("run %d: %w", at+1, err)
		}
	}
	residuals := relativeErrors(m, mix, runs, 0)
	result := Calibration{Runs: len(runs), ErrorBefore: meanAbsolute(residuals)}
	// Makespans are nearly linear in the overhead, so Gauss-Newton needs few steps. With the relative
	// errors r and their forward-difference slopes J, a step is -J·r / J·J.
	shortest := slices.Min(slices.Concat(m.Seconds...))
	const mostSteps, delta, settled = 30, 1e-6, 1e-9
	for range mostSteps {
		scale := shortest + result.OverheadSeconds
		var gradient, curvature float64
		for at, shifted := range relativeErrors(m, mix, runs, result.OverheadSeconds+delta*scale) {
			slope := (shifted - residuals[at]) / (delta * scale)
			gradient, curvature = gradient+slope*residuals[at], curvature+slope*slope
		}
		best := result.OverheadSeconds - gradient/curvature
		result.RunsFaster = best < 0
		if !(math.Abs(max(best, 0)-result.OverheadSeconds) > settled*scale) {
			break
		}
		result.OverheadSeconds = max(best, 0)
		residuals = relativeErrors(m, mix, runs, result.OverheadSeconds)
	}
	result.Error = meanAbsolute(residuals)
	const doubtful = 0.1
	isLonger := func(mean float64) bool { return CanRun(mean) && mean >= result.OverheadSeconds }
	if result.Error > doubtful {
		result.Warnings = []string{"even calibrated, the formula is " + units.Percent(result.Error) +
			" off these runs: check that they had this mix, one shared queue, and the matrix's unit"}
	} else if CanRun(slices.Min(means)) && !slices.ContainsFunc(means, isLonger) {
		result.Warnings = []string{"the overhead, " + units.Seconds(result.OverheadSeconds) +
			", is longer than a task on any machine: check the units of the matrix and of the runs"}
	}
	return result, nil
}

func relativeErrors(m *Matrix, mix Mix, runs []Run, overhead float64) []float64 {
	m = m.WithOverhead(overhead)
	return list.Map(runs, func(r Run) float64 {
		return System{m, r.Fleet, mix}.ExpectedMakespanSeconds(r.Tasks)/r.MakespanSeconds - 1
	})
}

func meanAbsolute(values []float64) float64 { return floats.Norm(values, 1) / float64(len(values)) }

func (r Run) check(m *Matrix, mix Mix) error {
	if err := r.Fleet.check(m); err != nil {
		return err
	}
	switch {
	case r.Tasks < 1:
		return input.Errorf("a run needs at least one task")
	case System{m, r.Fleet, mix}.Stranded() != nil:
		return input.Errorf("by the matrix, this fleet cannot run the whole mix")
	case !CanRun(r.MakespanSeconds):
		return input.Errorf("the makespan is not finite")
	}
	return checkTime(r.MakespanSeconds)
}

// ReadRuns reads a table with a column of counts for each machine type that was used,
// and the columns tasks and makespan_seconds. It checks the runs against the mix.
// The guide may be nil.
func ReadRuns(path string, guide *table.Guide, m *Matrix, mix Mix) ([]Run, error) {
	t, err := guide.ReadFile(path, "makespan_seconds", "tasks")
	if err != nil {
		return nil, err
	}
	roles := []table.Role{table.Tasks.Required(), table.Makespan.Required()}
	for _, name := range m.MachineTypes {
		roles = append(roles, table.Role{Name: name})
	}
	if err := t.Assign(roles...); err != nil {
		return nil, err
	}
	counts, err := countColumns(t, m, roles[2:])
	if err != nil {
		return nil, err
	}
	t.Tell()
	tasks, makespan := t.Column(table.Tasks), t.Column(table.Makespan)
	var runs []Run
	err = t.Each(func(row table.Row) (err error) {
		run := Run{Fleet: make(Fleet, len(counts))}
		for j, column := range counts {
			if err == nil && !row.Blank(column) {
				run.Fleet[j], err = row.Count(column)
			}
		}
		var tasksErr, makespanErr error
		run.Tasks, tasksErr = row.Count(tasks)
		run.MakespanSeconds, makespanErr = row.Seconds(makespan, 0)
		if err := cmp.Or(err, tasksErr, makespanErr); err != nil {
			return err
		}
		if err := run.check(m, mix); err != nil {
			return row.Errorf("%w", err)
		}
		runs = append(runs, run)
		return nil
	})
	if err == nil && len(runs) == 0 {
		err = t.Errorf("there are no runs below the header")
	}
	return runs, err
}

// countColumns gives each machine type's role to its column. Other columns of whole numbers are refused
// while some type has none, because a misspelt type would silently count as no machines.
func countColumns(t *table.Table, m *Matrix, roles []table.Role) ([]*table.Column, error) {
	counts := make([]*table.Column, len(m.MachineTypes))
	for _, matches := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for j, name := range m.MachineTypes {
			for _, c := range t.Columns {
				if counts[j] == nil && (c.Role == roles[j].Name && c.Chosen || c.Role == "" && matches(c.Title, name)) {
					counts[j] = c
					t.Give(roles[j], c)
				}
			}
		}
	}
	unknown := list.Where(t.Free(table.Numbers|table.Counts), func(c *table.Column) bool {
		return c.Title != "" && !c.HasFractions()
	})
	if len(unknown) == 0 || !slices.Contains(counts, nil) {
		return counts, nil
	}
	doubt := table.Doubtf("%v", input.Unknown("machine type", unknown[0].Title, m.MachineTypes))
	doubt.Offer("if it counts no machines", table.Ignore.Of(unknown[0])...)
	for j, role := range roles {
		if counts[j] == nil {
			doubt.Offer("if it counts the machines of the type "+m.MachineTypes[j], role.Of(unknown[0])...)
		}
	}
	return nil, t.Errorf("%w", doubt)
}
