package text

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/mapping"
)

// Schedule writes a schedule's makespan, its lower bound and its tables, which are cut short unless listAll is set.
func Schedule(w io.Writer, r *mapping.Report, listAll bool) error {
	gain := "shorter"
	if r.LowerBound < r.Makespan {
		gain = "more than " + finePercent(1-r.LowerBound/r.Makespan) + " shorter"
	}
	say(w, "%s", words.ScheduleTitle(r))
	say(w, "Makespan     %s", fineSeconds(r.Makespan))
	say(w, "Lower bound  %s: no schedule is %s", fineSeconds(r.LowerBound), gain)
	if r.SchedulingSeconds > 0 {
		say(w, "Turnaround   %s, with %s for scheduling",
			fineSeconds(r.TurnaroundSeconds), units.Seconds(r.SchedulingSeconds))
	}
	if r.MeetsDeadline != nil {
		say(w, "Deadline     %s", metOrMissed(r.MeetsDeadline))
	}
	if r.Joules != nil {
		say(w, "Energy       %s", words.Optional(r.Joules, words.Joules))
	}
	timed, hasEnergy, hasDeadline := r.SchedulingSeconds > 0, r.Joules != nil, r.MeetsDeadline != nil
	extras := func(scheduling, turnaround, energy, deadline string) []string {
		return slices.Concat(cellIf(timed, scheduling), cellIf(timed, turnaround), cellIf(hasEnergy, energy),
			cellIf(hasDeadline, deadline))
	}

	most, all, tasks := 24, math.MaxInt, r.Assignments
	if listAll {
		most = all
	} else if len(tasks) > most {
		tasks = nil
	}
	used := list.Where(r.Clusters, func(c mapping.ClusterUsage) bool { return c.Used > 0 })
	return errors.Join(
		scheduleTable(w, r.Compared, all, func(a mapping.Compared) []string {
			above := words.ShownIf(r.LowerBound > 0, finePercent(a.Makespan/r.LowerBound-1))
			return append([]string{string(a.Algorithm), fineSeconds(a.Makespan), above},
				extras(units.Seconds(a.SchedulingSeconds), fineSeconds(a.TurnaroundSeconds),
					words.Optional(a.Joules, words.Joules), metOrMissed(a.MeetsDeadline))...)
		}, append([]string{"algorithm", "makespan", "above bound"},
			extras("scheduling", "turnaround", "energy", "deadline")...)...),
		scheduleTable(w, r.TradeOffs, all, func(t mapping.TradeOff) []string {
			row := []string{strconv.Itoa(t.Machines), fineSeconds(t.Makespan), fineSeconds(t.Reserved)}
			if t.Chosen {
				row = append(row, "chosen")
			}
			return row
		}, "machines", "makespan", "reserved", ""),
		scheduleTable(w, r.Trials, all, func(t mapping.Trial) []string {
			return []string{t.Name, fineSeconds(t.Planned), fineSeconds(t.Mean), fineSeconds(t.P95),
				units.Percent(t.Delay), units.Seconds(t.Slack)}
		}, "under noise", "planned", "mean", "95th percentile", "mean delay", "mean slack"),
		scheduleTable(w, used, most, func(c mapping.ClusterUsage) []string {
			return []string{c.Cluster, strconv.Itoa(c.Machines), strconv.Itoa(c.Used), strconv.Itoa(c.Tasks),
				units.Percent(c.BusySeconds / cmp.Or(float64(c.Used)*r.Makespan, 1)), fineSeconds(c.End)}
		}, "cluster", "machines", "used", "tasks", "busy", "last end"),
		scheduleTable(w, r.Levels, most, func(l mapping.LevelShare) []string {
			return []string{strconv.Itoa(l.Level), l.Cluster, strconv.Itoa(l.Tasks)}
		}, "level", "cluster", "tasks"),
		scheduleTable(w, tasks, all, func(a mapping.NamedAssignment) []string {
			return []string{a.Task, strconv.Itoa(a.Machine), a.Cluster, fineSeconds(a.Start), fineSeconds(a.End)}
		}, "task", "machine", "cluster", "start", "end"),
	)
}

func metOrMissed(met *bool) string {
	if met != nil && *met {
		return "met"
	}
	return "missed"
}

// scheduleTable writes a table of the first rows after a blank line, unless there are none.
func scheduleTable[T any](w io.Writer, rows []T, most int, cells func(T) []string, header ...string) error {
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
		say(w, "and %d more, which the JSON lists", len(rows)-most)
	}
	return err
}

// fineSeconds is units.Seconds to five digits, since good schedules differ by less than three can show.
func fineSeconds(seconds float64) string {
	unit, name := units.TimeUnitFor(seconds)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(seconds/unit, 'g', 5, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + " " + name
}

// finePercent rounds up, so that a gap is never shown as none.
func finePercent(fraction float64) string {
	return fmt.Sprintf("%.2f%%", max(math.Ceil(1e4*fraction-1e-6), 0)/100)
}
