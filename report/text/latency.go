package text

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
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
	if r.ObjectiveSeconds > 0 {
		say(w, "%s answers %s of requests within %s from one shared queue.\n",
			rented(r, r.Rental), onTime(r.OnTime, r.Percentile), units.Seconds(r.ObjectiveSeconds))
	} else {
		say(w, "%s answers 95%% of the requests that it can within %s from one shared queue.\n",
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

// rented gives "2 × cpu + 1 × gpu".
func rented(r *latency.Result, fleet latency.Rental) string {
	var parts []string
	for j, count := range fleet.Counts {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d × %s", count, r.MachineTypes[j]))
		}
	}
	return strings.Join(parts, " + ")
}

// onTime prints a share with a digit more than the percentile has, and rounds down, so that it never overstates.
func onTime(share, percentile float64) string {
	digits := max(1, int(math.Ceil(-math.Log10(100-percentile)-1e-9))+1)
	scale := math.Pow(10, float64(digits))
	return strconv.FormatFloat(math.Floor(100*share*scale+1e-6)/scale, 'f', -1, 64) + "%"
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
		{"in flight", shares, func(m latency.Machines) string { return strconv.Itoa(m.Concurrency) }},
		{"cost", r.USDPerHour != nil, func(m latency.Machines) string { return perHour(m.USDPerHour) }},
		{"requests", true, func(m latency.Machines) string { return units.Percent(m.Share) }},
		{"busy", true, func(m latency.Machines) string { return units.Percent(m.Utilization) }},
		{"takes", r.Routing == latency.BySize, func(m latency.Machines) string {
			return units.Few(list.Map(m.Takes, takes))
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
	say(w, "\nTraffic: %s.", describeTraffic(r.Traffic))
	l := r.Latency
	say(w, "Latency: median %s, p95 %s, p99 %s, longest %s.",
		units.Seconds(l.P50), units.Seconds(l.P95), units.Seconds(l.P99), units.Seconds(l.Max))
	if r.Failed > 0 {
		say(w, "%s%% of requests get no answer, and count as late.", units.Amount(100*r.Failed))
	}
	if r.ObjectiveSeconds > 0 {
		say(w, "On other traffic like this, expect %s to %s on time (a 90%% interval).",
			onTime(r.OnTimeLow, r.Percentile), onTime(r.OnTimeHigh, r.Percentile))
	}
	if !r.Scatters {
		say(w, "Every run takes the matrix's time here. If real ones scatter, say by how much with Options.Noise.")
	}
	return err
}

func describeTraffic(t traffic.Summary) string {
	switch {
	case t.Poisson:
		return "requests that come at random, " + units.Rate(t.Rate) + " with no bursts"
	case t.Rate == 0:
		return counted(t.Requests, "request") + " at once"
	}
	return fmt.Sprintf("%s in %s, %s on average", counted(t.Requests, "request"), units.Seconds(t.Seconds), units.Rate(t.Rate))
}

func takes(r latency.Range) string {
	switch {
	case r.Max > 0:
		return r.Name + " " + sizeSpan(r.Min, r.Max)
	case r.TimedOn == "" || r.MinSeconds == 0 && r.MaxSeconds == nil:
		return r.Name
	case r.MaxSeconds == nil:
		return fmt.Sprintf("%s over %s on %s", r.Name, units.Seconds(r.MinSeconds), r.TimedOn)
	case r.MinSeconds == 0:
		return fmt.Sprintf("%s up to %s on %s", r.Name, units.Seconds(*r.MaxSeconds), r.TimedOn)
	}
	return fmt.Sprintf("%s of %s to %s on %s", r.Name, units.Seconds(r.MinSeconds), units.Seconds(*r.MaxSeconds), r.TimedOn)
}

func sayProof(w io.Writer, r *latency.Result) {
	if r.Headroom > 0 {
		say(w, "It keeps the promise with requests coming %s faster.", units.Percent(r.Headroom))
	} else if r.OnTimeLow < r.Percentile/100 {
		say(w, "That reaches below %g%%. For room to spare, add Options.Headroom=20%%.", r.Percentile)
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
		say(w, "It saves %s on the best fleet of one type, %d × %s for %s.",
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
		say(w, "%s would do with %s for %s: see Options.Routing=%s.",
			how, rented(r, *other), perHour(*other.USDPerHour), other.Routing)
	default:
		say(w, "%s would save nothing: it takes %s for %s.", how, rented(r, *other), perHour(*other.USDPerHour))
	}
}

func objectiveFrontier(w io.Writer, r *latency.Result) error {
	t, gap := terminal.NewTable("objective", "cost", "fleet"), 0.0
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
		say(w, "At that rate it is never idle, so the queue of tasks that come at random hardly ever empties."+advice)
	default:
		say(w, "If tasks come at random at that rate, expect a median latency of %s, p95 %s and p99 %s."+advice,
			units.Seconds(e.Latency.P50), units.Seconds(e.Latency.P95), units.Seconds(e.Latency.P99))
	}
}
