package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/schedule/scaling"
)

// Answer is the body of a successful call.
type Answer struct {
	Function string          `json:"function"`
	Size     int64           `json:"size"`
	Target   string          `json:"target"`
	Output   json.RawMessage `json:"output"`
	// Seconds is the function's own time, which is billed. LatencySeconds adds waiting and starting.
	Seconds        float64 `json:"seconds"`
	LatencySeconds float64 `json:"latency_seconds"`
	Cold           bool    `json:"cold"`
	CostUSD        float64 `json:"cost_usd"` // the sum of the next two
	ExecutionUSD   float64 `json:"execution_usd"`
	RequestUSD     float64 `json:"request_usd"`
}

// refusal is an answer other than 200.
type refusal struct {
	status  int
	Message string `json:"error"`
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

var errClosing = refuse(http.StatusServiceUnavailable, "the gateway is shutting down")

// statusClientLeft is the usual code in logs for a client that did not wait for its answer.
const statusClientLeft = 499

// call runs one request. If the client leaves, a call that has begun is finished: stopping it would cost a warm instance.
func (g *Gateway) call(client context.Context, p *pool, size int64, input json.RawMessage, arrival time.Time) (*Answer, *refusal) {
	if !g.enter() {
		return nil, errClosing
	}
	defer g.holders.Done()
	instance, spawned, refused := g.acquire(client, p)
	if refused != nil {
		return nil, refused
	}
	reply, err := instance.Call(g.ctx, size, input)
	if errors.Is(err, ErrNoInput) && g.ctx.Err() == nil {
		g.giveBack(p, instance)
		return nil, refuse(http.StatusUnprocessableEntity, "%v", err)
	}
	if err != nil {
		g.holders.Go(func() { g.discard(p, instance) })
		return nil, g.broken(err)
	}
	sample := reply.Sample
	if sample.Status.Failed() {
		g.holders.Go(func() { g.warn(g.warmUp(g.ctx, p, instance)) })
		g.record(p, reply)
		return nil, failure(p, sample)
	}
	g.giveBack(p, instance)
	g.record(p, reply)
	answer := &Answer{
		Function: p.Function.Name, Size: size, Target: p.Target.Name, Output: reply.Output,
		Seconds: sample.Seconds, LatencySeconds: time.Since(arrival).Seconds(), Cold: spawned || reply.Cold,
		ExecutionUSD: p.Target.Cost(sample.Seconds), RequestUSD: g.plan.RequestUSD,
	}
	answer.CostUSD = answer.ExecutionUSD + answer.RequestUSD
	g.metrics.served(p, answer)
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

func (g *Gateway) acquire(client context.Context, p *pool) (instance Instance, spawned bool, refused *refusal) {
	turn := make(ticket, 1)
	g.mu.Lock()
	instance, decision := p.Admit(turn)
	g.mu.Unlock()
	switch decision {
	case scaling.Refuse:
		return nil, false, refuse(http.StatusTooManyRequests, "every instance of %s is busy and its queue is full", p.Target.Name)
	case scaling.Wait:
		if instance, refused = g.await(client, p, turn); refused != nil {
			return nil, false, refused
		}
	}
	if instance != nil {
		return instance, false, nil
	}
	instance, err := g.start(g.ctx, p)
	if err != nil {
		return nil, false, g.broken(err)
	}
	return instance, true, nil
}

// await needs no case for the gateway's closing: that ends the calls ahead, and each passes its turn on.
func (g *Gateway) await(client context.Context, p *pool, turn ticket) (Instance, *refusal) {
	select {
	case instance := <-turn:
		return instance, nil
	case <-client.Done():
	}
	g.mu.Lock()
	withdrawn := p.Withdraw(func(waiting ticket) bool { return waiting == turn })
	g.mu.Unlock()
	if !withdrawn { // its turn came just now
		if instance := <-turn; instance != nil {
			g.giveBack(p, instance)
		} else {
			g.lose(p)
		}
	}
	return nil, refuse(statusClientLeft, "the client left")
}

func (g *Gateway) broken(err error) *refusal {
	if g.ctx.Err() != nil {
		return errClosing
	}
	g.warn(err)
	return refuse(http.StatusBadGateway, "%v", err)
}

func failure(p *pool, sample datasets.Sample) *refusal {
	status, cause := http.StatusBadGateway, sample.Status.String()
	if sample.Status == datasets.Timeout {
		status = http.StatusGatewayTimeout
	}
	if sample.Detail != nil && sample.Detail.Cause != "" {
		cause = sample.Detail.Cause
	}
	return refuse(status, "%s failed on %s at size %d: %s", p.Function.Name, p.Target.Name, sample.Size, cause)
}

// record marks a cold call as warm-up, as profiling does, so that it does not pass for a slow one.
func (g *Gateway) record(p *pool, reply Reply) {
	if reply.Cold && reply.Sample.Status == datasets.OK {
		reply.Sample.Status = datasets.Warmup
	}
	if g.opts.Record != nil {
		g.opts.Record(p.Function.Name, p.Target.Name, reply.Sample)
	}
}
