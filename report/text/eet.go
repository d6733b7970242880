package text

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

// Assessment writes what a fleet delivers. [Explanation] has the figures behind it.
func Assessment(w io.Writer, a *sizing.Assessment) error {
	fleet, overhead := fleetWords(a.System.Matrix.MachineTypes, a.System.Fleet), ""
	if a.HEETSeconds == nil || a.ExpectedMakespanSeconds == nil {
		say(w, "%s cannot run %s, so it never finishes this mix of tasks.", fleet, units.Few(a.System.Stranded()))
		return nil
	}
	say(w, "%s finishes %s tasks a second from one shared queue, and a batch of %s in about %s.", fleet,
		units.Amount(a.ExpectedThroughput), counted(a.Tasks, "task"), units.Seconds(*a.ExpectedMakespanSeconds))
	if a.ExpectedThroughput != a.Throughput {
		overhead = ", before the overhead"
	}
	const worthwhile = 0.01
	if gain := a.RoutedThroughput/a.Throughput - 1; gain >= worthwhile {
		say(w, "With each task type on the machines that suit it, it would finish %s more%s: see Options.Explain.",
			units.Percent(gain), overhead)
	}
	say(w, "Its HEET score is %s: it is as fast as if each of its machines took that long for a task%s.\n",
		units.Seconds(*a.HEETSeconds), overhead)
	Calibration(w, a.Calibration)
	return nil
}

func heetFigures(w io.Writer, a *sizing.Assessment) error {
	t := terminal.NewTable("figure", "value", "meaning")
	time := func(name string, seconds *float64, meaning string) {
		value := "-"
		if seconds != nil {
			value = units.Seconds(*seconds)
		}
		t.Add(name, value, meaning)
	}
	time("HEET", a.HEETSeconds, "a task's time on as many identical machines with this throughput")
	time("S-HEET", a.SHEETSeconds, "HEET over the number of machines")
	time("low-rate HEET", a.LowRateHEETSeconds, "a task's time when machines take turns, one busy at a time")
	t.Add("throughput", units.Rate(a.Throughput), "from one shared queue")
	expected := "with the wait for the last tasks"
	if a.Calibration != nil {
		t.Add("expected throughput", units.Rate(a.ExpectedThroughput), "the same with the overhead of handing out a task")
		expected += " and the overhead"
	}
	t.Add("phased throughput", units.Rate(a.PhasedThroughput), "running one task type at a time")
	t.Add("routed throughput", units.Rate(a.RoutedThroughput), "sending each task type where it suits best")
	time("makespan", a.MakespanSeconds, "the time for "+counted(a.Tasks, "task")+", by the HEET paper's formula")
	time("expected makespan", a.ExpectedMakespanSeconds, expected)
	return t.Write(w)
}

// Calibration says what the figures of a fleet rest on. It takes nil for no calibration.
func Calibration(w io.Writer, c *eet.Calibration) {
	switch {
	case c == nil:
		say(w, "Uncalibrated: a real fleet is usually slower, because handing out a task takes time. "+
			"To allow for that, time a few batches of tasks and give them to Options.Calibration.")
	case c.RunsFaster:
		say(w, "Calibrated: the runs were faster than the matrix says, so no overhead is added. "+
			"The formula is %s off them.", units.Percent(c.Error))
	default:
		say(w, "Calibrated: an overhead of %s a task brings the error on %s from %s to %s.",
			units.Seconds(c.OverheadSeconds), counted(c.Runs, "run"), units.Percent(c.ErrorBefore), units.Percent(c.Error))
	}
}

// Explanation writes all of a fleet's figures, the stages of HEET and its baselines if the assessment has them, and
// the best routing.
func Explanation(w io.Writer, a *sizing.Assessment) error {
	fmt.Fprintln(w)
	err := heetFigures(w, a)
	if e := a.Explanation; e != nil {
		err = errors.Join(err, heetStages(w, e), heetBaselines(w, e, float64(a.System.Fleet.Machines())))
		if names := a.System.Selective(); names != nil {
			say(w, "The paper has no machine that runs only part of the mix, so these stages count %s as idle.",
				units.Few(names))
		}
	}
	if a.RoutedThroughput > 0 {
		say(w, "\nThe best routing")
		err = errors.Join(err, routingTable(w, a.System.Matrix, a.RoutingTable))
	}
	return err
}

