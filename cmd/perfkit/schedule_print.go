package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/mapping"
)

// mostScheduleRows is the longest table printed without --assignments.
const mostScheduleRows = 24

type scheduleReport struct {
	Algorithm         mapping.Algorithm   `json:"algorithm"`
	MakespanSeconds   float64             `json:"makespan_seconds"`
	LowerBoundSeconds float64             `json:"lower_bound_seconds"`
	ReservedSeconds   float64             `json:"reserved_seconds"`
	CutByClock        bool                `json:"cut_by_clock"`
	Algorithms        []comparedAlgorithm `json:"algorithms,omitempty"`
	Offers            []mapping.Offer     `json:"offers,omitempty"`
	Trials            []mapping.Trial     `json:"trials,omitempty"`
	Clusters          []scheduledCluster  `json:"clusters"`
	Levels            []scheduledLevel    `json:"levels,omitempty"`
	Assignments       []scheduledTask     `json:"assignments"`

	problem  *mapping.Problem
	schedule mapping.Schedule
}

type comparedAlgorithm struct {
	Algorithm       mapping.Algorithm `json:"algorithm"`
	MakespanSeconds float64           `json:"makespan_seconds"`
}

type scheduledCluster struct {
	Cluster      string  `json:"cluster"`
	FirstMachine int     `json:"first_machine"`
	Machines     int     `json:"machines"`
	Used         int     `json:"machines_used"`
	Tasks        int     `json:"tasks"`
	BusySeconds  float64 `json:"busy_seconds"`
	End          float64 `json:"end"`
}

type scheduledLevel struct {
	Level   int    `json:"level"`
	Cluster string `json:"cluster"`
	Tasks   int    `json:"tasks"`
}

type scheduledTask struct {
	Task    string  `json:"task"`
	Machine int     `json:"machine"`
	Cluster string  `json:"cluster"`
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
}

func newScheduleReport(p *mapping.Problem, algorithm mapping.Algorithm, result *mapping.Result) (*scheduleReport, error) {
	s, places := result.Schedule, p.Places()
	if err := p.Validate(s); err != nil {
		return nil, fmt.Errorf("%s made a schedule that cannot be carried out, which is a bug: %w", algorithm, err)
	}
	r := &scheduleReport{
		Algorithm: algorithm, MakespanSeconds: s.Makespan(), LowerBoundSeconds: result.LowerBound, ReservedSeconds: s.Reserved(),
		CutByClock: result.Hurried, Offers: result.Offers, Trials: result.Trials, problem: p, schedule: s,
	}
	first := 0
	for _, cluster := range p.Clusters {
		r.Clusters = append(r.Clusters, scheduledCluster{Cluster: cluster.Name, FirstMachine: first, Machines: cluster.Machines})
		first += cluster.Machines
	}
	for _, u := range s.Usage() {
		c := &r.Clusters[places[u.Machine].Cluster]
		c.Used, c.Tasks, c.BusySeconds, c.End = c.Used+1, c.Tasks+u.Tasks, c.BusySeconds+u.Busy, max(c.End, u.To)
	}
	r.Assignments = make([]scheduledTask, len(s))
	for t, a := range s {
		r.Assignments[t] = scheduledTask{p.Tasks[t].Name, a.Machine, p.Clusters[places[a.Machine].Cluster].Name, a.Start, a.End}
	}
	if algorithm == mapping.ByCluster {
		return r, r.countLevels()
	}
	return r, nil
}

func (r *scheduleReport) countLevels() error {
	levels, err := r.problem.Levels()
	for level, tasks := range levels {
		slices.SortFunc(tasks, func(a, b int) int { return r.schedule[a].Machine - r.schedule[b].Machine })
		for i, t := range tasks {
			if name := r.Assignments[t].Cluster; i == 0 || name != r.Assignments[tasks[i-1]].Cluster {
				r.Levels = append(r.Levels, scheduledLevel{Level: level, Cluster: name})
			}
			r.Levels[len(r.Levels)-1].Tasks++
		}
	}
	return err
}

func (r *scheduleReport) save(path string) error {
	if extensionOf(path) == "json" {
		return store.WriteJSON(path, r)
	}
	return store.Write(path, func(w io.Writer) error {
		out := table.NewWriter(w)
		out.Write("task", "machine", "cluster", "start", "end")
		for _, a := range r.Assignments {
			out.Write(a.Task, strconv.Itoa(a.Machine), a.Cluster, table.Float(a.Start), table.Float(a.End))
		}
		return out.Flush()
	})
}

