package latency

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// MaxTimes bounds the requests times the machine types. Each takes four bytes.
const MaxTimes = 500_000_000

// study is traffic with its times on the machines on offer: all that the searches of one question share.
type study struct {
	Options
	service  Service
	requests *traffic.Requests
	machines []*machine
	offers   []sizing.Offer
	scatters bool
	able     [][]int // see [problem.able]
	runnable []bool  // by kind: on some machine on offer
	bins     *bins   // made when first needed
	warnings []string
}

// newStudy draws the times, and settles each machine type's concurrency.
func newStudy(s Service, r *traffic.Requests, offers []sizing.Offer, opts Options) (*study, error) {
	sampler := newSampler(s, r, opts)
	sampler.offered = list.Where(indexes(len(offers)), func(j int) bool { return offers[j].MaxCount > 0 })
	if sampler.copies*len(r.Kind) > MaxTimes/len(offers) {
		return nil, input.Errorf("%d requests on %d machine types are above the limit of %d times: "+
			"keep the busiest hours, or the likelier types", sampler.copies*len(r.Kind), len(offers), MaxTimes)
	}
	t := &study{Options: opts, service: s, requests: r, offers: offers, machines: make([]*machine, len(offers))}
	t.scatters, t.warnings = sampler.luck != nil, append(s.caveats(), r.Warnings...)
	unloaded := make([]string, len(offers))
	parallel.For(len(offers), func(j int) {
		levels, best := s.levels(j), []float64{math.Inf(1)}
		for _, calls := range levels {
			m, score := sampler.machine(j, calls), []float64{0}
			if m == nil {
				unloaded[j] = s.MachineTypes()[j]
				continue
			}
			if len(levels) > 1 {
				score = t.judge(m)
			}
			if slices.Compare(score, best) < 0 {
				t.machines[j], best = m, score
			}
		}
	})
	unloaded = list.Where(unloaded, func(name string) bool { return name != "" })
	if unloaded != nil {
		t.warnings = append(t.warnings, "some of these requests were not measured at every concurrency on "+
			units.Few(unloaded)+", so those concurrencies are not used: profile their sizes under load")
	}
	t.findAble()
	t.warnOfUnmeasured()
	return t, nil
}

func (t *study) findAble() {
	seen, key := map[string]bool{}, make([]byte, len(t.machines))
	for kind := range t.requests.Kinds {
		for j, m := range t.machines {
			key[j] = 0
			if t.offers[j].MaxCount > 0 && m.expected[kind] != never {
				key[j] = 1
			}
		}
		t.runnable = append(t.runnable, slices.Contains(key, 1))
		if t.runnable[kind] && !seen[string(key)] {
			seen[string(key)] = true
			t.able = append(t.able, list.Where(indexes(len(key)), func(j int) bool { return key[j] == 1 }))
		}
	}
}

// judge scores a machine type at some concurrency, the lowest best: by how many such machines keep the promise alone,
// and then by how many requests are late on them.
func (t *study) judge(m *machine) []float64 {
	alone := *t
	alone.machines, alone.offers = []*machine{m}, []sizing.Offer{{MaxCount: sizing.Unlimited}}
	p := alone.problem(context.Background(), t.ObjectiveSeconds, 0)
	count := p.alone(0, p.most[0])
	if count == 0 {
		return []float64{math.MaxFloat64, m.mean}
	}
	f := p.forecast([]int{count}, shared([]int{count}), t.Percentile)
	return []float64{float64(count), -f.OnTime, f.Latency.P99}
}

func (t *study) problem(ctx context.Context, objective float64, steps int64) *problem {
	p := &problem{queue: &queue{t.requests.Arrivals, t.machines, objective, 1 / (1 + t.Headroom)}}
	p.allowed, p.rate = allowance(p.samples(), t.Percentile), t.requests.Rate*(1+t.Headroom)
	p.able, p.effort = t.able, newEffort(ctx, steps, t.Time)
	for _, offer := range t.offers { // with a machine for each request, none waits
		p.prices, p.most = append(p.prices, offer.USDPerHour), append(p.most, min(offer.MaxCount, len(p.arrivals)))
	}
	return p
}

func (t *study) search(p *problem, routing sizing.Routing, single []int) found {
	if routing == sizing.FCFS {
		return p.cheapestShared(single)
	}
	if t.bins == nil {
		t.bins = newBins(p, t.service, t.requests)
		t.bins.findUnfit(t.machines, t.runnable)
	}
	return p.cheapestRouted(t.bins, single)
}

func (t *study) newResult() *Result {
	return &Result{
		Percentile: t.Percentile, Headroom: t.Headroom, Traffic: t.requests.Summary(),
		MachineTypes: t.service.MachineTypes(), Scatters: t.scatters, Warnings: t.warnings,
	}
}

