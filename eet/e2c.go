package eet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

const (
	// E2C draws a time within 9% of its cell and rounds it to three decimals.
	e2cRoundsToZero, e2cRoundsBadly = 0.00055, 0.01
	e2cTasks                        = 1000
	e2cLoad                         = 0.8
)

// writeE2C writes the table, the configuration and the workload of the E2C simulator.
func writeE2C(e *export) error {
	tasks, tasksErr := e.plainNames("task type", e.TaskTypes, `,"`)
	machines, machinesErr := e.plainNames("machine type", e.MachineTypes, `,"_`)
	never, err := e.e2cCheckTimes()
	if err := cmp.Or(tasksErr, machinesErr, err); err != nil {
		return err
	}
	writeUnquoted(e.file(e.path), "task_type", tasks, machines, func(i, j int) string {
		return table.Float(min(e.inUnit(e.Seconds[i][j]), never))
	})
	if err := store.EncodeJSON(e.beside(".config.json"), e.e2cConfiguration(tasks, machines)); err != nil {
		return err
	}
	e.remark("power is not measured, so a machine draws 1 when busy and 0 when idle: energy is busy time")
	return e.writeE2CWorkload(tasks)
}

// e2cCheckTimes checks that E2C can hold the times, and returns the one that marks a cell that cannot run.
func (e *export) e2cCheckTimes() (float64, error) {
	shortest, longest, holes := math.Inf(1), 0.0, false
	for _, seconds := range slices.Concat(e.Seconds...) {
		shortest, holes = min(shortest, seconds), holes || !CanRun(seconds)
		if CanRun(seconds) {
			longest = max(longest, seconds)
		}
	}
	unit := "ns"
	for _, coarser := range []string{"us", "ms"} {
		if seconds, _ := units.ParseTimeUnit(coarser); shortest/seconds >= e2cRoundsBadly {
			unit = coarser
		}
	}
	if e.inUnit(shortest) < e2cRoundsToZero {
		return 0, input.Errorf("e2c rounds times to three decimals, so %s would become 0: pass SaveOptions.OutputUnit=%s",
			units.Seconds(shortest), unit)
	}
	if e.inUnit(shortest) < e2cRoundsBadly {
		e.remark("e2c rounds times to three decimals, which is coarse for %s: SaveOptions.OutputUnit=%s avoids that",
			units.Seconds(shortest), unit)
	}
	never := e2cMark(e.inUnit(longest))
	if holes {
		e.remark("e2c has no mark for a cell that cannot run, so those take %g; "+
			"a policy that ignores times may still choose them", never)
	}
	return never, nil
}

// e2cMark is the time that stands for "cannot run" in a table whose longest real time is given.
// It has to be finite: the desktop program draws a time around each cell, and fails on infinity.
func e2cMark(longest float64) float64 {
	return math.Pow10(max(9, 6+int(math.Ceil(math.Log10(max(longest, 1))))))
}

// readE2CMarks turns the marks in a .eet file back into cells that cannot run. The unit is that of the file's numbers.
func (m *Matrix) readE2CMarks(path string, unit float64) {
	if !strings.EqualFold(filepath.Ext(path), ".eet") {
		return
	}
	times := list.Where(slices.Concat(m.Seconds...), CanRun)
	slices.Sort(times)
	times = slices.Compact(times)
	if len(times) < 2 {
		return
	}
	// The conversion to seconds and back may move a time across a power of ten, so both sides of it count.
	const rounding = 1e-9
	unit = cmp.Or(unit, 1)
	mark, longest := times[len(times)-1], times[len(times)-2]/unit
	isMarkFor := func(longest float64) bool { return math.Abs(mark/unit/e2cMark(longest)-1) < rounding }
	if !isMarkFor(longest*(1-rounding)) && !isMarkFor(longest*(1+rounding)) {
		return
	}
	for _, row := range m.Seconds {
		for j := range row {
			if row[j] == mark {
				row[j] = math.Inf(1)
			}
		}
	}
}

