package text

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/latency"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// LatencyFleet writes the cheapest fleet that keeps a latency promise, or why there is none, and the alternatives.
func LatencyFleet(w io.Writer, r *latency.Result) (err error) {
	if r.Fleet == nil {
		say(w, "No fleet answers %g%% of requests within %s %s: %s.",
			r.Percentile, units.Seconds(r.ObjectiveSeconds), routed(r.Routing), r.Reason)
	} else {
		say(w, "Rent %s for %s. It answers %s of requests within %s %s.\n", rented(r, r.Rental),
			perHour(*r.USDPerHour), onTime(r.OnTime, r.Percentile), units.Seconds(r.ObjectiveSeconds), routed(r.Routing))
		err = forecast(w, r)
		sayProof(w, r)
	}
	sayAlternatives(w, r)
	if r.Frontier != nil {
		fmt.Fprintln(w)
		err = errors.Join(err, objectiveFrontier(w, r))
	}
	return err
}

// Replay writes how a given fleet fared.
func Replay(w io.Writer, r *latency.Result) error {
	switch {
	case r.Failed == 1:
		say(w, "%s answers none of these requests.", rented(r, r.Rental))
		return nil
	case r.ObjectiveSeconds > 0:
		say(w, "%s answers %s of requests within %s from one shared queue.\n",
			rented(r, r.Rental), onTime(r.OnTime, r.Percentile), units.Seconds(r.ObjectiveSeconds))
	default:
		say(w, "With one shared queue, 95%% of the answers from %s come within %s.\n",
			rented(r, r.Rental), units.Seconds(r.Latency.P95))
	}
	return forecast(w, r)
}

func routed(routing sizing.Routing) string {
	if routing == latency.BySize {
		return "when routed by size"
	}
	return "from one shared queue"
}

func rented(r *latency.Result, fleet latency.Rental) string {
	return fleetWords(r.MachineTypes, fleet.Counts)
}

func forecast(w io.Writer, r *latency.Result) error {
	shares := slices.ContainsFunc(r.Machines, func(m latency.Machines) bool { return m.Concurrency > 1 })
	columns := []struct {
		title string
		shown bool
		cell  func(latency.Machines) string
	}{
		{"machine type", true, func(m latency.Machines) string { return m.Type }},
		{"count", true, func(m latency.Machines) string { return strconv.Itoa(m.Count) }},
		{"requests at once", shares, func(m latency.Machines) string { return strconv.Itoa(m.Concurrency) }},
		{"cost", r.USDPerHour != nil, func(m latency.Machines) string { return perHour(m.USDPerHour) }},
		{"share of requests", true, func(m latency.Machines) string { return units.Percent(m.Share) }},
		{"busy", true, func(m latency.Machines) string { return units.Percent(m.Utilization) }},
		{"takes", r.Routing == latency.BySize, func(m latency.Machines) string {
			return units.Few(list.Map(m.Takes, func(part latency.Range) string { return takes(r, part) }))
		}},
	}
	rows := make([][]string, 1+len(r.Machines))
	for _, c := range columns {
		for i := 0; c.shown && i < len(rows); i++ {
			if i == 0 {
				rows[i] = append(rows[i], c.title)
			} else {
				rows[i] = append(rows[i], c.cell(r.Machines[i-1]))
			}
		}
	}
	t := terminal.NewTable(rows[0]...)
	for _, row := range rows[1:] {
		t.Add(row...)
	}
	err := t.Write(w)
	sayDispatch(w, r)
	sayLatency(w, r)
	return err
}

// sayDispatch says what the load balancer must know, beyond the table.
func sayDispatch(w io.Writer, r *latency.Result) {
	for _, m := range r.Machines {
		if m.Unfit > 0 {
			say(w, "%s cannot run %s of the requests, or was not measured on them. Your load balancer must keep those from it.",
				m.Type, words.Share(m.Unfit))
		}
	}
	timed := func(m latency.Machines) bool {
		return slices.ContainsFunc(m.Takes, func(r latency.Range) bool { return r.MinSeconds > 0 })
	}
	if slices.ContainsFunc(r.Machines, timed) {
		say(w, "To route a request, look up its expected time on that machine type with perfkit predict.")
	}
}

