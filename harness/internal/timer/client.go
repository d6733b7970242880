package timer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfkit/perfkit/internal/secret"
)

const (
	// A request up to this long fits a socket's buffer. A longer one is written while the reply is read, because a
	// server may answer before it has read all.
	shortRequestBytes = 32 << 10
	quotedBodyBytes   = 1000 + secret.Context
)

// client makes one request after another on a connection that it keeps alive.
type client struct {
	server  *server
	socket  Socket // nil when not connected
	raw     syscall.RawConn
	stream  io.ReadWriter
	reader  *bufio.Reader
	unwatch func() bool

	request  []byte
	response message

	idleSince time.Time
	served    int  // replies on this connection
	reused    bool // some connection has carried a second one
	// hangsUp is set while the server ends its connections, so that connecting is part of what a call costs.
	// silently is set once it has turned out to do so every time, without saying.
	hangsUp, silently bool
}

// exchange is the times of one request.
type exchange struct{ start, firstByte, end time.Time }

func (c *client) connect(ctx context.Context, deadline time.Time) error {
	socket, stream, err := c.server.dial(ctx, deadline)
	if err != nil {
		return err
	}
	if c.reader == nil {
		c.reader = bufio.NewReaderSize(nil, readBufferBytes)
	}
	c.reader.Reset(stream)
	c.raw, _ = socket.SyscallConn() // it is open
	c.socket, c.stream, c.served = socket, stream, 0
	c.unwatch = context.AfterFunc(ctx, func() { _ = socket.Close() })
	return nil
}

func (c *client) close() {
	if c.socket != nil {
		c.unwatch()
		_ = c.socket.Close()
		c.socket = nil
	}
}

// compose puts the request into the client's buffer, and returns what of its body does not fit.
func (c *client) compose(request *HTTPRequest) (rest io.ReadCloser, err error) {
	body, length := io.NopCloser(bytes.NewReader(request.Body)), int64(len(request.Body))
	if request.BodyFile != "" {
		file, err := os.Open(request.BodyFile)
		if err != nil {
			return nil, err
		}
		info, err := file.Stat()
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		body, length = file, info.Size()
	}
	c.request = c.request[:0]
	for i, part := range request.Head {
		if i > 0 {
			c.request = strconv.AppendInt(c.request, int64(c.server.port), 10)
		}
		c.request = append(c.request, part...)
	}
	if length > 0 || !slices.Contains([]string{"GET", "HEAD"}, request.Method) {
		c.request = append(strconv.AppendInt(append(c.request, "Content-Length: "...), length, 10), "\r\n"...)
	}
	c.request = append(c.request, "\r\n"...)
	if length > shortRequestBytes {
		return body, nil
	}
	defer body.Close()
	head := len(c.request)
	c.request = append(c.request, make([]byte, length)...)
	_, err = io.ReadFull(body, c.request[head:])
	return nil, err
}

// do makes a request and reads the whole reply, of whose body it keeps the first bytes.
func (c *client) do(ctx context.Context, request *HTTPRequest, keep int, timeout time.Duration) (exchange, error) {
	x, err := c.attempt(ctx, request, keep, timeout)
	c.idleSince = x.end
	switch {
	case err == nil:
		c.served++
		c.reused = c.reused || c.served > 1
		c.hangsUp = c.silently || !c.response.persists()
		if c.hangsUp || c.reader.Buffered() > 0 {
			c.close()
		}
		return x, nil
	// No other failure is tried again: that would hide the calls that a server drops.
	case c.served == 1 && !c.reused && x.firstByte.IsZero() && isHangUp(err):
		c.close()
		c.served, c.hangsUp, c.silently = 0, true, true
		x, err = c.do(ctx, request, keep, timeout)
		c.silently = err == nil
		return x, err
	}
	c.close()
	c.served = 0
	return x, err
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) ||
		errors.Is(err, syscall.EPIPE)
}

func (c *client) attempt(
	ctx context.Context, request *HTTPRequest, keep int, timeout time.Duration,
) (x exchange, err error) {
	rest, err := c.compose(request)
	x.start = time.Now()
	defer func() {
		if x.end.IsZero() {
			x.end = time.Now()
		}
	}()
	if err != nil {
		return x, err
	}
	if rest != nil {
		defer rest.Close()
	}
	if c.socket != nil && x.start.Sub(c.idleSince) > time.Millisecond && !isQuiet(c.raw) {
		c.close()
	}
	deadline, connects := x.start.Add(timeout), c.socket == nil
	if connects {
		if err := c.connect(ctx, deadline); err != nil {
			return x, unconnected{err}
		}
	}
	_ = c.socket.SetDeadline(deadline)
	if !connects || !c.hangsUp {
		x.start = time.Now()
	}
	if rest == nil && len(c.request) <= 2*shortRequestBytes {
		c.writeAndWait()
	} else {
		defer c.writeAside(rest)()
	}
	if _, err := c.reader.Peek(1); err != nil {
		return x, err
	}
	x.firstByte = time.Now()
	err = c.readResponse(request.Method, keep)
	x.end = time.Now()
	return x, err
}