func (r *scheduleReport) heading() string {
	method := string(r.Algorithm)
	if len(r.Trials) > 0 && r.Trials[0].Name != method {
		method += ", made robust"
	}
	return fmt.Sprintf("%s on %s, by %s", counted(len(r.Assignments), "task"), counted(r.problem.Machines(), "machine"), method)
}

func (r *scheduleReport) print(w io.Writer, everything bool) error {
	say(w, "%s", r.heading())
	say(w, "Makespan     %s", fineSeconds(r.MakespanSeconds))
	if r.LowerBoundSeconds < r.MakespanSeconds {
		say(w, "Lower bound  %s: no schedule is more than %s shorter", fineSeconds(r.LowerBoundSeconds), finePercent(1-r.LowerBoundSeconds/r.MakespanSeconds))
	} else {
		say(w, "Lower bound  %s: no schedule is shorter", fineSeconds(r.LowerBoundSeconds))
	}
	most := mostScheduleRows
	if everything {
		most = mapping.MaxTasks
	}
	used := slices.DeleteFunc(slices.Clone(r.Clusters), func(c scheduledCluster) bool { return c.Used == 0 })
	err := errors.Join(
		printRows(w, r.Algorithms, len(r.Algorithms), r.algorithmRow, "algorithm", "makespan", "above bound"),
		printRows(w, r.Offers, len(r.Offers), offerRow, "machines", "makespan", "reserved", ""),
		printRows(w, r.Trials, len(r.Trials), trialRow, "under noise", "planned", "mean", "95th percentile", "mean delay", "mean slack"),
		printRows(w, used, most, r.clusterRow, "cluster", "machines", "used", "tasks", "busy", "last end"),
		printRows(w, r.Levels, most, levelRow, "level", "cluster", "tasks"),
	)
	if len(r.Assignments) > most {
		return err
	}
	return errors.Join(err, printRows(w, r.Assignments, most, taskRow, "task", "machine", "cluster", "start", "end"))
}

// printRows prints a table of the first rows after a blank line, unless there are none.
func printRows[T any](w io.Writer, rows []T, most int, cells func(T) []string, header ...string) error {
	if len(rows) == 0 {
		return nil
	}
	t := terminal.NewTable(header...)
	for _, row := range rows[:min(len(rows), most)] {
		t.Add(cells(row)...)
	}
	say(w, "")
	err := t.Write(w)
	if len(rows) > most {
		say(w, "and %d more, which --assignments lists", len(rows)-most)
	}
	return err
}

func (r *scheduleReport) algorithmRow(a comparedAlgorithm) []string {
	above := ""
	if r.LowerBoundSeconds > 0 {
		above = finePercent(a.MakespanSeconds/r.LowerBoundSeconds - 1)
	}
	return []string{string(a.Algorithm), fineSeconds(a.MakespanSeconds), above}
}

func offerRow(o mapping.Offer) []string {
	row := []string{strconv.Itoa(o.Machines), fineSeconds(o.Makespan), fineSeconds(o.Reserved)}
	if o.Chosen {
		row = append(row, "chosen")
	}
	return row
}

func trialRow(t mapping.Trial) []string {
	return []string{t.Name, fineSeconds(t.Planned), fineSeconds(t.Mean), fineSeconds(t.P95), units.Percent(t.Delay), units.Seconds(t.Slack)}
}

// clusterRow gives the share of the makespan for which the machines in use are busy.
func (r *scheduleReport) clusterRow(c scheduledCluster) []string {
	busy := c.BusySeconds / cmp.Or(float64(c.Used)*r.MakespanSeconds, 1)
	return []string{c.Cluster, strconv.Itoa(c.Machines), strconv.Itoa(c.Used), strconv.Itoa(c.Tasks), units.Percent(busy), fineSeconds(c.End)}
}

func levelRow(l scheduledLevel) []string {
	return []string{strconv.Itoa(l.Level), l.Cluster, strconv.Itoa(l.Tasks)}
}

func taskRow(a scheduledTask) []string {
	return []string{a.Task, strconv.Itoa(a.Machine), a.Cluster, fineSeconds(a.Start), fineSeconds(a.End)}
}

// fineSeconds is units.Seconds to five digits, since good schedules differ by less than three can show.
func fineSeconds(seconds float64) string {
	unit, name := units.TimeUnitFor(seconds)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(seconds/unit, 'g', 5, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + " " + name
}

// finePercent rounds up, so that a gap is never shown as none.
func finePercent(fraction float64) string {
	return strconv.FormatFloat(max(math.Ceil(1e4*fraction-1e-6), 0)/100, 'f', 2, 64) + "%"
}