func (t *study) rental(p *problem, routing sizing.Routing, f found) Rental {
	r, cost := Rental{ObjectiveSeconds: p.objective, Routing: routing, Counts: f.fleet}, p.cost(f.fleet)
	if f.floor < cost*(1-tolerance) {
		r.Gap, r.Screened = 1-f.floor/cost, f.screened
	}
	if f.fleet != nil {
		r.Fleet, r.USDPerHour = map[string]int{}, &cost
		for j, name := range t.service.MachineTypes() {
			r.Fleet[name] = f.fleet[j]
		}
	}
	return r
}

// forecast is for the traffic as it is, without the headroom.
func (t *study) forecast(f found) *Forecast {
	run, takes := shared(f.fleet), make([][]Range, len(f.fleet))
	if f.ranges != nil {
		requests := make([][]int32, len(f.fleet))
		for _, part := range f.ranges {
			requests[part.machine], takes[part.machine] = t.bins.requests(part.from, part.to), t.bins.ranges(part.from, part.to)
		}
		run = separate(f.fleet, requests)
	}
	q := &queue{t.requests.Arrivals, t.machines, t.ObjectiveSeconds, 1}
	forecast := q.forecast(f.fleet, run, t.Percentile)
	for j, name := range t.service.MachineTypes() {
		m := &forecast.Machines[j]
		m.Type, m.USDPerHour, m.Takes = name, float64(m.Count)*t.offers[j].USDPerHour, takes[j]
		if f.ranges == nil {
			m.Unfit = t.unfitShare(j)
		}
	}
	forecast.Machines = list.Where(forecast.Machines, func(m Machines) bool { return m.Count > 0 })
	return &forecast
}

// unfitShare is the share of requests that a machine type leaves in a shared queue for others.
func (t *study) unfitShare(j int) (share float64) {
	for kind, count := range t.requests.Counts() {
		if t.runnable[kind] && t.machines[j].expected[kind] == never {
			share += float64(count) / float64(len(t.requests.Kind))
		}
	}
	return share
}

// stranded returns the share of requests that no machine on offer answers, as it fails or was not measured, and one.
func (t *study) stranded(unmeasured bool) (share float64, example string) {
	for kind, count := range t.requests.Counts() {
		unknown := func(j int) bool { return t.offers[j].MaxCount > 0 && t.machines[j].unmeasured[kind] }
		if !t.runnable[kind] && slices.ContainsFunc(indexes(len(t.machines)), unknown) == unmeasured {
			share += float64(count) / float64(len(t.requests.Kind))
			if example == "" {
				example = t.service.describe(t.requests.Kinds[kind])
			}
		}
	}
	return share, example
}

// shareOf keeps the digits of a small share.
func shareOf(share float64) string { return strconv.FormatFloat(100*share, 'g', 3, 64) + "%" }

func (t *study) warnOfUnmeasured() {
	if share, example := t.stranded(true); share > 0 {
		t.warnings = append(t.warnings, fmt.Sprintf("%s of the requests, such as %s, are outside what was measured. "+
			"They count as late: measure them, or trust the models there with Options.Extrapolate", shareOf(share), example))
	}
	if share, example := t.stranded(false); share > 0 {
		t.warnings = append(t.warnings, fmt.Sprintf("none of these machines can run %s of the requests, such as %s. "+
			"They count as late, and must be turned away: one that hangs on a machine would delay the others",
			shareOf(share), example))
	}
}

// whyNone explains a search that found no fleet, or fails if it proved nothing.
func (t *study) whyNone(p *problem, f found) (string, error) {
	hopeless, allowed := float64(p.hopeless(p.most))/float64(p.samples()), 1-t.Percentile/100
	unmeasured, _ := t.stranded(true)
	switch {
	case hopeless > allowed && hopeless-unmeasured <= allowed:
		return "too many requests are outside what was measured to tell", nil
	case hopeless > allowed:
		reason := fmt.Sprintf("%s of the requests fail or take over %s on every machine on offer, even with no wait",
			shareOf(hopeless), units.Seconds(t.ObjectiveSeconds))
		soonest := p.soonest(p.most)
		slices.Sort(soonest)
		if tightest := soonest[len(soonest)-1-p.allowed]; tightest != never {
			reason += "; no objective below " + units.Seconds(float64(tightest)) + " can be met"
		}
		return reason, nil
	case !math.IsInf(f.floor, 1):
		return "", fmt.Errorf("%w: allow it more with Options.Time", sizing.ErrUndecided)
	}
	late, _ := p.late(p.most, math.MaxInt)
	return fmt.Sprintf("there are too few machines on offer: from one queue, all of them together answer %s in time "+
		"for %s/h; raise a max_count", shareOf(1-float64(late)/float64(p.samples())), units.Dollars(p.cost(p.most))), nil
}
