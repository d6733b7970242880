package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

func printFleet(w io.Writer, r fleetResult) (err error) {
	if r.Reason != "" {
		say(w, "No fleet will do: %s.", r.Reason)
	}
	if r.choice.Fleet != nil {
		err = printChoice(w, r)
	}
	if r.frontier != nil {
		if r.goal.isSet() {
			fmt.Fprintln(w)
		}
		err = errors.Join(err, printFrontier(w, r))
	}
	if r.choice.Fleet != nil || r.frontier != nil {
		fmt.Fprintln(w)
		printCalibration(w, r.Calibration)
	}
	return err
}

func printChoice(w io.Writer, r fleetResult) error {
	m, choice, means := r.problem.Matrix, r.choice, r.problem.Matrix.MeanSeconds(r.problem.Mix)
	t := terminal.NewTable("machine type", "count", "each", "cost", "share of tasks")
	for j, count := range choice.Fleet {
		if count == 0 {
			continue
		}
		share := float64(count) / means[j] / choice.Throughput
		if choice.Table != nil {
			share = 0
			for i, row := range choice.Table.Shares {
				share += r.problem.Mix[i] * row[j]
			}
		}
		price := r.problem.Offers[j].USDPerHour
		t.Add(m.MachineTypes[j], strconv.Itoa(count), hourly(price), hourly(price*float64(count)), units.Percent(share))
	}
	t.Add("all", strconv.Itoa(choice.Fleet.Machines()), "", hourly(choice.USDPerHour))
	err := t.Write(w)
	if choice.Table != nil {
		fmt.Fprintln(w)
		err = errors.Join(err, printRouting(w, m, *choice.Table))
	}
	fmt.Fprintln(w)
	printVerdict(w, r)
	return err
}

func hourly(usd float64) string { return units.Dollars(usd) + "/h" }

func printVerdict(w io.Writer, r fleetResult) {
	how, best, better := "from one shared queue", "cheapest", "cheaper"
	if r.Routing == sizing.Affinity {
		how = "with this routing"
	}
	switch g, headroom := r.goal, units.Percent(*r.Headroom); {
	case g.throughput > 0:
		say(w, "It delivers %s %s: %s of headroom over %s.", units.Rate(r.Throughput), how, headroom, units.Rate(g.throughput))
	case g.makespanSeconds > 0:
		say(w, "It is expected to finish %s in %s %s: %s of headroom within %s.", counted(g.tasks, "task"),
			units.Seconds(r.ExpectedMakespanSeconds), how, headroom, units.Seconds(g.makespanSeconds))
	default:
		say(w, "It delivers %s %s, and leaves %s of %s unspent.", units.Rate(r.Throughput), how, headroom, hourly(g.usdPerHour))
		best, better = "fastest", "faster"
	}
	if r.Gap == 0 {
		say(w, "It is proven to be the %s.", best)
	} else {
		say(w, "The search was cut short (see --time). No fleet is more than %s %s.", gapText(r.Gap), better)
	}
}

// gapText keeps the digits of a gap that is tiny but not 0.
func gapText(gap float64) string { return units.Amount(100*gap) + "%" }

func printFrontier(w io.Writer, r fleetResult) error {
	t, gap := terminal.NewTable("cost", "throughput", "a million tasks", "fleet"), 0.0
	for _, choice := range r.frontier {
		t.Add(hourly(choice.USDPerHour), units.Rate(choice.Throughput), units.Dollars(1e6*choice.USDPerHour/units.SecondsPerHour/choice.Throughput),
			strings.ReplaceAll(r.problem.Matrix.FormatFleet(choice.Fleet), ",", ", "))
		gap = max(gap, choice.Gap)
	}
	err := t.Write(w)
	if gap > 0 {
		say(w, "Some searches were cut short (see --time). Each cost is within %s of the lowest.", gapText(gap))
	}
	return err
}
