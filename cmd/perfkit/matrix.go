package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

// This file holds the flags of every command that takes an EET matrix.

func unitFlag() cli.Flag {
	return &cli.StringFlag{Name: "unit", Usage: "`UNIT` of the matrix's bare numbers: ns, us, ms, s, min or h (default: s)"}
}

// readMatrix reads the matrix at path in the unit of --unit.
func readMatrix(c *cli.Context, path string) (*eet.Matrix, error) {
	unit, err := parsed(c, "unit", units.ParseTimeUnit)
	if err != nil {
		return nil, err
	}
	m, err := eet.Read(path, eet.ReadOptions{Unit: unit, Guide: guideOf(c)})
	if err != nil {
		if formats.IsBenchmarkOutput(startOf(path)) {
			err = input.At(path, 0, "%w", eet.ErrMeasurements)
		}
		return nil, err
	}
	warnOfCaveats(c, m)
	if m.Quantile > 0 {
		note(c, "The times in %s are the %g quantile of a run, not its mean.", path, m.Quantile)
	}
	return m, nil
}

func warnOfCaveats(c *cli.Context, m *eet.Matrix) {
	for _, caveat := range m.Caveats {
		warn(c, "%s", caveat)
	}
}

func fleetFlag() cli.Flag {
	return &cli.StringFlag{Name: "fleet", Usage: "`COUNTS` of machines, as in cpu=9,gpu=4 (default: one of each type)"}
}

func fleetOf(c *cli.Context, m *eet.Matrix) (eet.Fleet, error) {
	if !c.IsSet("fleet") {
		return m.OneOfEach(), nil
	}
	if strings.TrimSpace(c.String("fleet")) == "" {
		return nil, input.Errorf("--fleet is empty: give at least one machine, as in %s=1", m.MachineTypes[0])
	}
	return parsed(c, "fleet", m.ParseFleet)
}

func mixFlag() cli.Flag {
	return &cli.StringFlag{Name: "mix", Usage: "`SHARES` of the task types, as in a=0.7,b=0.3, a table of them, or even"}
}

func mixOf(c *cli.Context, m *eet.Matrix) (eet.Mix, error) {
	switch text := c.String("mix"); {
	case text == "" && m.Mix != nil:
		note(c, "Using the mix that came with the matrix; --mix sets another.")
		return m.Mix, nil
	case text == "" || text == "even":
		return m.EvenMix(), nil
	case !strings.Contains(text, "=") && !slices.Contains(m.TaskTypes, text):
		return m.ReadMix(text, guideOf(c))
	}
	return parsed(c, "mix", func(text string) (eet.Mix, error) {
		weights, err := m.ParseWeights(text)
		if err != nil {
			return nil, err
		}
		// Counts add up to anything, but shares that miss 1 suggest a forgotten type.
		if total := floats.Sum(weights); total > 0 && floats.Max(weights) < 1 && math.Abs(total-1) > 0.011 {
			warn(c, "the shares of --mix add up to %.3g and are scaled to 1; a task type that is left out gets none", total)
		}
		return eet.NewMix(weights)
	})
}

// systemOf reads the matrix at path with --unit, --fleet and --mix.
func systemOf(c *cli.Context, path string) (system eet.System, err error) {
	if system.Matrix, err = readMatrix(c, path); err != nil {
		return system, err
	}
	if system.Fleet, err = fleetOf(c, system.Matrix); err != nil {
		return system, err
	}
	system.Mix, err = mixOf(c, system.Matrix)
	return system, err
}

// systemIn takes the matrix of some files with --fleet and --mix.
func systemIn(f *flagReader, files *perfkit.Files) (eet.System, error) {
	m, err := files.Matrix()
	if err != nil {
		return eet.System{}, err
	}
	fleet, fleetErr := fleetOf(f.Context, m)
	mix, mixErr := mixOf(f.Context, m)
	return eet.System{Matrix: m, Fleet: fleet, Mix: mix}, cmp.Or(fleetErr, mixErr)
}

func calibrateFlag() cli.Flag {
	return &cli.StringFlag{Name: "calibrate", Usage: "fit a dispatch overhead to the real runs in `FILE`", TakesFile: true}
}