func heetStages(w io.Writer, e *sizing.Explanation) error {
	times := func(speedup float64) string { return units.Amount(speedup) + "x" }
	stage := func(title string, cells [][]float64, format func(float64) string) error {
		say(w, "\n%s", title)
		return matrixCorner(w, e.TaskTypes, e.MachineTypes, func(i, j int) string { return format(cells[i][j]) })
	}
	err := errors.Join(stage("(a) Expected times", e.Seconds, units.Seconds),
		stage("(b) Speed-up over the slowest task type on each machine type", e.TaskSpeedups, times))
	t := terminal.NewTable("machine type", "(c) harmonic mean of (b)", "(d) equivalent task",
		"(e) speed-up over the slowest")
	for j, name := range e.MachineTypes {
		t.Add(name, times(e.MeanTaskSpeedups[j]), units.Seconds(e.EquivalentSeconds[j]), times(e.MachineSpeedups[j]))
	}
	fmt.Fprintln(w)
	err = errors.Join(err, t.Write(w))
	say(w, "\n(f) Arithmetic mean of (e) over all machines: %s", times(e.MeanMachineSpeedup))
	say(w, "(g) HEET, the slowest time in (d) over (f): %s\n", units.Seconds(e.HEETSeconds))
	return err
}

func heetBaselines(w io.Writer, e *sizing.Explanation, machines float64) error {
	t := terminal.NewTable("measure", "time", "throughput it implies", "against HEET's")
	add := func(name string, seconds float64) {
		against := fmt.Sprintf("%+.0f%%", 100*(e.HEETSeconds/seconds-1))
		t.Add(name, units.Seconds(seconds), units.Rate(machines/seconds), against)
	}
	add("HEET", e.HEETSeconds)
	add("arithmetic mean", e.Baselines.ArithmeticSeconds)
	add("geometric mean", e.Baselines.GeometricSeconds)
	add("harmonic mean", e.Baselines.HarmonicSeconds)
	return t.Write(w)
}

func routingTable(w io.Writer, m *eet.Matrix, routing *sizing.RoutingTable) error {
	t, rows := terminal.NewTable("task type", "is routed to"), 0
	for _, task := range m.TaskTypes {
		if routing.Shares[task] == nil || rows == mostTaskTypes {
			continue
		}
		var parts []string
		for _, machine := range m.MachineTypes {
			if share := routing.Shares[task][machine]; share > 0 {
				parts = append(parts, machine+" "+units.Percent(share))
			}
		}
		t.Add(task, strings.Join(parts, ", "))
		rows++
	}
	if rows < len(routing.Shares) {
		t.Add(fmt.Sprintf("and %d more", len(routing.Shares)-rows), "see the JSON")
	}
	return t.Write(w)
}

// mostTaskTypes is the longest table of task types that is written for people.
const mostTaskTypes = 40

// Matrix writes the times, with a dash where a task type cannot run, and the mix if there is one.
func Matrix(w io.Writer, m *eet.Matrix) error {
	columns := m.MachineTypes
	if m.Mix != nil {
		columns = append(slices.Clone(columns), "share of tasks")
	}
	return matrixCorner(w, m.TaskTypes, columns, func(i, j int) string {
		switch {
		case j == len(m.MachineTypes):
			return units.Percent(m.Mix[i])
		case m.Concurrency != nil && m.Concurrency[i][j] > 1:
			return fmt.Sprintf("%s (%d at once)", units.Seconds(m.Seconds[i][j]), m.Concurrency[i][j])
		case m.Extrapolated != nil && m.Extrapolated[i][j]:
			return "~" + m.Metric.Format(m.Seconds[i][j])
		}
		return m.Metric.Format(m.Seconds[i][j])
	})
}

// matrixCorner writes as much of a matrix as fits on a screen.
func matrixCorner(w io.Writer, taskTypes, columns []string, cell func(i, j int) string) error {
	const mostColumns = 6
	rows, shown := min(len(taskTypes), mostTaskTypes), min(len(columns), mostColumns)
	t := terminal.NewTable(append([]string{"task type"}, columns[:shown]...)...)
	for i, name := range taskTypes[:rows] {
		cells := []string{name}
		for j := range shown {
			cells = append(cells, cell(i, j))
		}
		t.Add(cells...)
	}
	err := t.Write(w)
	if rows < len(taskTypes) || shown < len(columns) {
		fmt.Fprintf(w, "%d of %d rows and %d of %d columns; the JSON has all\n", rows, len(taskTypes), shown, len(columns))
	}
	return err
}
