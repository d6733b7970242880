// Package gateway serves a plan over HTTP.
//
// POST /functions/NAME with a size, or several parameters, and an input goes to an instance of the target
// that the plan names for it. Package scaling decides when to reuse, spawn, queue, refuse and
// release, exactly as in a simulation. Each request's own goroutine holds its place on an instance
// for the length of the call, so a request has one answer whatever becomes of the instance.
//
// The gateway knows functions only as a [Backend]. [Run] serves those of perfkit's specs.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

// Defaults and limits.
const (
	DefaultInstances = 8
	DefaultQueue     = 256
	DefaultBodyBytes = 1 << 20
	MaxBodyBytes     = 16 << 20
	minTokenLength   = 16
)

// Options configures a gateway.
type Options struct {
	Limits    scaling.Limits
	BodyBytes int64  // the largest request; 0 means DefaultBodyBytes
	Token     string // if set, clients must send it as a bearer token; if not, only loopback is served
	// Record, if set, is given every call as a measurement, with no Seconds if it shared its instance. Warn, if set, is
	// told of faults that no client sees, and of the details of each failed call. Both are called from many goroutines.
	Record func(function, target string, sample datasets.Sample)
	Warn   func(error)
}

// Check reports an option that is out of range.
func (o Options) Check() error {
	switch {
	case o.BodyBytes < 0 || o.BodyBytes > MaxBodyBytes:
		return input.Errorf("the largest body must be at most %s bytes", units.Size(MaxBodyBytes))
	case o.Token != "" && len(o.Token) < minTokenLength:
		return input.Errorf("a token needs at least %d characters: `openssl rand -hex 16` makes one", minTokenLength)
	}
	return o.Limits.Check()
}

// Gateway is a plan at work. It is an [http.Handler].
type Gateway struct {
	plan    *segment.Plan
	backend Backend
	opts    Options
	routes  http.Handler
	metrics *metrics
	began   time.Time

	ctx    context.Context // ends when the gateway closes
	cancel context.CancelFunc

	mu      sync.Mutex
	group   *scaling.Group[*running, *lease]
	faults  []fault        // by pool
	holders sync.WaitGroup // goroutines that hold an instance, or may come to
}

// fault is why a pool's latest instance did not start.
type fault struct {
	err error
	at  time.Time
}

// New starts the plan's minimum instance group. ctx bounds only that.
func New(ctx context.Context, plan *segment.Plan, backend Backend, opts Options) (*Gateway, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	g := &Gateway{plan: plan, backend: backend, opts: opts, began: time.Now()}
	g.group = scaling.NewGroup[*running, *lease](plan, opts.Limits)
	if len(g.group.Pools) == 0 {
		return nil, input.Errorf("no size is feasible, so there is nothing to serve: plan again with a longer objective")
	}
	if limiter, ok := backend.(Limiter); ok {
		for _, p := range g.group.Pools {
			p.Most = limiter.MostInstances(p.Function.Name, p.Target.Name)
		}
	}
	g.ctx, g.cancel = context.WithCancel(context.WithoutCancel(ctx))
	g.faults, g.metrics = make([]fault, len(g.group.Pools)), newMetrics(g)
	g.routes = g.newRoutes()

	const startsAtOnce = 8
	starts, startCtx := errgroup.WithContext(ctx)
	starts.SetLimit(startsAtOnce)
	for _, p := range g.missing() {
		starts.Go(func() error { return g.replenish(startCtx, p) })
	}
	if err := starts.Wait(); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	g.holders.Go(g.maintain)
	return g, nil
}

// Close fails the calls that are still running and stops every instance. [Gateway.Serve] drains first.
func (g *Gateway) Close() error {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.holders.Wait()
	var stops errgroup.Group
	for _, instance := range g.release(func(*pool) bool { return true }) {
		stops.Go(instance.Close)
	}
	return stops.Wait()
}

func (g *Gateway) now() float64 { return time.Since(g.began).Seconds() }

