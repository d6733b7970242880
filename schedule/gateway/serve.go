package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

// Limits on clients. With the limit on bodies they bound the gateway's memory.
const (
	MaxConnections = 4096
	maxHeaderBytes = 32 << 10
	headerTime     = 10 * time.Second
	transferTime   = time.Minute // to send a request, to take an answer, or to stay idle
)

// ErrCutShort says that a gateway stopped with calls still running. Their clients were answered 503.
var ErrCutShort = errors.New("calls were still running when the time to drain was up")

// Serve answers on a listener until stop ends. It then takes no new requests, finishes those that
// it has for as long as abort lasts, and closes the gateway.
func (g *Gateway) Serve(stop, abort context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: g, MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: headerTime, ReadTimeout: transferTime, WriteTimeout: transferTime,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, MaxConnections)) }()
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