// calibrationOf returns nil without --calibrate.
func calibrationOf(c *cli.Context, m *eet.Matrix, mix eet.Mix) (*eet.Calibration, error) {
	if !c.IsSet("calibrate") {
		return nil, nil
	}
	runs, err := eet.ReadRuns(c.String("calibrate"), guideOf(c), m, mix)
	if err != nil {
		return nil, err
	}
	calibration, err := eet.Calibrate(m, mix, runs)
	if err != nil {
		return nil, input.At(c.String("calibrate"), 0, "%w", err)
	}
	const doubtful = 0.1
	switch {
	case calibration.Error > doubtful:
		warn(c, "even calibrated, the formula is %s off these runs: check that they had this mix, one shared queue, and the matrix's unit",
			units.Percent(calibration.Error))
	case calibration.OverheadSeconds > slices.Max(slices.DeleteFunc(m.MeanSeconds(mix), func(s float64) bool { return !eet.CanRun(s) })):
		warn(c, "the overhead, %s, is longer than a task on any machine: check the units of the matrix and of the runs", units.Seconds(calibration.OverheadSeconds))
	}
	return &calibration, nil
}

// printCalibration says what the figures above it rest on.
func printCalibration(w io.Writer, calibration *eet.Calibration) {
	switch {
	case calibration == nil:
		say(w, "Uncalibrated: this formula has no dispatch overhead, so a real fleet is usually slower. Time a few bags of tasks and pass them to --calibrate.")
	case calibration.RunsFaster:
		say(w, "Calibrated: the runs were faster than the matrix says, so no overhead is added. The formula is %s off them.", units.Percent(calibration.Error))
	default:
		say(w, "Calibrated: an overhead of %s a task brings the error on %s from %s to %s.", units.Seconds(calibration.OverheadSeconds),
			counted(calibration.Runs, "run"), units.Percent(calibration.ErrorBefore), units.Percent(calibration.Error))
	}
}

// warnOfIdleTypes names the machine types of a fleet that must stay out of a shared queue.
func warnOfIdleTypes(c *cli.Context, system eet.System) {
	if idle := system.Unqueued(); idle != nil {
		warn(c, "one shared queue makes no use of %s, which cannot run the whole mix; affinity routing does", eet.Few(idle))
	}
}

// warnOfSmallBag points out where the drain formula stops holding.
func warnOfSmallBag(c *cli.Context, fleet eet.Fleet, tasks int) {
	const fewTasksEach = 5
	if machines := fleet.Machines(); tasks > machines && tasks < fewTasksEach*machines {
		warn(c, "with %d tasks on %d machines the expected makespan may be off by half a task; perfkit simulate is closer", tasks, machines)
	}
}

// sameMatrix is the words that make another command read the matrix as this one did.
func sameMatrix(c *cli.Context, path string) string {
	words := shellWord(path)
	for _, name := range []string{"unit", "mix", "calibrate"} {
		if c.IsSet(name) {
			words += " --" + name + " " + shellWord(c.String(name))
		}
	}
	for _, choice := range guideOf(c).UsedBy(path, c.String("mix"), c.String("calibrate")) {
		words += " --" + columnFlagName + " " + shellWord(choice.String())
	}
	return words
}

// byName gives the values of a fleet or a mix their names, for JSON.
func byName[T any](names []string, values []T) map[string]T {
	named := make(map[string]T, len(values))
	for at, value := range values {
		named[names[at]] = value
	}
	return named
}

// routingTable is a routing by name, for JSON. Shares of 0 are left out.
type routingTable struct {
	Shares      map[string]map[string]float64 `json:"shares"` // by task type, then machine type
	Utilization map[string]float64            `json:"utilization"`
}

func newRoutingTable(m *eet.Matrix, routing eet.Routing) *routingTable {
	t := &routingTable{map[string]map[string]float64{}, byName(m.MachineTypes, routing.Utilization)}
	for i, row := range routing.Shares {
		shares := byName(m.MachineTypes, row)
		if maps.DeleteFunc(shares, func(_ string, share float64) bool { return share == 0 }); len(shares) > 0 {
			t.Shares[m.TaskTypes[i]] = shares
		}
	}
	return t
}

// mostRows is the longest table of task types that is printed for people.
const mostRows = 40

func printRouting(w io.Writer, m *eet.Matrix, routing eet.Routing) error {
	t, rows := terminal.NewTable("task type", "is routed to"), 0
	for i, row := range routing.Shares {
		var parts []string
		for j, share := range row {
			if share > 0 {
				parts = append(parts, m.MachineTypes[j]+" "+units.Percent(share))
			}
		}
		if parts == nil {
			continue
		}
		if rows++; rows <= mostRows {
			t.Add(m.TaskTypes[i], strings.Join(parts, ", "))
		}
	}
	if rows > mostRows {
		t.Add(fmt.Sprintf("and %d more", rows-mostRows), "see --json")
	}
	return t.Write(w)
}
