package text

import (
	"errors"
	"fmt"
	"io"
	"strconv"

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
	fleetVerdict(w, r)
	return err
}

func perHour(usd float64) string { return units.Dollars(usd) + "/h" }

func fleetVerdict(w io.Writer, r *sizing.Result) {
	how, best, better := "from one shared queue", "cheapest", "cheaper"
	if r.Routing == sizing.Affinity {
		how = "with this routing"
	}
	switch goal, rate, headroom := r.Options, units.Rate(r.Throughput), units.Percent(*r.Headroom); {
	case goal.Throughput > 0:
		say(w, "It delivers %s %s: %s of headroom over %s.", rate, how, headroom, units.Rate(goal.Throughput))
	case goal.MakespanSeconds > 0:
		say(w, "It is expected to finish %s in %s %s: %s of headroom within %s.", counted(goal.Tasks, "task"),
			units.Seconds(r.ExpectedMakespanSeconds), how, headroom, units.Seconds(goal.MakespanSeconds))
	default:
		say(w, "It delivers %s %s, and leaves %s of %s unspent.", rate, how, headroom, perHour(goal.BudgetUSDPerHour))
		best, better = "fastest", "faster"
	}
	if r.Gap == 0 {
		say(w, "It is proven to be the %s.", best)
	} else { // Amount keeps the digits of a gap that is tiny but not 0
		say(w, "The search was cut short (see Options.Time). No fleet is more than %s%% %s.", units.Amount(100*r.Gap), better)
	}
}

func fleetFrontier(w io.Writer, r *sizing.Result) error {
	t, gap := terminal.NewTable("cost", "throughput", "a million tasks", "fleet"), 0.0
	for _, point := range r.Frontier {
		perTask := *point.USDPerHour / units.SecondsPerHour / point.Throughput
		t.Add(perHour(*point.USDPerHour), units.Rate(point.Throughput), perMillion(perTask),
			fleetCounts(r.Problem.Matrix, point.Choice.Fleet))
		gap = max(gap, point.Gap)
	}
	err := t.Write(w)
	if gap > 0 {
		say(w, "Some searches were cut short (see Options.Time). Each cost is within %s%% of the lowest.",
			units.Amount(100*gap))
	}
	return err
}
