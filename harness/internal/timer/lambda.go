package timer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// lambda is one execution environment: a runtime, and the Runtime API that it fetches its events from.
type lambda struct {
	resident
	listener *os.File
	asking   chan answer // the connection on which it has asked for an event, or why its init failed
	answers  chan answer
	awaited  atomic.Pointer[string] // the invocation's id; nil once it is answered
}

const runtimePath = "/2018-06-01/runtime/"

// invocations numbers the calls of all runtimes.
var invocations atomic.Int64

// lambdaEnvironment adds what runtimes expect to find. The spec or the image may set all but the address.
func (t *timer) lambdaEnvironment(port int) []string {
	const address = "AWS_LAMBDA_RUNTIME_API="
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, address) })
	dir, _ := os.Getwd()
	for name, value := range map[string]string{
		"AWS_LAMBDA_FUNCTION_NAME": "function", "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE": strconv.FormatInt(t.setup.Lambda.MemoryBytes>>20, 10),
		"AWS_LAMBDA_INITIALIZATION_TYPE":  "on-demand", "LAMBDA_TASK_ROOT": dir,
		"AWS_LAMBDA_LOG_GROUP_NAME": "/aws/lambda/function", "AWS_LAMBDA_LOG_STREAM_NAME": "$LATEST",
		"AWS_REGION": cmp.Or(os.Getenv("AWS_DEFAULT_REGION"), "us-east-1"),
	} {
		if _, set := os.LookupEnv(name); !set {
			env = append(env, name+"="+value)
		}
	}
	return append(env, address+"127.0.0.1:"+strconv.Itoa(port))
}

func (t *timer) startLambda() (*lambda, error) {
	listener, port, err := listen()
	if err != nil {
		return nil, fmt.Errorf("opening the Runtime API: %w", err)
	}
	l := &lambda{listener: listener, asking: make(chan answer, 1), answers: make(chan answer, 1)}
	if err := l.start(t, t.setup.Command, t.lambdaEnvironment(port), nil, nil); err != nil {
		_ = listener.Close()
		return nil, err
	}
	go func() {
		for socket := accept(listener); socket != nil; socket = accept(listener) {
			go l.serve(socket)
		}
	}()
	return l, nil
}

