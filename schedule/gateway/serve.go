package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

// Limits on clients. With the limit on bodies they bound the gateway's memory.
const (
	maxConnections = 4096
	maxHeaderBytes = 32 << 10
	headerTime     = 10 * time.Second
	transferTime   = time.Minute // to send a request, to take an answer, or to stay idle
)

// ErrCutShort says that a gateway stopped with calls still running. Their clients were answered 503.
var ErrCutShort = errors.New("calls were still running when the time to drain was up")

// RunOptions configures [Run].
type RunOptions struct {
	Options
	Listen string               // host and port
	Log    string               // if set, a CSV file to which every call is appended, in place of Record
	Ready  func(Endpoint) error // if set, it is called once requests can be sent
}

// Endpoint says where a gateway listens, and what it serves.
type Endpoint struct {
	URL       string        `json:"url"`
	Functions []string      `json:"functions"`
	Plan      *segment.Plan `json:"-"` // of those functions
}

// Run builds the functions of a plan that have a spec, and serves them as [Gateway.Serve] does.
func Run(stop, abort context.Context, plan *segment.Plan, specs []*profile.Spec, opts RunOptions) (err error) {
	address, err := resolve(opts.Listen, opts.Token)
	if err := cmp.Or(opts.Check(), err); err != nil {
		return err
	}
	if !address.IP.IsLoopback() {
		opts.warn(errors.New("the gateway speaks plain HTTP, so the token crosses the network unencrypted: " +
			"put a TLS proxy in front of it"))
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	if opts.Log != "" {
		log, err := formats.OpenLog(opts.Log, list.Map(plan.Functions, func(f *segment.Function) datasets.Curve {
			return datasets.Curve{Function: f.Name, Setup: datasets.Setup{Params: f.Params}}
		})...)
		if err != nil {
			return err
		}
		defer log.Close()
		var once sync.Once // serving goes on when the log cannot be written
		opts.Record = func(function, target string, sample datasets.Sample) {
			if err := log.Append(function, target, sample); err != nil {
				once.Do(func() { opts.warn(fmt.Errorf("calls are missing from the log: %w", err)) })
			}
		}
	}

	backend := &specBackend{functions: map[string]*opened{}, records: opts.Record != nil}
	defer func() { err = errors.Join(err, backend.Close()) }()
	served := Endpoint{URL: "http://" + listener.Addr().String(), Plan: new(*plan)}
	served.Plan.Functions = nil
	for _, spec := range specs {
		f, err := plan.Function(spec.Name)
		if err != nil {
			return fmt.Errorf("the plan has no function for a spec: %w", err)
		}
		if err := backend.open(stop, f, *spec); err != nil {
			return err
		}
		served.Functions, served.Plan.Functions = append(served.Functions, f.Name), append(served.Plan.Functions, f)
	}
	g, err := New(stop, served.Plan, backend, opts.Options)
	if err != nil {
		return err
	}
	if left := len(plan.Functions) - len(specs); left > 0 {
		opts.warn(fmt.Errorf("%d of the plan's functions were given no spec, and are not served", left))
	}
	if opts.Ready != nil {
		if err := opts.Ready(served); err != nil {
			return errors.Join(err, g.Close())
		}
	}
	return g.Serve(stop, abort, listener)
}

// Serve answers on a listener until stop ends. It then takes no new requests, finishes those that
// it has for as long as abort lasts, and closes the gateway.
func (g *Gateway) Serve(stop, abort context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: g, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTime, ReadTimeout: transferTime, WriteTimeout: transferTime,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	var err error
	select {
	case err = <-failed:
	case <-stop.Done():
	}
	if server.Shutdown(abort) != nil && abort.Err() != nil {
		err = errors.Join(err, ErrCutShort)
	}
	err = errors.Join(err, g.Close())
	lastAnswers, cancel := context.WithTimeout(context.WithoutCancel(abort), time.Second)
	defer cancel()
	if server.Shutdown(lastAnswers) != nil {
		_ = server.Close()
	}
	return err
}
