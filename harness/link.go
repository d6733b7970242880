package harness

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/secret"
)

const (
	startPatience = 5 * time.Minute  // for a launcher to connect, or a pod to be scheduled
	replyPatience = time.Minute      // beyond a run's own time-out, before the timer counts as lost
	stopPatience  = 10 * time.Second // for a timer to clean up, before it is killed
)

var errTimerOutOfMemory = errors.New("its container was killed for lack of memory")

// place starts a timer where a target runs. There is one for each kind of target.
type place func(context.Context) (*link, error)

// link is the stdin and stdout of a timer, however it was started.
type link struct {
	hello  timer.Hello
	stdin  io.Writer
	stdout *bufio.Reader
	// notices is the end of all else that was printed, which explains a failure.
	notices *timer.Tail
	secrets secret.Set // to mask in them
	// stop ends the timer and makes reads and writes return. It may be called many times, at once.
	stop      func() ending
	launching atomic.Bool // a launcher has not answered yet
	queued    time.Duration

	writing sync.Mutex
	reading chan struct{} // holds a token while one of those that wait reads for all
	early   sync.Map      // a slot to its chan timer.Reply, for a reply that another has read

	copies sync.Map    // a copyKey to the path there
	memory leftMemory  // of slot 0, the only one whose memory is read
	called atomic.Bool // it has run the function
}

// ending is how a timer's process or container ended.
type ending struct {
	cause   error
	cleanUp error // what could not be removed
}

// readMarked returns the rest of the next line that holds the timer's marker.
func (l *link) readMarked() (*timer.Line, error) {
	for {
		line, err := l.stdout.ReadSlice('\n')
		full := errors.Is(err, bufio.ErrBufferFull)
		if _, marked, found := bytes.Cut(line, []byte(timer.Marker)); found {
			whole := timer.NewLine()
			whole.Write(marked)
			if full {
				err = whole.Finish(l.stdout)
			}
			return whole, err
		} else if err != nil && !full {
			return nil, err
		}
		_, _ = l.notices.Write(line)
	}
}

// errSilent is what [link.exchange] returns when its patience ran out.
var errSilent = errors.New("no answer")

// exchange runs talk, which blocks on the link, and stops the link if ctx
// ends or patience (0 for no limit) runs out first. Any failure leaves it stopped.
func (l *link) exchange(ctx context.Context, patience time.Duration, talk func() error) error {
	defer context.AfterFunc(ctx, func() { l.stop() })()
	var silent atomic.Bool
	if patience > 0 {
		defer time.AfterFunc(patience, func() { silent.Store(true); l.stop() }).Stop()
	}
	err := talk()
	if err == nil {
		return nil
	}
	if cause := l.stop().cause; cause != nil {
		err = cause
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errTimerOutOfMemory):
		return err
	case silent.Load():
		err = fmt.Errorf("%w in %v", errSilent, patience)
	}
	if notices := l.notices.Take(l.secrets); notices != "" {
		return fmt.Errorf("%w; its last output:\n%s", err, notices)
	}
	return err
}

// connect starts a timer and waits for its hello.
func connect(ctx context.Context, start place) (*link, error) {
	l, err := start(ctx)
	if err != nil {
		return nil, err
	}
	l.reading = make(chan struct{}, 1)
	if err := l.exchange(ctx, startPatience, func() error { return l.receive(&l.hello) }); err != nil {
		return nil, err
	}
	if l.hello.Protocol != timer.Protocol {
		err := errors.New("the perfkit-timer beside perfkit is from another release: unpack the whole archive again")
		return nil, errors.Join(err, l.stop().cleanUp)
	}
	return l, nil
}

func (l *link) receive(message any) error {
	line, err := l.readMarked()
	if err != nil {
		return errors.New("the connection to it was lost")
	}
	if reply, ok := message.(*timer.Reply); ok {
		reply.Line = line
	}
	return timer.Decode(line.Bytes(), message)
}

func (l *link) send(request timer.Request) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	err := timer.Send(l.stdin, "", &request)
	if put := request.Put; err == nil && put != nil && put.Content != nil {
		_, err = io.CopyN(l.stdin, put.Content, put.Bytes)
	}
	return err
}

// receiveFor waits for a slot's reply. The callers take turns to read, since a goroutine that did nothing else
// would have to wake the caller after every call.
func (l *link) receiveFor(slot int, reply *timer.Reply) error {
	own := l.earlyFor(slot)
	select {
	case *reply = <-own:
		return nil
	case l.reading <- struct{}{}:
	}
	defer func() { <-l.reading }()
	for len(own) == 0 {
		*reply = timer.Reply{}
		if err := l.receive(reply); err != nil || reply.Slot == slot {
			return err
		}
		l.earlyFor(reply.Slot) <- *reply
	}
	*reply = <-own
	return nil
}

func (l *link) earlyFor(slot int) chan timer.Reply {
	early, known := l.early.Load(slot)
	if !known {
		early, _ = l.early.LoadOrStore(slot, make(chan timer.Reply, 1))
	}
	return early.(chan timer.Reply)
}

// ask sends a request that takes at most limit (0 for no limit) and returns the reply. Slots may ask at once.
func (l *link) ask(ctx context.Context, request timer.Request, limit time.Duration) (reply timer.Reply, err error) {
	if limit > 0 {
		limit += replyPatience
	}
	err = l.exchange(ctx, limit, func() error {
		if err := l.send(request); err != nil {
			return err
		}
		return l.receiveFor(request.Slot, &reply)
	})
	switch {
	case err != nil || reply.Fault == "":
		return reply, err
	case request.Put != nil:
		return reply, errors.New(reply.Fault)
	}
	return reply, input.Errorf("%s", reply.Fault)
}

// runUntimed runs a step that has to succeed.
func (l *link) runUntimed(ctx context.Context, slot int, run timer.Run) (timer.Reply, error) {
	run.Untimed = true
	reply, err := l.ask(ctx, timer.Request{Slot: slot, Run: &run}, run.Timeout)
	if err == nil && reply.Failure != "" {
		err = errors.New(reply.Cause)
	}
	return reply, err
}