// writeAndWait sends a short request, and returns once there may be something to read, which also finds any error.
// It waits even if the reply is there at once: a client that never did would starve the others on its thread.
func (c *client) writeAndWait() {
	written := false
	_ = c.raw.Read(func(uintptr) (done bool) {
		if written {
			return true
		}
		_, err := c.stream.Write(c.request)
		written = true
		return err != nil
	})
}

// writeAside starts to write a long request. The function that it returns ends that.
func (c *client) writeAside(rest io.Reader) (finish func()) {
	written := make(chan error, 1)
	go func() {
		_, err := c.stream.Write(c.request)
		if err == nil && rest != nil {
			buffer := buffers.Get().(*[64 << 10]byte)
			defer buffers.Put(buffer)
			_, err = io.CopyBuffer(struct{ io.Writer }{c.stream}, struct{ io.Reader }{rest}, buffer[:])
		}
		written <- err
	}()
	return func() {
		_ = c.socket.SetDeadline(time.Now().Add(10 * time.Millisecond))
		if <-written != nil {
			c.response.closes = true
		}
	}
}

func (c *client) readResponse(method string, keep int) error {
	const switchingProtocols, noContent, notModified = 101, 204, 304
	m := &c.response
	for {
		if err := m.readHead(c.reader); err != nil {
			return err
		}
		switch status := m.status(); {
		case status < 100:
			return errNotHTTP
		case status == switchingProtocols:
			m.closes = true
			return nil
		case status < 200: // an interim reply
		case status == noContent || status == notModified || method == "HEAD":
			return nil
		case status >= 300:
			return m.readBody(c.reader, quotedBodyBytes)
		default:
			return m.readBody(c.reader, keep)
		}
	}
}

// unconnected is an error that came before the request was sent.
type unconnected struct{ error }

func (u unconnected) Unwrap() error { return u.error }

// explain says what went wrong with an exchange, or with its status. It is nil if nothing did.
func (c *client) explain(x exchange, err error, timeout time.Duration) *problem {
	m := &c.response
	because := func(failure Failure, format string, args ...any) *problem {
		return &problem{failure: failure, reason: fmt.Sprintf(format, args...)}
	}
	if err == nil {
		return m.statusProblem()
	}
	late := errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
	_, notSent := errors.AsType[unconnected](err)
	form, isMalformed := errors.AsType[malformed](err)
	switch {
	case notSent && late:
		return because(TimedOut, "no connection in %v", timeout)
	case notSent:
		return &problem{Failed, "no connection", err.Error(), "no connection: %.300s"}
	case late && x.firstByte.IsZero():
		return because(TimedOut, "no reply in %v", timeout)
	case late:
		return because(TimedOut, "the reply had not ended after %v and %d bytes of its body", timeout, m.received)
	case isMalformed:
		reason := "the reply " + string(form)
		return &problem{Failed, reason, string(m.start), reason + ": it begins %.60q"}
	case isHangUp(err) && x.firstByte.IsZero():
		return because("", "the connection was closed with no reply")
	case isHangUp(err):
		return because("", "the connection was closed after %d bytes of the reply's body", m.received)
	}
	return &problem{Failed, "the request failed", err.Error(), "the request failed: %.300s"}
}

func (m *message) statusProblem() *problem {
	status := m.status()
	if status/100 == 2 {
		return nil
	}
	reason := "status " + strconv.Itoa(status)
	if status/100 == 3 && m.redirect != "" {
		const advice = ", and redirects are not followed"
		return &problem{Failed, reason + advice, m.redirect, reason + " points to %.200s" + advice}
	}
	_, words, _ := strings.Cut(string(m.start), strconv.Itoa(status))
	if body := strings.Join(strings.Fields(string(m.body)), " "); body != "" {
		words += ": " + body
	}
	return &problem{reason: reason, quote: strings.TrimSpace(words), quoting: reason + " %.300s"}
}

// namedTime returns the seconds of a metric in the reply's Server-Timing.
func (m *message) namedTime(name string) (float64, *problem) {
	text, found := serverTiming(m.timing, name)
	if !found {
		reason := "the reply has no Server-Timing with a duration for " + name
		quoting := strings.ReplaceAll(reason, "%", "%%") + ": it has %.200s"
		return 0, &problem{Failed, reason, strings.TrimPrefix(m.timing, ","), quoting}
	}
	milliseconds, wrong := parseAmount(new(text), "seconds", "a time")
	return milliseconds / 1000, wrong
}
