package gateway

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/perfkit/perfkit/datasets"
)

// Backend starts instances. It is called from many goroutines, and ctx bounds only the start.
type Backend interface {
	Start(ctx context.Context, function, target string) (Instance, error)
}

// Limiter is a [Backend] some of whose targets cannot be multiplied, as a service that is already running.
type Limiter interface {
	// MostInstances returns 0 for no limit of its own.
	MostInstances(function, target string) int
}

// Instance is a started target. It is given one call at a time, or up to the plan's concurrency at once, and must
// end each by itself or when ctx does. After an error it is closed and replaced, once its other calls have ended.
type Instance interface {
	// Call runs the function. If only this call failed, the sample says so and there is no error.
	Call(ctx context.Context, size int64, input json.RawMessage) (Reply, error)
	// WarmUp gets ready for calls, when the instance is new or a call has failed. It may use the size.
	WarmUp(ctx context.Context, size int64) error
	Close() error
}

// PointInstance is an [Instance] that can serve a function of several parameters too. The gateway then calls only
// these methods, with the values in the plan's order, or with Point{size}.
type PointInstance interface {
	CallAt(ctx context.Context, at datasets.Point, input json.RawMessage) (Reply, error)
	WarmUpAt(ctx context.Context, at datasets.Point) error
	Close() error
}

// bySize is the PointInstance of a function with one size.
type bySize struct{ Instance }

func (i bySize) CallAt(ctx context.Context, at datasets.Point, input json.RawMessage) (Reply, error) {
	return i.Call(ctx, at[0], input)
}

func (i bySize) WarmUpAt(ctx context.Context, at datasets.Point) error { return i.WarmUp(ctx, at[0]) }

// ErrNoInput is wrapped by the error of a call that did not begin, because no input can be had at its size.
// The instance is kept.
var ErrNoInput = errors.New("there is no input for this size")

// Reply is how a call went.
type Reply struct {
	Sample      datasets.Sample
	Cold        bool            // the function had to start for it
	Output      json.RawMessage // valid JSON, or nil
	ContentType string
	Warning     string // what went wrong outside any call, for [Options.Warn]
	// Reason says why the call failed, for the client and the log, so it must not quote the function.
	// The sample's Cause may: it goes only to [Options.Warn].
	Reason string

	release func() // gives up Output. An instance that sets it has not kept the input either
}
