package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/perfkit/perfkit/datasets"
)

// Answer is the body of a successful call.
type Answer struct {
	Function    string           `json:"function"`
	Size        int64            `json:"size,omitempty"`
	Params      map[string]int64 `json:"params,omitempty"` // in place of the size
	Target      string           `json:"target"`
	Output      json.RawMessage  `json:"output"`
	ContentType string           `json:"content_type,omitempty"` // of an HTTP function's reply
	// Seconds is the function's own time, which is billed. LatencySeconds adds waiting and starting.
	Seconds        float64 `json:"seconds"`
	LatencySeconds float64 `json:"latency_seconds"`
	Cold           bool    `json:"cold"`
	// InFlight is the mean number of calls on its instance meanwhile, which shared the price.
	// It is 0 where the plan has no concurrency.
	InFlight     float64 `json:"in_flight,omitempty"`
	CostUSD      float64 `json:"cost_usd"` // the sum of the next two
	ExecutionUSD float64 `json:"execution_usd"`
	RequestUSD   float64 `json:"request_usd"`

	release func()
}

// refusal is an answer other than 200.
type refusal struct {
	status    int
	Message   string `json:"error"`
	RequestID string `json:"request_id,omitempty"` // of a failed call, whose details only the operator gets
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, Message: fmt.Sprintf(format, args...)}
}

// fail answers a call in the gateway's own words, and gives the details to the operator under the same id.
// They may hold what the function printed, which can be a secret or another client's input.
func (g *Gateway) fail(p *pool, at datasets.Point, status int, reason string, details error) *refusal {
	const idLength = 16
	call := fmt.Sprintf("%s failed on %s at %s", p.Function.Name, p.Target.Name, describe(p.Function, at))
	refused := &refusal{status, call + ": " + reason, rand.Text()[:idLength]}
	g.opts.warn(fmt.Errorf("request %s: %s: %w", refused.RequestID, call, details))
	return refused
}

var errClosing = refuse(http.StatusServiceUnavailable, "the gateway is shutting down")

// statusClientLeft is the usual code in logs for a client that did not wait for its answer.
const statusClientLeft = 499

// call runs one request. A call that has begun outlives its client: stopping it would cost a warm instance.
func (g *Gateway) call(
	client context.Context, p *pool, at datasets.Point, input json.RawMessage, arrival time.Time,
) (*Answer, *refusal) {
	if !g.enter() {
		return nil, errClosing
	}
	defer g.holders.Done()
	l, refused := g.acquire(client, p, at)
	if refused != nil {
		return nil, refused
	}
	reply, inFlight, err := g.run(l, func(i PointInstance) (Reply, error) { return i.CallAt(g.ctx, at, input) })
	if errors.Is(err, ErrNoInput) && g.ctx.Err() == nil {
		g.leave(p, l, unharmed)
		return nil, g.fail(p, at, http.StatusUnprocessableEntity, noInputReason, err)
	}
	if err != nil {
		g.leave(p, l, lost)
		return nil, g.broken(p, at, "its instance was lost, or `before_each` failed", err)
	}
	if reply.Warning != "" {
		g.opts.warn(fmt.Errorf("%s on %s: %s", p.Function.Name, p.Target.Name, reply.Warning))
	}
	sample := reply.Sample
	defer g.record(p, reply, inFlight > 1)
	if sample.Status.Failed() {
		g.leave(p, l, failed)
		return nil, g.failedCall(p, at, reply)
	}
	g.leave(p, l, unharmed)
	answer := &Answer{
		Function: p.Function.Name, Target: p.Target.Name, Output: reply.Output, ContentType: reply.ContentType,
		Seconds: sample.Seconds, LatencySeconds: time.Since(arrival).Seconds(), Cold: l.cold || reply.Cold,
		ExecutionUSD: p.Target.Cost(sample.Seconds) / inFlight, RequestUSD: g.plan.RequestUSD, release: reply.release,
	}
	answer.Size, answer.Params = spell(p.Function, at)
	if l.limit > 1 {
		answer.InFlight = math.Round(100*inFlight) / 100
	}
	answer.CostUSD = answer.ExecutionUSD + answer.RequestUSD
	g.metrics.served(p, at, answer)
	return answer, nil
}

// enter makes [Gateway.Close] wait for the caller, unless it has begun.
func (g *Gateway) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return false
	}
	g.holders.Add(1)
	return true
}

const noInputReason = "there is no input for this size: `prepare` failed or has reached its limit of sizes, " +
	"or `inputs` has no such file"

func (g *Gateway) broken(p *pool, at datasets.Point, reason string, err error) *refusal {
	if g.ctx.Err() != nil {
		return errClosing
	}
	return g.fail(p, at, http.StatusBadGateway, reason, err)
}

func (g *Gateway) failedCall(p *pool, at datasets.Point, reply Reply) *refusal {
	status, sample := http.StatusBadGateway, reply.Sample
	if sample.Status == datasets.Timeout {
		status = http.StatusGatewayTimeout
	}
	details := reply.reason()
	if sample.Detail != nil {
		details = cmp.Or(sample.Detail.Cause, details)
	}
	return g.fail(p, at, status, reply.reason(), errors.New(details))
}

func (r Reply) reason() string {
	if r.Sample.Status == datasets.OutOfMemory && r.Reason != "" {
		return "out of memory: " + r.Reason
	}
	return cmp.Or(r.Reason, r.Sample.Status.String())
}

// record marks a cold call as warm-up, as profiling does, so that it does not pass for a slow one.
// For the same reason a call that had company has no seconds. It leaves out what the function printed.
func (g *Gateway) record(p *pool, reply Reply, shared bool) {
	if shared {
		reply.Sample.Seconds, reply.Cold = 0, false
	}
	if reply.Cold && reply.Sample.Status == datasets.OK {
		reply.Sample.Status = datasets.Warmup
	}
	if reply.Sample.Status.Failed() && reply.Sample.Detail != nil {
		detail := *reply.Sample.Detail
		detail.Cause, reply.Sample.Detail = reply.Reason, &detail
	}
	if g.opts.Record != nil {
		g.opts.Record(p.Function.Name, p.Target.Name, reply.Sample)
	}
}