func sayLatency(w io.Writer, r *latency.Result) {
	say(w, "\nTraffic: %s.", describeTraffic(r.Traffic))
	l := r.Latency
	say(w, "Latency: %s. The longest is %s.", percentiles(l.P50, l.P95, l.P99), units.Seconds(l.Max))
	if r.Failed > 0 {
		say(w, "That leaves out %s%% of requests, which fail or were not measured. They count as late.",
			units.Amount(100*r.Failed))
	}
	if !r.Scatters {
		say(w, "Each request takes exactly the matrix's time here. If real times vary, say by how much with Options.Noise.")
	}
	if fallsBehind(r) {
		say(w, "Work comes %s times as fast as this fleet does it, so it catches up only because the trace ends. "+
			"For traffic that goes on, give a longer trace, or Options.Rate.", units.Amount(r.Load))
	} else if r.ObjectiveSeconds > 0 {
		say(w, "On other traffic like this, expect %s to %s on time (with 90%% confidence).",
			onTime(r.OnTimeLow, r.Percentile), onTime(r.OnTimeHigh, r.Percentile))
	}
}

func fallsBehind(r *latency.Result) bool { return r.Load > 1 && !r.Traffic.Poisson }

func percentiles(p50, p95, p99 float64) string {
	return fmt.Sprintf("half within %s, 95%% within %s and 99%% within %s",
		units.Seconds(p50), units.Seconds(p95), units.Seconds(p99))
}

func describeTraffic(t traffic.Summary) string {
	switch {
	case t.Poisson:
		return "requests that come at random, " + units.Rate(t.Rate) + " with no bursts"
	case t.Rate == 0:
		return counted(t.Requests, "request") + " at once"
	}
	return fmt.Sprintf("%s in %s, %s on average",
		counted(t.Requests, "request"), units.Seconds(t.Seconds), units.Rate(t.Rate))
}

// takes leaves a function's first and last ranges open, since other traffic has sizes beyond those of this one.
func takes(all *latency.Result, r latency.Range) string {
	first, last := true, true
	for _, m := range all.Machines {
		for _, other := range list.Where(m.Takes, func(other latency.Range) bool { return other.Name == r.Name }) {
			first, last = first && other.Min >= r.Min, last && other.Max <= r.Max
		}
	}
	switch {
	case first && last && r.MinSeconds == 0 && r.MaxSeconds == nil:
		return r.Name
	case r.Max > 0 && first:
		return fmt.Sprintf("%s up to size %d", r.Name, r.Max)
	case r.Max > 0 && last:
		return fmt.Sprintf("%s from size %d", r.Name, r.Min)
	case r.Max > 0:
		return fmt.Sprintf("%s of size %d to %d", r.Name, r.Min, r.Max)
	case r.MaxSeconds == nil:
		return fmt.Sprintf("%s over %s on %s", r.Name, units.Seconds(r.MinSeconds), r.TimedOn)
	case r.MinSeconds == 0:
		return fmt.Sprintf("%s up to %s on %s", r.Name, units.Seconds(*r.MaxSeconds), r.TimedOn)
	}
	return fmt.Sprintf("%s of %s to %s on %s",
		r.Name, units.Seconds(r.MinSeconds), units.Seconds(*r.MaxSeconds), r.TimedOn)
}

