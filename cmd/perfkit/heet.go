package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

const defaultBag = 1000

func heetCommand() *cli.Command {
	return readsTables("task=Job", &cli.Command{
		Name:      "heet",
		Usage:     "say what a fleet delivers: its HEET score, throughput and makespan",
		ArgsUsage: "[EET]",
		Description: `HEET is the time a task would take if all the fleet's machines were alike and
delivered as much from one shared queue. The mix defaults to that of the workload
which the matrix was made for, or its column of shares, and otherwise is even.
Exits 3 if one shared queue cannot serve the mix.

    perfkit heet eet.csv --fleet cpu=9,gpu=4 --mix blur=0.7,fft=0.3 --tasks 10k
    perfkit heet times.csv --unit ms --calibrate runs.csv --explain`,
		Flags: []cli.Flag{
			fleetFlag(), mixFlag(), unitFlag(), calibrateFlag(),
			&cli.StringFlag{Name: "tasks", Value: strconv.Itoa(defaultBag), Usage: "give the makespan of a bag of `N` tasks"},
			&cli.BoolFlag{Name: "explain", Usage: "show the paper's stages, plain means and the best routing", DisableDefaultText: true},
		},
		Action: runHEET,
	})
}

// heetResult has null for a time that never ends.
type heetResult struct {
	Fleet                   map[string]int     `json:"fleet"`
	Mix                     map[string]float64 `json:"mix"`
	Tasks                   int                `json:"tasks"`
	HEETSeconds             *float64           `json:"heet_seconds"`
	SHEETSeconds            *float64           `json:"s_heet_seconds"`
	LowRateHEETSeconds      *float64           `json:"low_rate_heet_seconds"`
	Throughput              float64            `json:"throughput"`
	ExpectedThroughput      float64            `json:"expected_throughput"`
	PhasedThroughput        float64            `json:"phased_throughput"`
	RoutedThroughput        float64            `json:"routed_throughput"`
	MakespanSeconds         *float64           `json:"makespan_seconds"`
	ExpectedMakespanSeconds *float64           `json:"expected_makespan_seconds"`
	Calibration             *eet.Calibration   `json:"calibration"`
	RoutingTable            *routingTable      `json:"routing_table"`
	Explanation             *eet.Explanation   `json:"explanation,omitempty"`

	system  eet.System
	routing eet.Routing
}

func runHEET(c *cli.Context) error {
	path, err := oneArgument(c, eetFile)
	if err != nil {
		return err
	}
	path = inFolder(path, eetFile)
	tasks, err := parsed(c, "tasks", units.ParseSize)
	if err != nil {
		return err
	}
	system, err := systemOf(c, path)
	if err != nil {
		return err
	}
	calibration, err := calibrationOf(c, system.Matrix, system.Mix)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	result, err := scoreSystem(system, int(cmp.Or(tasks, defaultBag)), calibration)
	if err != nil {
		return err
	}
	if c.Bool("explain") {
		result.Explanation = system.Explain()
	}
	if stranded := system.Stranded(); stranded != nil {
		warn(c, "no machine of this fleet can run %s: add one that can, or leave it out with --mix", eet.Few(stranded))
	} else {
		warnOfIdleTypes(c, system)
		warnOfSmallBag(c, system.Fleet, result.Tasks)
	}
	err = printResult(c, result, func(w io.Writer) error {
		if err := printHEET(w, result); err != nil || !c.Bool("explain") {
			return err
		}
		return printExplanation(w, result)
	})
	if err == nil && result.Throughput == 0 {
		return errAnswerNo
	}
	wrote(c, "", "perfkit fleet "+sameMatrix(c, path)+" --throughput "+units.Amount(result.Throughput))
	return err
}

// scoreSystem gathers all that heet prints. The calibration may be nil.
func scoreSystem(system eet.System, tasks int, calibration *eet.Calibration) (heetResult, error) {
	routing, err := system.Route()
	score, m, loaded := system.Score(), system.Matrix, system
	if calibration != nil {
		loaded.Matrix = m.WithOverhead(calibration.OverheadSeconds)
	}
	return heetResult{
		Fleet: byName(m.MachineTypes, system.Fleet), Mix: byName(m.TaskTypes, system.Mix), Tasks: tasks,
		HEETSeconds: finite(score.HEETSeconds), SHEETSeconds: finite(score.SHEETSeconds), LowRateHEETSeconds: finite(system.LowRateSeconds()),
		Throughput: score.Throughput, ExpectedThroughput: loaded.Score().Throughput,
		PhasedThroughput: system.PhasedThroughput(), RoutedThroughput: routing.Throughput,
		MakespanSeconds: finite(score.MakespanSeconds(tasks)), ExpectedMakespanSeconds: finite(loaded.ExpectedMakespanSeconds(tasks)),
		Calibration: calibration, RoutingTable: newRoutingTable(m, routing), system: system, routing: routing,
	}, err
}

func finite(seconds float64) *float64 {
	if !eet.CanRun(seconds) {
		return nil
	}
	return &seconds
}

func printHEET(w io.Writer, r heetResult) error {
	say(w, "%s: %s\n", counted(r.system.Fleet.Machines(), "machine"), strings.ReplaceAll(r.system.Matrix.FormatFleet(r.system.Fleet), ",", ", "))
	t := terminal.NewTable("figure", "value", "meaning")
	time := func(name string, seconds *float64, meaning string) {
		t.Add(name, ifKnown(seconds, units.Seconds), meaning)
	}
	time("HEET", r.HEETSeconds, "a task's time on as many equal machines with this throughput")
	time("S-HEET", r.SHEETSeconds, "HEET over the number of machines")
	time("low-rate HEET", r.LowRateHEETSeconds, "a task's time when machines take turns, one busy at a time")
	t.Add("throughput", units.Rate(r.Throughput), "from one shared queue")
	expected := "with the drain at the end"
	if r.Calibration != nil {
		t.Add("expected throughput", units.Rate(r.ExpectedThroughput), "the same with the dispatch overhead")
		expected += " and the dispatch overhead"
	}
	t.Add("phased throughput", units.Rate(r.PhasedThroughput), "running one task type at a time")
	t.Add("routed throughput", units.Rate(r.RoutedThroughput), "sending each task type where it suits best")
	time("makespan", r.MakespanSeconds, fmt.Sprintf("of %s, by the paper's formula", counted(r.Tasks, "task")))
	time("expected makespan", r.ExpectedMakespanSeconds, expected)
	err := t.Write(w)
	if r.Throughput > 0 {
		fmt.Fprintln(w)
		printCalibration(w, r.Calibration)
	}
	return err
}
