package timer

import (
	"context"
	"encoding/json"
	"os"
	"time"
)

// worker is a function that stays up and answers a line for each request.
type worker struct {
	*child
	stdin   *os.File
	replies replyFinder
	stderr  Tail
	meter   meter
	waits   workerWaits
	calls   int64
}

type workerRequest struct {
	ID    int64           `json:"id"`
	Size  int64           `json:"size"`
	Dir   string          `json:"dir,omitempty"`
	File  string          `json:"file,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

func (t *timer) startWorker() (*worker, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	w := &worker{stdin: ours}
	w.replies.answers = make(chan answer, 1)
	w.child, err = t.spawn(t.setup.Command, os.Environ(), theirs, &w.replies, &w.stderr)
	return w, err
}

// callWorker makes one call, and first starts the worker if it is not running.
func (t *timer) callWorker(ctx context.Context, run Run) (reply Reply, err error) {
	if t.worker != nil && t.worker.hasExited() {
		t.dropWorker()
	}
	t.oom.arm()
	if t.worker == nil {
		started, err := t.startWorker()
		if err != nil {
			return Reply{}, err
		}
		t.worker, reply.Cold = started, true
	}
	w := t.worker
	w.calls++
	line, err := json.Marshal(workerRequest{w.calls, run.Size, run.Dir, run.File, run.Input})
	if err != nil {
		return Reply{}, err
	}
	w.replies.awaited.Store(w.calls)
	t.crowd.begin(t.setup.Cores)
	w.waits.beforeCall()
	start := time.Now()
	// A worker that does not read would block a large write, and the time-out with it.
	go func() { _, _ = Quick(w.stdin).Write(append(line, '\n')) }()
	got, failure := t.await(ctx, w.child, w.replies.answers, run)
	if got != nil {
		reply.CPU, reply.PeakBytes = w.meter.read()
		reply.Waited, reply.Stolen = t.crowd.ofCall(w, got.at.Sub(start), reply.CPU)
		if t.exceedsMemory(reply.PeakBytes) {
			got, failure = nil, OutOfMemory
		}
	}
	if got == nil {
		reply.Wall = time.Since(start)
		t.dropWorker()
		if w.startErr != nil {
			return Reply{}, w.startErr
		}
		if failure != "" || len(w.replies.answers) == 0 {
			return t.fail(reply, run, t.diagnose(failure, run, w.status), lastWords(&w.stderr, &w.replies.log)), nil
		}
		got = new(<-w.replies.answers) // it replied and then exited
	}
	reply.Wall = got.at.Sub(start)
	if got.problem != nil {
		return t.fail(reply, run, *got.problem, lastWords(&w.stderr, &w.replies.log)), nil
	}
	reply.Reported = got.seconds
	if run.KeepOutput {
		reply.Output = got.output
	}
	return reply, nil
}

func (t *timer) dropWorker() {
	t.worker.kill()
	killLeftovers()
	t.worker.finishReading()
	t.worker.meter.close()
	t.worker.waits.close()
	_ = t.worker.stdin.Close()
	t.worker = nil
}

// retire ends the worker's input and gives it a moment to release its devices.
func (w *worker) retire() {
	const patience = time.Second
	_ = w.stdin.Close()
	select {
	case <-w.exited:
	case <-time.After(patience):
	}
	w.kill()
}