func sayProof(w io.Writer, r *latency.Result) {
	const lateOnes = 3 // by the rule of three, a trace that allows fewer cannot bear the promise out
	switch doubtful := r.OnTimeLow < r.Percentile/100 && !fallsBehind(r); {
	case doubtful && float64(r.Traffic.Requests)*(1-r.Percentile/100) < lateOnes:
		say(w, "The trace is too short to vouch for %g%%: give a longer one.", r.Percentile)
	case r.Headroom > 0:
		say(w, "It still answers %g%% in time if requests come %s faster.", r.Percentile, units.Percent(r.Headroom))
	case doubtful:
		say(w, "So it may miss %g%%. For room to spare, add Options.Headroom=20%%.", r.Percentile)
	}
	among := ""
	if r.Routing == latency.BySize {
		among = " that gives each machine type one range of requests"
	}
	fmt.Fprintln(w)
	switch gap := units.Amount(100 * r.Gap); {
	case r.Gap == 0:
		say(w, "It is proven to be the cheapest%s.", among)
	case r.Screened:
		say(w, "Every cheaper fleet fell behind in the hardest part of the traffic. It is proven only that none is "+
			"more than %s%% cheaper; Options.Time searches longer.", gap)
	default:
		say(w, "It is the cheapest that was found. It is proven only that none%s is more than %s%% cheaper; "+
			"Options.Time searches longer.", among, gap)
	}
}

func sayAlternatives(w io.Writer, r *latency.Result) {
	switch single := r.BestSingle; {
	case r.Fleet == nil || len(r.MachineTypes) == 1:
	case single == nil:
		say(w, "No fleet of one machine type keeps the promise.")
	case single.Saving > 0:
		say(w, "It costs %s less than the best fleet of one type, %d × %s for %s.",
			units.Percent(single.Saving), single.Count, single.Type, perHour(single.USDPerHour))
	}
	other := r.OtherRouting
	if other == nil {
		return
	}
	how := "Routing by size"
	if other.Routing == sizing.FCFS {
		how = "One shared queue"
	}
	switch {
	case other.Fleet == nil && r.Fleet != nil:
		say(w, "%s gave no fleet that keeps the promise.", how)
	case other.Fleet == nil:
	case r.Fleet == nil || *other.USDPerHour < *r.USDPerHour*(1-1e-9):
		say(w, "%s needs only %s, for %s: see Options.Routing=%s.",
			how, rented(r, *other), perHour(*other.USDPerHour), other.Routing)
	case slices.Equal(other.Counts, r.Counts):
		say(w, "%s needs the same fleet.", how)
	default:
		say(w, "%s is no cheaper: it needs %s, for %s.", how, rented(r, *other), perHour(*other.USDPerHour))
	}
}

func objectiveFrontier(w io.Writer, r *latency.Result) error {
	t, gap := terminal.NewTable(fmt.Sprintf("%g%% within", r.Percentile), "cost", "cheapest fleet"), 0.0
	for _, point := range r.Frontier {
		switch objective := units.Seconds(point.ObjectiveSeconds); {
		case point.Fleet != nil:
			t.Add(objective, perHour(*point.USDPerHour), rented(r, point))
			gap = max(gap, point.Gap)
		case point.Gap > 0:
			t.Add(objective, "", "none was found")
		default:
			t.Add(objective, "", "there is none")
		}
	}
	err := t.Write(w)
	if gap > 0 {
		say(w, "Not all are proven cheapest. No fleet is more than %s%% cheaper than its row.", units.Amount(100*gap))
	}
	return err
}

// sayExpectation says what latency a fleet that was chosen for a rate has at that rate. It may be nil.
func sayExpectation(w io.Writer, e *latency.Expectation) {
	const advice = "\nBursts wait longer. To size for a latency, add Options.ObjectiveSeconds."
	switch {
	case e == nil:
	case e.Latency == nil:
		say(w, "At the rate that you asked for it is almost never idle, so tasks that come at random queue for long."+advice)
	default:
		say(w, "If tasks come at random at the rate that you asked for, it answers %s."+advice,
			percentiles(e.Latency.P50, e.Latency.P95, e.Latency.P99))
	}
}
