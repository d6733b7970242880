// Package timer runs beside a function, on the same kernel, and times it there.
//
// The harness starts one timer for a target (as a process, as a container's entry
// point or under a launcher) and talks to it in JSON lines on stdin and stdout, so
// that no start-up or network time enters a figure. When stdin ends, as it does
// however the harness dies, the timer kills all that it started and removes its files.
//
// The harness embeds this source and compiles it for other platforms, so the
// package imports only the standard library and packages digest, lazy, rawjson and secret.
package timer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Name is the timer's file name. Any program that imports this package becomes a timer when started under it.
const Name = "perfkit-timer"

// Taking over this early spares the timer the other packages' set-up and their memory.
func init() {
	if len(os.Args) > 0 && slices.Contains([]string{Name, entrantName}, filepath.Base(os.Args[0])) {
		Main()
	}
}

// RemoveSelf is the argument that makes the timer delete its own file once it runs.
const RemoveSelf = "remove-self"

type timer struct {
	setup    Setup
	slots    slots
	children children
	oom      oomWatch
	memory   memoryWatch
	crowd    crowd

	serving sync.Mutex // guards the server
	server  *server    // nil for other kinds of function
	dialer  Dialer

	files   sync.Mutex                // guards the next two
	scratch string                    // made on first use
	placed  map[string]map[string]Put // by the input's folder, and path

	handling sync.RWMutex // read-locked for each request beside those of slot 0
	sending  sync.Mutex

	pipes      [2]*os.File // stdin and stdout
	inherited  []string    // the environment at the start
	entered    bool        // it runs inside an entry point
	handedOver *handOver   // to a timer that does
}

// Main serves requests until stdin ends or a signal asks it to stop, and exits.
func Main() { MainWith(nil) }

// MainWith is [Main] for a timer that can also call a service that is running elsewhere.
func MainWith(dialer Dialer) {
	if filepath.Base(os.Args[0]) == entrantName {
		if err := runEntrant(); err != nil {
			fmt.Fprintln(os.Stderr, entrantName+":", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if slices.Contains(os.Args[1:], RemoveSelf) {
		_ = os.Remove(os.Args[0])
	}
	adoptOrphans()
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	// A broken stdout must leave time to clean up. Ignoring the signal would pass that on to the function.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// The main goroutine may be locked to its thread, which makes every hand-over slow.
	status := make(chan int)
	go func() { status <- run(ctx, dialer) }()
	os.Exit(<-status)
}

func run(ctx context.Context, dialer Dialer) (status int) {
	t := timer{
		dialer: dialer, placed: map[string]map[string]Put{}, pipes: [2]*os.File{polled(os.Stdin), polled(os.Stdout)},
		inherited: os.Environ(), entered: slices.Contains(os.Args[1:], tookOver),
	}
	defer t.cleanUp()
	t.serve(ctx)
	if t.handedOver != nil {
		return t.awaitSecondTimer(ctx)
	}
	return 0
}

func (t *timer) serve(ctx context.Context) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	stdin, stdout := bufio.NewReaderSize(Quick(t.pipes[0]), PayloadPipeBytes), Quick(t.pipes[1])
	requests, resume := make(chan Request), make(chan struct{}, 1)
	respond := func(request Request) {
		defer request.line.Release()
		reply, fault := t.handle(ctx, request, stdin)
		if ctx.Err() != nil || t.handedOver != nil {
			hangUp() // a run that was cut short is no result
			return
		}
		if fault != nil {
			reply = Reply{Fault: t.secrets(nil).Mask(fault.Error())}
		}
		if request.Put != nil {
			resume <- struct{}{}
		}
		reply.Slot = request.Slot
		if t.send(stdout, &reply) != nil {
			hangUp()
		}
	}
	// Reading goes on during a run: that is how the end of the harness is noticed.
	go func() {
		defer hangUp()
		for {
			request := Request{line: NewLine()}
			if request.line.Finish(stdin) != nil || Decode(request.line.Bytes(), &request) != nil {
				return
			}
			if request.Slot == 0 {
				requests <- request
			} else {
				go func() {
					t.handling.RLock()
					defer t.handling.RUnlock()
					respond(request)
				}()
			}
			if request.Put != nil {
				<-resume // the file's bytes are read by put
			}
		}
	}()
	var greeting any = describeMachine()
	if t.entered {
		greeting = Reply{Entered: new(describeMachine())}
	}
	if t.send(stdout, greeting) != nil {
		return
	}
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case request := <-requests:
			respond(request)
		}
	}
}

func (t *timer) handle(ctx context.Context, request Request, stdin *bufio.Reader) (Reply, error) {
	switch {
	case request.Enter != nil:
		return t.enter(ctx, *request.Enter)
	case request.Survey:
		return Reply{Busy: survey()}, nil
	case request.Setup != nil:
		return t.configure(ctx, *request.Setup)
	case request.Put != nil:
		return t.put(*request.Put, stdin)
	case request.Load != nil:
		return t.load(ctx, *request.Load)
	}
	return t.callOnce(ctx, request.Slot, *request.Run)
}

// The sizes of pipes. A user's pipes have a limit together, so only a function's output gets the most.
const (
	PayloadPipeBytes = 256 << 10
	outputPipeBytes  = 1 << 20
)

// polled has the runtime poll a descriptor, so that no thread needs to wait on it.
func polled(file *os.File) *os.File {
	if file.SetDeadline(time.Time{}) == nil { // it came non-blocking, and cannot be polled twice
		return file
	}
	fd := file.Fd()
	enlargePipe(file, PayloadPipeBytes)
	_ = syscall.SetNonblock(int(fd), true)
	return os.NewFile(fd, "pipe")
}

func (t *timer) send(stdout io.Writer, message any) error {
	t.sending.Lock()
	defer t.sending.Unlock()
	return Send(stdout, Marker, message)
}

func (t *timer) cleanUp() {
	t.handling.Lock()
	t.retireSlots(0)
	if t.server != nil && t.server.resident != nil {
		t.terminate(t.server.resident)
	}
	killLeftovers()
	if t.scratch != "" {
		_ = os.RemoveAll(t.scratch)
	}
}
