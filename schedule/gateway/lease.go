package gateway

import (
	"context"
	"net/http"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/schedule/scaling"
)

// This file lends instances to requests, several at once where the plan has a concurrency.

type (
	pool = scaling.Pool[*running, *lease]
	host = scaling.Host[*running]
)

// running is an instance that its pool counts. The gateway's lock guards it.
type running struct {
	starting bool          // a holder of it has seen to that
	started  chan struct{} // closed once one of the next two is set
	instance PointInstance
	err      error
	broken   bool // it is to be closed once its calls have ended

	calls    int
	since    float64 // when the next three were last brought up to date
	perCall  float64 // the integral of 1 / calls over time
	overlaps int     // how many calls have found another on it
}

func newRunning() *running { return &running{started: make(chan struct{})} }

// ready starts an instance, or waits for another of its holders to.
func (g *Gateway) ready(ctx context.Context, p *pool, r *running) error {
	g.mu.Lock()
	first := !r.starting
	r.starting = true
	g.mu.Unlock()
	if first {
		instance, err := g.start(ctx, p)
		g.mu.Lock()
		r.instance, r.err = instance, err
		g.mu.Unlock()
		close(r.started)
	}
	<-r.started
	return r.err
}

// count changes the number of calls that are running.
func (r *running) count(now float64, change int) {
	if r.calls > 0 {
		r.perCall += (now - r.since) / float64(r.calls)
		r.overlaps += max(0, change)
	}
	r.calls, r.since = r.calls+change, now
}

// lease is a request's place on an instance.
type lease struct {
	limit   int           // the most calls in flight that its segment allows
	granted chan struct{} // closed once it has a host
	host    *host
	cold    bool // the instance had yet to start
}

func (l *lease) grant(h *host) {
	l.host, l.cold = h, h.Starting
	close(l.granted)
}

// occupy grants a request an instance that has no calls.
func occupy(p *pool, l *lease, r *running) { l.grant(p.Occupy(r, l.limit, r.instance == nil)) }

// fill grants waiting requests the room that busy instances have.
func fill(p *pool) {
	for {
		l, h := p.Next(func(l **lease) int { return (*l).limit })
		if h == nil {
			return
		}
		l.grant(h)
	}
}

// acquire returns a place on an instance that has started. The caller must give it up with [Gateway.leave].
func (g *Gateway) acquire(client context.Context, p *pool, at datasets.Point) (*lease, *refusal) {
	l := &lease{limit: p.Function.SegmentAt(at).InFlight(), granted: make(chan struct{})}
	if !g.ask(p, l) {
		return nil, refuse(http.StatusTooManyRequests, "every instance of %s is busy and its queue is full", p.Target.Name)
	}
	if !g.await(client, p, l) {
		return nil, refuse(statusClientLeft, "the client left")
	}
	if err := g.ready(g.ctx, p, l.host.Instance); err != nil {
		g.leave(p, l, lost)
		return nil, g.broken(p, at, "its instance did not start", err)
	}
	return l, nil
}

// ask grants a lease or queues it, or reports false.
func (g *Gateway) ask(p *pool, l *lease) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if h := p.Join(l.limit); h != nil {
		l.grant(h)
		return true
	}
	r, decision := p.Admit(l)
	switch decision {
	case scaling.Reuse:
		occupy(p, l, r)
	case scaling.Spawn:
		occupy(p, l, newRunning())
	}
	return decision != scaling.Refuse
}

// await reports false if the client left while its request was queued.
// It needs no case for the gateway's closing: that ends the calls ahead, and each passes its turn on.
func (g *Gateway) await(client context.Context, p *pool, l *lease) bool {
	select {
	case <-l.granted:
		return true
	case <-client.Done():
	}
	g.mu.Lock()
	withdrawn := p.Withdraw(func(waiting *lease) bool { return waiting == l })
	fill(p)
	g.mu.Unlock()
	if !withdrawn { // its turn came just now
		g.leave(p, l, unharmed)
	}
	return false
}

// outcome is the state in which a call leaves its instance.
type outcome int

const (
	unharmed outcome = iota
	failed           // the function may have to start again
	lost
)

// run makes a lease's call. It also returns the mean number in flight meanwhile: exactly 1 if the call was alone.
func (g *Gateway) run(l *lease, call func(PointInstance) (Reply, error)) (reply Reply, inFlight float64, err error) {
	r := l.host.Instance
	g.mu.Lock()
	overlaps := r.overlaps
	r.count(g.now(), 1)
	began, before := r.since, r.perCall
	l.host.Starting = false
	g.mu.Unlock()

	reply, err = call(r.instance)

	g.mu.Lock()
	defer g.mu.Unlock()
	r.count(g.now(), -1)
	if r.overlaps == overlaps {
		return reply, 1, err
	}
	const barely = 1.01
	if share := r.perCall - before; share > 0 {
		inFlight = (r.since - began) / share
	}
	return reply, max(inFlight, barely), err
}

// leave gives up a lease. The last call to leave an instance returns it to its pool, or has it stopped.
func (g *Gateway) leave(p *pool, l *lease, how outcome) {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer fill(p)
	r := l.host.Instance
	if how == lost {
		r.broken = true
		p.Retire(l.host)
	}
	switch {
	case !p.Leave(l.host, l.limit):
	case r.instance == nil:
		g.lose(p)
	case r.broken:
		g.holders.Go(func() { g.discard(p, r) })
	case how == failed:
		g.holders.Go(func() { g.opts.warn(g.warmUp(g.ctx, p, r, 1)) })
	default:
		g.giveBack(p, r)
	}
}

// giveBack needs the lock.
func (g *Gateway) giveBack(p *pool, r *running) {
	if next, ok := p.Done(r, g.now()); ok {
		occupy(p, next, r)
		fill(p)
	}
}

// lose needs the lock.
func (g *Gateway) lose(p *pool) {
	if next, ok := p.Lost(); ok {
		occupy(p, next, newRunning())
		fill(p)
	}
}

// discard stops a broken instance, and only then makes room for another.
func (g *Gateway) discard(p *pool, r *running) {
	if r.instance != nil {
		g.opts.warn(r.instance.Close())
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lose(p)
}
