package simulation

import (
	"context"
	"math/rand/v2"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/queue"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/internal/latency"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

// PlanOptions says how a plan is run.
type PlanOptions struct {
	Limits       scaling.Limits
	Noise        noise.Distribution
	Seed         uint64
	NoColdStarts bool // instances start at once, as in the SLATE paper
}

// GroupResult is how one instance group fared.
type GroupResult struct {
	Single   string `json:"single_target,omitempty"` // empty for the plan itself
	Requests int64  `json:"requests"`
	Served   int64  `json:"served"`
	// Unplanned requests had a size with no target, and Refused ones found the queue full. Neither is charged.
	Unplanned int64 `json:"unplanned"`
	Refused   int64 `json:"refused"`
	// Failed requests reached a target and got no answer, as often as its model says. They are charged.
	Failed int64 `json:"failed"`
	// Late requests were served after the objective, counting from their arrival.
	Late          int64   `json:"late"`
	ColdStarts    int64   `json:"cold_starts"`
	PeakInstances int     `json:"peak_instances"`
	Latency       Latency `json:"latency_seconds"`
	RequestUSD    float64 `json:"request_usd"`
	ExecutionUSD  float64 `json:"execution_usd"`
	TotalUSD      float64 `json:"total_usd"`
	// InstanceUSD is what the instances would cost if rented from their start to their release, or to the last answer.
	InstanceUSD float64 `json:"instance_usd"`

	Seconds float64      `json:"-"` // from the start to the last answer
	Pools   []PoolResult `json:"-"` // for each function's candidate types, in the plan's order
}

// PoolResult is how the instances of one function on one target fared.
type PoolResult struct {
	Missed int64   // requests that were late, failed or were refused
	USD    float64 // the instances' rent
	Peak   int

	instances int
	billedTo  float64
}

// Missed is the number of requests that got no answer within the objective.
func (r GroupResult) Missed() int64 { return r.Late + r.Failed + r.Unplanned + r.Refused }

// ComparePlan runs a workload through a plan, and through each of its single-target groups.
// The plan's result is first.
func ComparePlan(ctx context.Context, plan *segment.Plan, w Stream, opts PlanOptions) ([]GroupResult, error) {
	if err := opts.Limits.Check(); err != nil {
		return nil, err
	}
	services, err := runAll(ctx, w, opts.Noise, opts.Seed, func([]Task) ([]*service, error) {
		services := []*service{newService(plan, "", opts)}
		for _, target := range plan.Singles() {
			services = append(services, newService(plan.Single(target), target, opts))
		}
		return services, nil
	})
	if err != nil {
		return nil, err
	}
	return list.Map(services, (*service).result), nil
}

// RunPlan is [ComparePlan] for the plan alone. Its minimum instances are rented for at least the seconds given.
func RunPlan(
	ctx context.Context, plan *segment.Plan, w Stream, opts PlanOptions, seconds float64,
) (GroupResult, error) {
	if err := opts.Limits.Check(); err != nil {
		return GroupResult{}, err
	}
	s := newService(plan, "", opts)
	_, err := runAll(ctx, w, opts.Noise, opts.Seed, func([]Task) ([]*service, error) { return []*service{s}, nil })
	s.advance(seconds)
	return s.result(), err
}

// Simulated instances are all alike, so a pool only counts them. Only one that calls share has a state.
type pool = scaling.Pool[*shared, Task]

// occupant is what an event belongs to. The host is nil for a call that has its instance to itself.
type occupant struct {
	pool *pool
	host *host
}

// service is an instance group at work. An event is the end of a call.
type service struct {
	engine
	plan      *segment.Plan
	opts      PlanOptions
	group     *scaling.Group[*shared, Task]
	calls     []occupant // by event
	paces     scaling.Paces
	estimates []*estimate // by a hash of the input
	spare     []int       // events that are not in use
	releases  queue.Heap  // pools, by a time no later than their next release
	instances int
	latencies latency.Histogram
	totals    GroupResult
}

func newService(plan *segment.Plan, single string, opts PlanOptions) *service {
	s := &service{plan: plan, opts: opts, group: scaling.NewGroup[*shared, Task](plan, opts.Limits)}
	s.happen, s.totals.Single, s.paces = s.finish, single, scaling.Paces{}
	s.totals.Pools = make([]PoolResult, len(s.group.Pools))
	for _, p := range s.group.Pools {
		for p.Replenish() {
			s.resize(p, 1, 0)
			p.Done(nil, 0)
		}
	}
	return s
}

func (s *service) arrive(request *Task) {
	s.advance(request.Arrival)
	s.release()
	s.totals.Requests++
	p := s.group.RouteAt(s.plan.Functions[request.Type], request.point())
	if p == nil {
		s.totals.Unplanned++
		return
	}
	if h := p.Join(s.limitOf(request)); h != nil {
		s.join(p, h, request)
		return
	}
	switch _, decision := p.Admit(*request); decision {
	case scaling.Reuse:
		s.call(p, request, s.now)
	case scaling.Spawn:
		s.spawn(p, request)
	case scaling.Refuse:
		s.totals.Refused++
		s.totals.Pools[p.Index].Missed++
	}
}

func (s *service) spawn(p *pool, request *Task) {
	s.resize(p, 1, s.now)
	s.totals.ColdStarts++
	start := s.now
	if !s.opts.NoColdStarts {
		start += p.Target.ColdStartSeconds
	}
	s.call(p, request, start)
}

// call starts a request on an empty instance. If no other may join it, nothing can change its outcome, which is booked.
func (s *service) call(p *pool, request *Task, start float64) {
	if limit := s.limitOf(request); limit > 1 {
		s.occupy(p, request, limit, start)
		return
	}
	e := s.estimate(p, request)
	seconds, failures := s.loneSeconds(e, request), e.Failures
	if s.among(failures.TimedOut, failures.Calls, request) {
		seconds = failures.TimeoutSeconds
	}
	s.book(p, start-request.Arrival+seconds, s.among(failures.Failed, failures.Calls, request))
	s.totals.ExecutionUSD += p.Target.Cost(seconds)
	s.schedule(s.newEvent(occupant{pool: p}), start+seconds)
}

// estimate is for the input that stands for a request's in the plan. Traffic repeats its inputs, so some are kept.
func (s *service) estimate(p *pool, request *Task) *model.Estimate {
	const mostKept = 1 << 13
	point, slot := p.Function.RoundUpAt(request.point()), uint64(p.Index)
	for _, value := range point {
		slot = slot*1009 + uint64(value)
	}
	if s.estimates == nil {
		s.estimates = make([]*estimate, mostKept)
	}
	e := &s.estimates[slot%mostKept]
	if *e == nil {
		*e = &estimate{}
	}
	if (*e).pool != p || (*e).point != point {
		**e = estimate{p, point, p.Target.Model.At(point)}
	}
	return &(*e).Estimate
}

type estimate struct {
	pool  *pool
	point datasets.Point
	model.Estimate
}

// loneSeconds draws the time of a request that has an instance to itself.
func (s *service) loneSeconds(e *model.Estimate, request *Task) float64 {
	if s.opts.Noise.Shape == noise.Modelled {
		return e.Draw(float64(request.normal), float64(request.uniform))
	}
	return e.Seconds * request.factor
}

func (s *service) book(p *pool, seconds float64, failed bool) {
	if failed || seconds > p.Function.ObjectiveSeconds {
		s.totals.Pools[p.Index].Missed++
	}
	if failed {
		s.totals.Failed++
		return
	}
	s.latencies.Add(seconds)
	if seconds > p.Function.ObjectiveSeconds {
		s.totals.Late++
	}
}

func (s *service) newEvent(o occupant) (event int) {
	if last := len(s.spare) - 1; last >= 0 {
		event, s.spare = s.spare[last], s.spare[:last]
		s.calls[event] = o
		return event
	}
	s.calls = append(s.calls, o)
	return len(s.calls) - 1
}

// among draws whether a request is one of some calls out of all. The draw depends only
// on the request, so it is the same in every group.
func (s *service) among(some, all int, request *Task) bool {
	if some == 0 {
		return false
	}
	var source rand.PCG
	source.Seed(s.opts.Seed, uint64(request.order))
	return source.Uint64()%uint64(all) < uint64(some)
}

func (s *service) finish(event int) {
	p, h := s.calls[event].pool, s.calls[event].host
	defer s.fill(p)
	if h != nil && !s.finishShared(p, h) {
		return
	}
	s.spare = append(s.spare, event)
	if next, ok := p.Done(nil, s.now); ok {
		s.call(p, &next, s.now)
	} else if _, idle, _ := p.Counts(); idle == 1 {
		s.releases.Set(queue.Entry{Key: p.NextRelease(), ID: p.Index})
	}
}

// release stops the instances whose idle time is up, each at the time that it was.
func (s *service) release() {
	for len(s.releases.Entries) > 0 && s.releases.Entries[0].Key <= s.now {
		p, due := s.group.Pools[s.releases.Entries[0].ID], s.releases.Entries[0].Key
		if p.NextRelease() <= due {
			p.Release()
			s.resize(p, -1, due)
		}
		s.releases.Set(queue.Entry{Key: p.NextRelease(), ID: p.Index})
	}
}

// resize changes the number of instances, after billing those there were up to the time given.
func (s *service) resize(p *pool, change int, at float64) {
	own := &s.totals.Pools[p.Index]
	usd := (at - own.billedTo) * float64(own.instances) * p.Target.USDPerHour / units.SecondsPerHour
	own.USD, own.billedTo, own.instances = own.USD+usd, at, own.instances+change
	s.totals.InstanceUSD, s.instances = s.totals.InstanceUSD+usd, s.instances+change
	own.Peak, s.totals.PeakInstances = max(own.Peak, own.instances), max(s.totals.PeakInstances, s.instances)
}

func (s *service) result() GroupResult {
	s.release()
	for _, p := range s.group.Pools {
		s.resize(p, 0, s.now)
	}
	s.totals.Seconds = s.now
	r := s.totals
	r.Served, r.Latency = s.latencies.Count(), s.latencies.Summary()
	r.RequestUSD = float64(r.Served+r.Failed) * s.plan.RequestUSD
	r.TotalUSD = r.RequestUSD + r.ExecutionUSD
	return r
}
