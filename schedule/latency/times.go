package latency

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// machine is a machine type at some concurrency, with the time that each request would take on it.
// Every fleet is judged on these same times, so that fleets differ by their machines and not by their luck.
type machine struct {
	calls int // requests at once, each as slow as when there are that many
	// times has the requests in order of arrival, once for each copy of the trace. A time is
	// negative if the call fails after that long, and +Inf if the machine cannot take the request.
	times []float32

	expected   []float32 // by kind; +Inf where it cannot be counted on
	mean       float64   // the machine's time for a request, over those that it can take
	whole      bool      // it can take them all
	doubt      float64   // of the models about the mean, as a standard deviation of its log
	unmeasured []bool    // by kind
}

var never = float32(math.Inf(1))

// luck is what chance has in store for one request, on whichever machine it runs.
type luck struct{ normal, uniform, failure, factor float32 }

// sampler draws the times of some requests.
type sampler struct {
	service  Service
	requests *traffic.Requests
	counts   []int   // by kind
	byKind   []int32 // the requests' indexes, kind by kind
	copies   int
	luck     []luck // nil if nothing is left to chance
	modelled bool
	overhead float64
	offered  []int // the machine types that can be had
}

// newSampler goes through a short trace several times, so that chance in the run times has little say in the answer.
func newSampler(s Service, r *traffic.Requests, opts Options) *sampler {
	p := &sampler{service: s, requests: r, counts: r.Counts(), byKind: make([]int32, len(r.Kind)), copies: 1}
	p.overhead, p.modelled = opts.OverheadSeconds, opts.Noise == nil || opts.Noise.Shape == noise.Modelled
	next := make([]int, len(p.counts))
	for kind := 1; kind < len(next); kind++ {
		next[kind] = next[kind-1] + p.counts[kind-1]
	}
	for i, kind := range r.Kind {
		p.byKind[next[kind]] = int32(i)
		next[kind]++
	}
	if !s.scatters() && (p.modelled || opts.Noise.Spread == 0) {
		return p
	}
	const fewest, most, lateOnes = 30_000, 1_000_000, 200
	wanted := min(max(fewest, lateOnes/(1-opts.Percentile/100)), most)
	p.copies = int(math.Ceil(wanted / float64(len(r.Kind))))
	p.luck = make([]luck, p.copies*len(r.Kind))
	random := rand.New(rand.NewPCG(opts.Seed, 1))
	for i := range p.luck {
		p.luck[i] = luck{float32(random.NormFloat64()), random.Float32(), random.Float32(), 1}
		if !p.modelled {
			p.luck[i].factor = float32(opts.Noise.Draw(random))
		}
	}
	return p
}

// machine returns nil if some request was measured alone, but not with so many at once.
func (p *sampler) machine(j, calls int) *machine {
	n, kinds := len(p.byKind), p.requests.Kinds
	others := list.Map(p.offered, func(other int) func(traffic.Kind) (timing, bool) { return p.service.timer(other, 1) })
	m := &machine{
		calls: calls, times: make([]float32, p.copies*n),
		expected: make([]float32, len(kinds)), unmeasured: make([]bool, len(kinds)),
	}
	timer, rest, taken, expected := p.service.timer(j, calls), p.byKind, 0, 0.0
	for kind, count := range p.counts {
		t, ok := timer(kinds[kind])
		if !ok {
			return nil
		}
		m.expected[kind], m.unmeasured[kind] = float32(t.seconds), t.unmeasured
		if t.unfit { // a request that has no better place still comes, and is in the way of the others
			m.expected[kind] = never
			fits := func(other func(traffic.Kind) (timing, bool)) bool { t, _ := other(kinds[kind]); return !t.unfit }
			if !math.IsInf(t.seconds, 1) && slices.ContainsFunc(others, fits) {
				t.seconds = math.Inf(1)
			}
		}
		if !math.IsInf(t.seconds, 1) {
			taken += count
			expected, m.doubt = expected+float64(count)*t.seconds, m.doubt+float64(count)*t.seconds*t.doubt
		}
		for first := 0; first < len(m.times); first += n {
			for _, i := range rest[:count] {
				m.times[first+int(i)] = p.draw(&t, first+int(i))
			}
		}
		rest = rest[count:]
	}
	m.whole, m.mean = taken == n, math.Inf(1)
	if taken > 0 {
		m.mean, m.doubt = held(m.times)/float64(taken*p.copies*calls), m.doubt/expected
	}
	return m
}

func (p *sampler) draw(t *timing, request int) float32 {
	if p.luck == nil || math.IsInf(t.seconds, 1) {
		return float32(t.seconds + p.overhead)
	}
	l := p.luck[request]
	seconds := t.seconds * float64(l.factor)
	if p.modelled && t.draw != nil {
		seconds = t.draw(float64(l.normal), float64(l.uniform))
	}
	seconds = max(seconds+p.overhead, math.SmallestNonzeroFloat32)
	switch call := float64(l.failure) * float64(t.failures.Calls); {
	case call < float64(t.failures.TimedOut):
		return -float32(max(t.failures.TimeoutSeconds, seconds))
	case call < float64(t.failures.Failed) || t.unfit:
		return -float32(seconds)
	}
	return float32(seconds)
}

// held is the time for which some requests occupy a machine, leaving out those that it cannot take.
func held(times []float32) (seconds float64) {
	for _, t := range times {
		if t != never {
			seconds += math.Abs(float64(t))
		}
	}
	return seconds
}
