package text

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/latency"
)

// Sizing writes the fleet that was chosen, or why there is none, and the frontier.
// Its latency, from [latency.Expect], may be given too.
func Sizing(w io.Writer, r *sizing.Result, expected ...*latency.Expectation) (err error) {
	if r.Reason != "" {
		say(w, "No fleet will do: %s.", r.Reason)
	}
	if r.Fleet != nil {
		err = chosenFleet(w, r)
		for _, e := range expected {
			sayExpectation(w, e)
		}
	}
	if r.Frontier != nil {
		if r.Fleet != nil || r.Reason != "" {
			fmt.Fprintln(w)
		}
		err = errors.Join(err, fleetFrontier(w, r))
	}
	if r.Fleet != nil || r.Frontier != nil {
		fmt.Fprintln(w)
		Calibration(w, r.Calibration)
	}
	return err
}

func chosenFleet(w io.Writer, r *sizing.Result) error {
	m, choice, routing := r.Problem.Matrix, r.Choice, r.Choice.Table
	if routing == nil {
		routing = new(eet.System{Matrix: m, Fleet: choice.Fleet, Mix: r.Problem.Mix}.Queue())
	}
	say(w, "Rent %s for %s. %s\n", fleetWords(m.MachineTypes, choice.Fleet), perHour(choice.USDPerHour), delivers(r))
	t := terminal.NewTable("machine type", "count", "each", "cost", "share of tasks")
	for j, count := range choice.Fleet {
		if count == 0 {
			continue
		}
		share := 0.0
		for i, row := range routing.Shares {
			share += r.Problem.Mix[i] * row[j]
		}
		price := r.Problem.Offers[j].USDPerHour
		t.Add(m.MachineTypes[j], strconv.Itoa(count), perHour(price), perHour(price*float64(count)), units.Percent(share))
	}
	t.Add("all", strconv.Itoa(choice.Fleet.Machines()), "", perHour(choice.USDPerHour))
	err := t.Write(w)
	if r.RoutingTable != nil {
		fmt.Fprintln(w)
		err = errors.Join(err, routingTable(w, m, r.RoutingTable))
	}
	fmt.Fprintln(w)
	sayGap(w, r)
	return err
}

// fleetWords gives "2 × cpu + 1 × gpu".
func fleetWords(types []string, counts []int) string {
	var parts []string
	for j, count := range counts {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d × %s", count, types[j]))
		}
	}
	return strings.Join(parts, " + ")
}

func delivers(r *sizing.Result) string {
	how := "from one shared queue"
	if r.Routing == sizing.Affinity {
		how = "with the routing below"
	}
	switch goal, rate, spare := r.Options, units.Amount(r.Throughput), units.Percent(*r.Headroom); {
	case goal.Throughput > 0:
		return fmt.Sprintf("It finishes %s tasks a second %s, %s more than the %s that you asked for.",
			rate, how, spare, units.Amount(goal.Throughput))
	case goal.MakespanSeconds > 0:
		return fmt.Sprintf("It finishes %s in about %s %s, with %s to spare within %s.", counted(goal.Tasks, "task"),
			units.Seconds(r.ExpectedMakespanSeconds), how, spare, units.Seconds(goal.MakespanSeconds))
	default:
		return fmt.Sprintf("It finishes %s tasks a second %s, and leaves %s of your %s unspent.",
			rate, how, spare, perHour(goal.BudgetUSDPerHour))
	}
}

func sayGap(w io.Writer, r *sizing.Result) {
	best, better := "cheapest", "cheaper"
	if r.Options.BudgetUSDPerHour > 0 {
		best, better = "fastest", "faster"
	}
	if r.Gap == 0 {
		say(w, "It is proven to be the %s.", best)
	} else { // Amount keeps the digits of a gap that is tiny but not 0
		say(w, "The search was cut short (see Options.Time). No fleet is more than %s%% %s.", units.Amount(100*r.Gap), better)
	}
}

func fleetFrontier(w io.Writer, r *sizing.Result) error {
	t, gap := terminal.NewTable("cost", "throughput", "cost of a million tasks", "fleet"), 0.0
	for _, point := range r.Frontier {
		perTask := *point.USDPerHour / units.SecondsPerHour / point.Throughput
		t.Add(perHour(*point.USDPerHour), units.Rate(point.Throughput), perMillion(perTask),
			fleetWords(r.Problem.Matrix.MachineTypes, point.Choice.Fleet))
		gap = max(gap, point.Gap)
	}
	err := t.Write(w)
	if gap > 0 {
		say(w, "Some searches were cut short (see Options.Time). Each cost is within %s%% of the lowest.",
			units.Amount(100*gap))
	}
	return err
}