// warn passes on an error, unless it may be no more than the effect of closing.
func (o *Options) warn(err error) {
	if err != nil && o.Warn != nil && !errors.Is(err, context.Canceled) {
		o.Warn(err)
	}
}

// maintain releases idle instances and keeps up the minimum group.
func (g *Gateway) maintain() {
	const checksPerIdleTime, shortest, longest = 10, 0.005, 0.1
	ticker := time.NewTicker(units.Duration(min(max(g.opts.Limits.IdleSeconds/checksPerIdleTime, shortest), longest)))
	defer ticker.Stop()
	for {
		select {
		case <-g.ctx.Done():
			return
		case <-ticker.C:
		}
		for _, instance := range g.release(func(p *pool) bool { return p.NextRelease() <= g.now() }) {
			g.holders.Go(func() { g.opts.warn(instance.Close()) })
		}
		for _, p := range g.missing() {
			g.holders.Go(func() { g.opts.warn(g.replenish(g.ctx, p)) })
		}
	}
}

// release strikes off idle instances for as long as their pool is due.
func (g *Gateway) release(due func(*pool) bool) (released []PointInstance) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.group.Pools {
		for due(p) {
			r, ok := p.Release()
			if !ok {
				break
			}
			released = append(released, r.instance)
		}
	}
	return released
}

// missing returns a pool for each instance that the minimum group lacks.
func (g *Gateway) missing() (pools []*pool) {
	const retryAfter = 2 * time.Second
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.group.Pools {
		f := g.faults[p.Index]
		for (f.err == nil || time.Since(f.at) > retryAfter) && p.Replenish() {
			pools = append(pools, p)
		}
	}
	return pools
}

func (g *Gateway) replenish(ctx context.Context, p *pool) error {
	r, calls := newRunning(), 1
	if err := g.ready(ctx, p, r); err != nil {
		g.discard(p, r)
		return err
	}
	for _, s := range p.Function.Segments {
		if s.Target == p.Target.Name {
			calls = max(calls, s.InFlight())
		}
	}
	err := g.warmUp(ctx, p, r, calls)
	if err != nil {
		g.noteStart(p, err)
	}
	return err
}

// start starts an instance that its pool already counts.
func (g *Gateway) start(ctx context.Context, p *pool) (PointInstance, error) {
	instance, err := g.open(ctx, p)
	if err != nil {
		err = fmt.Errorf("starting %s: %w", p.Function.Name, err)
		g.noteStart(p, err)
		return nil, err
	}
	g.noteStart(p, nil)
	g.metrics.pools[p.Index].starts.Inc()
	return instance, nil
}

func (g *Gateway) open(ctx context.Context, p *pool) (PointInstance, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	instance, err := g.backend.Start(ctx, p.Function.Name, p.Target.Name)
	switch capable, ok := instance.(PointInstance); {
	case err != nil:
		return nil, err
	case ok:
		return capable, nil
	case p.Function.Params != nil:
		return nil, errors.Join(errors.New("several parameters need a PointInstance"), instance.Close())
	}
	return bySize{instance}, nil
}

func (g *Gateway) noteStart(p *pool, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.faults[p.Index] = fault{err, time.Now()}
}

// warmUp readies an instance for some calls at once, with the smallest input that it serves, and gives it to its pool.
func (g *Gateway) warmUp(ctx context.Context, p *pool, r *running, calls int) error {
	own := slices.IndexFunc(p.Function.Segments, func(s segment.Segment) bool { return s.Target == p.Target.Name })
	at := p.Function.Segments[own].Smallest()
	var all errgroup.Group
	for range calls {
		all.Go(func() error { return r.instance.WarmUpAt(ctx, at) })
	}
	if err := all.Wait(); err != nil {
		g.discard(p, r)
		return fmt.Errorf("warming up %s: %w", p.Function.Name, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.giveBack(p, r)
	return nil
}