// serve answers the requests of one connection, except that for an event, which the next call answers.
func (l *lambda) serve(socket *os.File) {
	defer socket.Close()
	stream := Quick(socket)
	reader := bufio.NewReaderSize(stream, readBufferBytes)
	var request message
	for request.readHead(reader) == nil {
		if request.expectsContinue {
			_, _ = io.WriteString(stream, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		request.length = max(request.length, 0)
		if request.readBody(reader, MaxOutputBytes+1) != nil {
			return
		}
		got := answer{at: time.Now()}
		_, path, _ := strings.Cut(string(request.start), runtimePath)
		path, _, _ = strings.Cut(path, " ")
		status, awaited := "202 Accepted", l.awaited.Load()
		switch {
		case path == "invocation/next":
			got.asker = socket
			l.ask(got)
			continue
		case path == "init/error":
			got.problem = request.lambdaProblem("its init failed")
			l.ask(got)
		case awaited != nil && path == "invocation/"+*awaited+"/response" && request.lambdaError == "":
			got.output, request.body = request.body, nil
		case awaited != nil && strings.HasPrefix(path, "invocation/"+*awaited+"/"): // also an error amid a stream
			got.problem = request.lambdaProblem("the handler failed")
		default:
			status = "404 Not Found"
		}
		const body = `{"status":"OK"}`
		_, _ = fmt.Fprintf(stream, "HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			status, len(body), body)
		if status[0] == '2' && path != "init/error" && l.awaited.CompareAndSwap(awaited, nil) {
			l.answers <- got
		}
	}
}

// ask replaces an earlier request for an event, on which the runtime has given up.
func (l *lambda) ask(got answer) {
	for {
		select {
		case l.asking <- got:
			return
		default:
		}
		select {
		case <-l.asking:
		default:
		}
	}
}

func (m *message) lambdaProblem(reason string) *problem {
	quote := string(m.body)
	if m.chunked && m.lambdaError != "" || quote == "" {
		quote = m.lambdaError
	}
	return &problem{reason: reason, quote: quote, quoting: reason + ": %.1000s"}
}

// readyLambda returns the connection on which the slot's runtime waits for an event. It starts a runtime if
// there is none, or if the last has ended, as one does after a panic.
func (t *timer) readyLambda(ctx context.Context, slot *slot, run Run) (asker *os.File, reply Reply, err error) {
	for {
		if slot.lambda == nil {
			slot.lambda, err = t.startLambda()
			if err != nil {
				return nil, Reply{}, err
			}
			reply.Cold = true
		}
		l, began := slot.lambda, time.Now()
		run.Timeout = t.setup.StartTimeout
		got, limit := t.await(ctx, l.child, l.asking, run)
		if got != nil && got.problem == nil && !l.hasExited() {
			return got.asker, reply, nil
		}
		t.dropLambda(slot)
		if l.startErr != nil {
			return nil, Reply{}, l.startErr
		}
		if !reply.Cold && ctx.Err() == nil {
			continue
		}
		if got == nil && len(l.asking) > 0 {
			got = new(<-l.asking)
		}
		wrong := t.diagnose(limit, Run{Command: t.setup.Command}, l.status)
		switch {
		case got != nil && got.problem != nil:
			wrong = *got.problem
		case limit == TimedOut:
			wrong.reason = fmt.Sprintf("it asked for no event in %v: it must speak the Lambda Runtime API, "+
				"and its init may take as long as `start_timeout`", run.Timeout)
		case wrong.failure != OutOfMemory:
			wrong.reason = "it ended before it asked the Lambda Runtime API for an event: " + wrong.reason
		}
		reply.Wall = time.Since(began)
		return nil, t.fail(reply, run, wrong, l.lastWords()), nil
	}
}

// initLambda starts the first runtime, and leaves it waiting for its event.
func (t *timer) initLambda(ctx context.Context) error {
	slot := t.slot(0)
	asker, failed, err := t.readyLambda(ctx, slot, Run{})
	if asker == nil {
		return cmp.Or(err, errors.New(failed.Cause))
	}
	slot.lambda.ask(answer{asker: asker})
	return nil
}

// callLambda makes one invocation. Its time runs from handing over the event until the whole response is back.
func (t *timer) callLambda(ctx context.Context, slot *slot, run Run) (Reply, error) {
	asker, started, err := t.readyLambda(ctx, slot, run)
	if asker == nil {
		return started, err
	}
	t.oom.arm()
	l, id := slot.lambda, fmt.Sprintf("00000000-0000-4000-8000-%012x", invocations.Add(1))
	deadline := time.Now().Add(run.Timeout)
	event := NewLine()
	fmt.Fprintf(event, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"+
		"Lambda-Runtime-Aws-Request-Id: %s\r\nLambda-Runtime-Deadline-Ms: %d\r\n"+
		"Lambda-Runtime-Invoked-Function-Arn: arn:aws:lambda:us-east-1:000000000000:function:function\r\n\r\n%s",
		len(run.Input), id, deadline.UnixMilli(), run.Input)
	l.awaited.Store(&id)
	got, reply := t.askCopy(ctx, &l.resident, asker, event, l.answers, run)
	reply.Cold = started.Cold
	if got != nil && run.KeepOutput {
		if wrong := reply.keep(got.output, ""); wrong != nil {
			return t.fail(reply, run, *wrong, excerpt{}), nil
		}
	}
	return reply, nil
}

func (t *timer) dropLambda(slot *slot) {
	t.drop(&slot.lambda.resident)
	_ = slot.lambda.listener.Close()
	slot.lambda = nil
}