// e2cDeadline is a task type's deadline after its arrival, in the output's unit.
func (e *export) e2cDeadline(i int) float64 {
	seconds := e.opts.DeadlineSeconds
	if seconds == 0 && e.ObjectiveSeconds != nil {
		seconds = e.ObjectiveSeconds[i]
	}
	return e.inUnit(cmp.Or(seconds, math.Inf(1)))
}

// e2cNumber is a number that may be the string "inf".
type e2cNumber float64

func (n e2cNumber) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(n), 1) {
		return []byte(`"inf"`), nil
	}
	return json.Marshal(float64(n))
}

type e2cConfiguration struct {
	Parameters json.RawMessage `json:"parameters"`
	Settings   json.RawMessage `json:"settings"`
	TaskTypes  []e2cTaskType   `json:"task_types"`
	Battery    json.RawMessage `json:"battery"`
	Machines   []e2cMachine    `json:"machines"`
	Cloud      json.RawMessage `json:"cloud"`
}

type e2cTaskType struct {
	ID       int       `json:"id"`
	Name     string    `json:"name"`
	Urgency  string    `json:"urgency"`
	Deadline e2cNumber `json:"deadline"`
}

type e2cMachine struct {
	Name      string `json:"name"`
	Power     int    `json:"power"`
	IdlePower int    `json:"idle_power"`
	Replicas  int    `json:"replicas"`
}

func (e *export) e2cConfiguration(tasks, machines []string) e2cConfiguration {
	config := e2cConfiguration{
		// Queues hold every task, so that none is dropped for want of room.
		Parameters: fmt.Appendf(nil, `[{"machine_queue_size": %d, "batch_queue_size": 1, "scheduling_method": "FCFS", `+
			`"fairness_factor": 1.0}]`, cmp.Or(e.opts.Tasks, e2cTasks)),
		Settings: []byte(`[{"path_to_output": "./output", "path_to_workload": "./workload", "verbosity": 3, "gui": 1}]`),
		Battery:  []byte(`[{"capacity": "inf"}]`),
		Cloud:    []byte(`[{"bandwidth": 15000.0, "network_latency": 0.015}]`),
	}
	for i, name := range tasks {
		config.TaskTypes = append(config.TaskTypes, e2cTaskType{i + 1, name, "BestEffort", e2cNumber(e.e2cDeadline(i))})
	}
	for j, count := range e.fleet() {
		config.Machines = append(config.Machines, e2cMachine{Name: machines[j], Power: 1, Replicas: count})
	}
	return config
}

// writeE2CWorkload lists shuffled tasks in the shares of the mix, with Poisson arrivals.
func (e *export) writeE2CWorkload(names []string) error {
	system := System{e.Matrix, e.fleet(), e.DefaultMix()}
	if stranded := system.Stranded(); stranded != nil {
		return input.Errorf("e2c would never finish a workload with %s, which no machine of the fleet can run",
			units.Few(stranded))
	}
	rate := e.opts.ArrivalRate
	if rate == 0 {
		rate = e2cLoad * cmp.Or(system.Score().Throughput, system.PhasedThroughput())
		e.remark("tasks arrive at %s a second, %s of what the fleet delivers; SaveOptions.ArrivalRate sets another",
			units.Amount(rate), units.Percent(e2cLoad))
	}
	random := rand.New(rand.NewPCG(e.opts.Seed, 0))
	tasks := repeated(system.Mix.Apportion(cmp.Or(e.opts.Tasks, e2cTasks)))
	random.Shuffle(len(tasks), func(a, b int) { tasks[a], tasks[b] = tasks[b], tasks[a] })
	w, now := e.beside(".wkl"), 0.0
	fmt.Fprintln(w, "task_type,data_size,arrival_time,deadline")
	for _, i := range tasks {
		deadline := "Infinity" // the one spelling that both Python and JavaScript read
		if due := now + e.e2cDeadline(i); CanRun(due) {
			deadline = fmt.Sprintf("%.6f", due)
		}
		fmt.Fprintf(w, "%s,1,%.6f,%s\n", names[i], now, deadline)
		now += e.inUnit(random.ExpFloat64() / rate)
	}
	return nil
}
