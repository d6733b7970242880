package latency

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	histogram "github.com/perfkit/perfkit/schedule/internal/latency"
)

// Forecast is how a fleet fares on some traffic.
type Forecast struct {
	// OnTime is the share of requests that are answered within the objective of their arrival. A failed one is not.
	OnTime float64 `json:"on_time"`
	// OnTimeLow and OnTimeHigh are a 90% interval for as much other traffic of the same sort.
	// It allows for how the share varies along the trace, and for the models' doubt about their times.
	OnTimeLow  float64 `json:"on_time_low"`
	OnTimeHigh float64 `json:"on_time_high"`
	// PercentileSeconds is the latency that the percentile of all requests stay within; nil if too many get no answer.
	PercentileSeconds *float64          `json:"percentile_seconds"`
	Latency           histogram.Summary `json:"latency_seconds"` // of the requests that are answered
	Failed            float64           `json:"failed"`          // the share that fail, or are outside what was measured
	// Load is the work that comes over what can be done while it comes, in the fullest queue. Above 1 the fleet
	// catches up only because the traffic ends. It is 0 if all requests come at once.
	Load     float64    `json:"load"`
	Machines []Machines `json:"machines"`
}

// Machines is the part of a fleet that has one type.
type Machines struct {
	Type        string  `json:"machine_type"`
	Count       int     `json:"count"`
	Concurrency int     `json:"concurrency"` // requests at once on each
	USDPerHour  float64 `json:"usd_per_hour"`
	Share       float64 `json:"share"` // of the requests
	Utilization float64 `json:"utilization"`
	Takes       []Range `json:"takes,omitempty"` // under routing by size
	Unfit       float64 `json:"unfit,omitempty"` // the share of requests that it must leave in a shared queue for others
}

// dispatch runs a fleet on a queue's requests, and tells what became of each.
type dispatch func(*queue) []outcome

func shared(fleet []int) dispatch { return func(q *queue) []outcome { return q.outcomes(fleet) } }

// separate gives each machine type a queue of its own, with the requests that are listed for it.
func separate(fleet []int, requests [][]int32) dispatch {
	return func(q *queue) []outcome {
		log := make([]outcome, q.samples())
		for j, own := range requests {
			if len(own) == 0 {
				continue
			}
			for k, o := range q.part(own, j).outcomes(fleet[j : j+1]) {
				if o.machine == 0 {
					o.machine = int32(j)
				}
				log[k/len(own)*len(q.arrivals)+int(own[k%len(own)])] = o
			}
		}
		return log
	}
}

// forecast leaves out the machines' names and prices. It lists every type.
func (q *queue) forecast(fleet []int, run dispatch, percentile float64) Forecast {
	log, f := run(q), Forecast{Machines: make([]Machines, len(fleet))}
	var answered histogram.Histogram
	n, end, all := len(q.arrivals), 0.0, float64(len(log))
	for i, o := range log {
		if o.machine < 0 {
			continue
		}
		seconds, m := math.Abs(float64(o.seconds)), &f.Machines[o.machine]
		m.Share, m.Utilization = m.Share+1, m.Utilization+seconds
		end = max(end, q.arrivals[i%n]*q.gaps+float64(o.wait)+seconds)
		if o.seconds > 0 {
			answered.Add(float64(o.wait) + seconds)
		}
	}
	doubt := 0.0
	for j, count := range fleet {
		m := &f.Machines[j]
		m.Count, m.Concurrency, m.Share = count, q.machines[j].calls, m.Share/all
		if m.Share > 0 {
			m.Utilization /= float64(count*m.Concurrency) * end * all / float64(n)
			if span := q.arrivals[n-1] * q.gaps; span > 0 {
				f.Load = max(f.Load, m.Utilization*end/span)
			}
			doubt += m.Share * q.machines[j].doubt
		}
	}
	f.Latency, f.Failed = answered.Summary(), 1-float64(answered.Count())/all
	if among := all - float64(allowance(len(log), percentile)); among <= float64(answered.Count()) {
		f.PercentileSeconds = new(answered.Quantile((among - 0.5) / float64(answered.Count())))
	}
	var low, high float64
	f.OnTime, low, high = q.onTimeInterval(log)
	if doubt > 0 { // slower machines are the same as faster arrivals and a shorter objective
		at := func(factor float64) float64 {
			other := &queue{q.arrivals, q.machines, q.objective / factor, q.gaps / factor}
			share, _, _ := other.onTimeInterval(run(other))
			return share
		}
		factor := math.Exp(distuv.UnitNormal.Quantile(confidence) * doubt)
		low = f.OnTime - math.Hypot(f.OnTime-low, max(0, f.OnTime-at(factor)))
		high = f.OnTime + math.Hypot(high-f.OnTime, max(0, at(1/factor)-f.OnTime))
	}
	f.OnTimeLow, f.OnTimeHigh = max(0, low), min(1, high)
	return f
}

// confidence is that of each end of a 90% interval.
const confidence = 0.95

// onTimeInterval uses the method of batch means, because late requests come in runs. The spread among the batches
// says how many independent requests the trace is worth, and Wilson's interval for that many keeps within 0 and 1.
func (q *queue) onTimeInterval(log []outcome) (share, low, high float64) {
	n := len(q.arrivals)
	batches := min(20, n)
	met, counts, total := make([]float64, batches), make([]float64, batches), 0.0
	for i, o := range log {
		batch := i % n * batches / n
		counts[batch]++
		if !q.isLate(o) {
			met[batch]++
			total++
		}
	}
	for batch := range met {
		met[batch] /= counts[batch]
	}
	share = total / float64(len(log))
	worth := float64(n)
	if variance := stat.Variance(met, nil) / float64(batches); variance > 0 {
		worth = min(worth, share*(1-share)/variance)
	}
	t := distuv.StudentsT{Sigma: 1, Nu: float64(max(1, batches-1))}.Quantile(confidence)
	k := t * t / worth
	centre, half := (share+k/2)/(1+k), math.Sqrt(k*share*(1-share)+k*k/4)/(1+k)
	return share, min(share, centre-half), max(share, centre+half)
}

// allowance is how many of some requests may be late.
func allowance(requests int, percentile float64) int {
	return min(int(float64(requests)*(100-percentile)/100*(1+tolerance)), requests-1)
}
