package timer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// server is the HTTP service that all slots call.
type server struct {
	*resident // nil if the timer did not start it
	service   Service
	remote    Dialer
	port      int
	addresses []ip        // where it may listen; one, once it is ready
	daemon    atomic.Bool // its command has ended and left it running

	users       atomic.Int64 // calls in flight
	stuck       atomic.Bool  // it may still be at work on a call that timed out
	overMemory  atomic.Bool
	ended       atomic.Pointer[Reply] // how, once a call has found it dead
	examination sync.Mutex
}

func (s *server) dial(ctx context.Context, deadline time.Time) (Socket, io.ReadWriter, error) {
	if s.resident == nil {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		return s.remote(ctx, s.service)
	}
	var refusal error
	for _, address := range s.addresses {
		socket, err := dial(ctx, address, s.port, deadline)
		if err == nil {
			if len(s.addresses) > 1 {
				s.addresses = []ip{address}
			}
			return socket, Quick(socket), nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return nil, nil, refusal
}

// startServer returns once the service is ready.
func (t *timer) startServer(ctx context.Context) (*server, error) {
	s := &server{service: *t.setup.Service, remote: t.dialer, port: t.setup.Service.Port, addresses: loopbacks}
	if len(t.setup.Command) == 0 {
		if s.remote == nil {
			return nil, errors.New("this timer can call only a server that it starts")
		}
		return s, t.awaitReady(ctx, s)
	}
	if s.service.IP != nil {
		s.addresses = []ip{s.service.IP}
	}
	if err := s.claimPort(ctx); err != nil {
		return nil, err
	}
	port, command := strconv.Itoa(s.port), slices.Clone(t.setup.Command)
	for i, word := range command {
		command[i] = strings.ReplaceAll(word, PortPlaceholder, port)
	}
	env := []string{"PORT=" + port}
	for _, entry := range t.setup.Env {
		if strings.HasPrefix(entry, "PORT=") || strings.Contains(entry, PortPlaceholder) {
			env = append(env, strings.ReplaceAll(entry, PortPlaceholder, port))
		}
	}
	err := setEnvironment(env)
	if err == nil {
		s.resident = &resident{}
		err = s.start(t, command, os.Environ(), nil, nil)
	}
	if err != nil {
		return nil, err
	}
	if err := t.awaitReady(ctx, s); err != nil {
		t.drop(s.resident)
		return nil, err
	}
	return s, nil
}

// claimPort finds a free port, or makes sure that the calls to a given one will not go to another program.
func (s *server) claimPort(ctx context.Context) error {
	if s.port == 0 {
		listener, port, err := listen()
		if err != nil {
			return fmt.Errorf("finding a free port: %w", err)
		}
		s.port = port
		return listener.Close()
	}
	for _, address := range s.addresses {
		if socket, err := dial(ctx, address, s.port, time.Now().Add(time.Second)); err == nil {
			_ = socket.Close()
			return fmt.Errorf("another program already listens on port %d: stop it, or use %s in `url` and `command`; "+
				"to measure that program, leave `command` out", s.port, PortPlaceholder)
		}
	}
	return nil
}

// awaitReady waits for the port to open and, if there is one, for the request that asks whether it is ready to succeed.
func (t *timer) awaitReady(ctx context.Context, s *server) error {
	began, patience := time.Now(), t.setup.StartTimeout
	probe := client{server: s}
	defer probe.close()
	for {
		wrong, open := probe.askIfReady(ctx, max(patience-time.Since(began), time.Second))
		var last excerpt
		switch {
		case wrong == nil:
			s.daemon.Store(s.resident != nil && s.hasExited())
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case s.resident == nil && (!open || time.Since(began) > patience):
		case s.resident != nil && s.hasExited() && (s.startErr != nil || s.status != 0 || len(descendants()) == 0):
			t.drop(s.resident)
			if s.startErr != nil {
				return s.startErr
			}
			wrong, last = new(t.diagnose("", Run{Command: t.setup.Command}, s.status)), s.lastWords()
			wrong.reason = "the server ended before it was ready: " + wrong.reason
		case s.resident != nil && t.overMemory():
			wrong, last = new(t.diagnose(OutOfMemory, Run{}, 0)), s.lastWords()
		case time.Since(began) > patience && !open:
			wrong, last = &problem{reason: s.explainClosedPort(patience)}, s.lastWords()
		case time.Since(began) > patience:
			last = s.lastWords()
		default:
			time.Sleep(max(time.Millisecond/2, time.Since(began)/100)) // which is all that it adds to the cold start
			continue
		}
		cause := t.fail(Reply{}, Run{}, *wrong, last).Cause
		if open && s.service.Ready != nil {
			return fmt.Errorf("it was not ready in %v (`start_timeout`): `ready` got %s", patience, cause)
		}
		return errors.New(cause)
	}
}

func (c *client) askIfReady(ctx context.Context, timeout time.Duration) (wrong *problem, open bool) {
	if c.socket == nil {
		if err := c.connect(ctx, time.Now().Add(timeout)); err != nil {
			return c.explain(exchange{}, unconnected{err}, timeout.Round(time.Second)), false
		}
	}
	if c.server.service.Ready == nil {
		return nil, true
	}
	x, err := c.do(ctx, c.server.service.Ready, 0, timeout)
	return c.explain(x, err, timeout.Round(time.Second)), true
}

func (s *server) explainClosedPort(patience time.Duration) string {
	reason := fmt.Sprintf("port %d did not open in %v", s.port, patience)
	if others := listeningPorts(); len(others) > 0 {
		return fmt.Sprintf("%s, and the server listens on %s: put that in `url`, or give it %s",
			reason, strings.Join(others, " and "), PortPlaceholder)
	}
	return reason + ": the server must listen on it, and may take as long as `start_timeout`"
}

// useServer returns the server, for one call. It starts one in place of one that has died or is stuck.
func (t *timer) useServer(ctx context.Context, reply *Reply) (s *server, err error) {
	t.serving.Lock()
	defer t.serving.Unlock()
	s = t.server
	if s != nil && s.resident != nil {
		if s.ended.Load() == nil && s.hasExited() && !s.daemon.Load() && s.users.Load() == 0 {
			if ended := t.examine(ctx, s); ended != nil {
				reply.Notice = "between two calls " + ended.Cause
			}
		}
		if s.ended.Load() != nil || s.stuck.Load() && s.users.Load() == 0 {
			t.drop(s.resident)
			s, t.server = nil, nil
		}
	}
	if s == nil {
		s, err = t.startServer(ctx)
		if err != nil {
			return nil, fmt.Errorf("starting the server again: %w", err)
		}
		t.server, reply.Cold = s, true
	}
	s.users.Add(1)
	return s, nil
}

// examine returns how a server has ended, or nil if it still takes connections.
func (t *timer) examine(ctx context.Context, s *server) *Reply {
	s.examination.Lock()
	defer s.examination.Unlock()
	if ended := s.ended.Load(); ended != nil {
		return ended
	}
	wrong := problem{reason: "the server closed its port"}
	switch {
	case s.overMemory.Load():
		wrong = t.diagnose(OutOfMemory, Run{}, 0)
	case s.lives(ctx):
		return nil
	case s.endsWithin(time.Second) && !s.daemon.Load():
		awaitCancellation(ctx, s.status)
		wrong = t.diagnose("", Run{Command: t.setup.Command}, s.status)
		if wrong.failure != OutOfMemory {
			wrong.reason = "the server died: " + wrong.reason
		}
	}
	t.drop(s.resident)
	ended := t.fail(Reply{}, Run{}, wrong, s.lastWords())
	s.ended.Store(&ended)
	return &ended
}

// lives reports whether the server still takes connections, or has a queue of them.
func (s *server) lives(ctx context.Context) bool {
	// A dying process closes its sockets in any order, so the port may be open for a moment more.
	exited := s.endsWithin(10 * time.Millisecond)
	if exited && s.status != 0 {
		return false
	}
	socket, _, err := s.dial(ctx, time.Now().Add(time.Second))
	if err != nil {
		return errors.Is(err, os.ErrDeadlineExceeded)
	}
	s.daemon.Store(exited)
	_ = socket.Close()
	return true
}

// callServer makes one request.
func (t *timer) callServer(ctx context.Context, slot *slot, run Run) (reply Reply, err error) {
	s, err := t.useServer(ctx, &reply)
	if err != nil {
		return Reply{}, err
	}
	defer s.users.Add(-1)
	c, keep := &slot.client, 0
	if c.server != s {
		c.close()
		*c = client{server: s}
	}
	if run.KeepOutput {
		keep = MaxOutputBytes + 1
	}
	watched, stopChecking := s.resident != nil && run.watched, func() {}
	if !run.loaded {
		t.oom.arm()
		stopChecking = t.limitMemory(s, memoryCheckInterval)
	}
	if watched {
		t.beforeCall(s.resident)
	}
	x, err := c.do(ctx, run.HTTP, keep, run.Timeout)
	reply.Wall = x.end.Sub(x.start)
	stopChecking()
	if watched && err == nil {
		t.afterCall(s.resident, reply.Wall, &reply)
	}
	// The peaks of several processes count the pages that they share many times.
	if t.exceedsMemory(reply.PeakBytes) && (len(descendants()) == 1 || t.overMemory()) {
		t.stopForMemory(s)
	}
	wrong := c.explain(x, err, run.Timeout)
	if wrong == nil && s.service.Timing != "" {
		reply.Reported, wrong = c.response.namedTime(s.service.Timing)
	}
	if wrong == nil && run.KeepOutput {
		wrong = reply.keep(c.response.body, c.response.contentType)
		if cap(c.response.body) > outputPipeBytes { // too much of a container's memory to keep for the next call
			c.response.body = nil
		}
	}
	if wrong == nil && !s.overMemory.Load() {
		reply.FirstByte = x.firstByte.Sub(x.start)
		return reply, nil
	}
	return t.failRequest(ctx, c, reply, run, wrong, err != nil), nil
}

// failRequest looks for the cause in the server, if that is the timer's own.
func (t *timer) failRequest(ctx context.Context, c *client, reply Reply, run Run, wrong *problem, broken bool) Reply {
	s, last := c.server, excerpt{}
	switch {
	case s.resident == nil:
	case ctx.Err() != nil:
		return Reply{Failure: Failed} // it is not sent
	case broken && wrong.failure == TimedOut && !s.overMemory.Load():
		s.stuck.Store(true)
		last = s.lastWords()
	case broken || s.overMemory.Load():
		if ended := t.examine(ctx, s); ended != nil {
			reply.Failure, reply.Reason, reply.Cause, reply.fatal = ended.Failure, ended.Reason, ended.Cause, true
			return reply
		}
		last = s.lastWords()
	case c.response.status() >= 500 && !run.terse:
		time.Sleep(5 * time.Millisecond) // its reply may have overtaken its log
		last = s.lastWords()
	}
	return t.fail(reply, run, *wrong, last)
}

// keep puts the body of a response into the reply, unless it is too long.
func (r *Reply) keep(body []byte, contentType string) *problem {
	wrong := checkLength(body)
	if wrong == nil {
		r.Body, r.ContentType = body, contentType
	}
	return wrong
}
