package timer

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"time"
)

// worker is a function that stays up and answers a line for each request.
type worker struct {
	resident
	stdin    *os.File
	replies  replyFinder
	requests int64
}

type workerRequest struct {
	ID     int64           `json:"id"`
	Size   int64           `json:"size,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Dir    string          `json:"dir,omitempty"`
	File   string          `json:"file,omitempty"`
}

func (t *timer) startWorker() (*worker, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	enlargePipe(theirs, PayloadPipeBytes)
	w := &worker{stdin: ours}
	w.replies.answers, w.replies.log = make(chan answer, 1), &w.stdout
	return w, w.start(t, t.setup.Command, os.Environ(), theirs, &w.replies)
}

// callWorker makes one call, and first starts the slot's worker if it is not running.
func (t *timer) callWorker(ctx context.Context, slot *slot, run Run) (Reply, error) {
	if slot.worker != nil && slot.worker.hasExited() {
		t.dropWorker(slot)
	}
	t.oom.arm()
	cold := slot.worker == nil
	if cold {
		started, err := t.startWorker()
		if err != nil {
			return Reply{}, err
		}
		slot.worker = started
	}
	w := slot.worker
	w.requests++
	line, err := requestLine(w.requests, run)
	if err != nil {
		return Reply{}, err
	}
	w.replies.awaited.Store(w.requests)
	got, reply := t.askCopy(ctx, &w.resident, w.stdin, line, w.replies.answers, run)
	reply.Cold = cold
	if got == nil && w.hasExited() {
		return reply, w.startErr
	} else if got == nil {
		return reply, nil
	}
	reply.Reported, reply.Joules = got.seconds, got.joules
	if run.KeepOutput {
		reply.Body = got.output
	}
	return reply, nil
}

func requestLine(id int64, run Run) (*Line, error) {
	head, err := json.Marshal(workerRequest{id, run.Size, run.Params, run.Dir, run.File})
	line := NewLine()
	line.Write(bytes.TrimSuffix(head, []byte("}")))
	if len(run.Input) > 0 {
		line.WriteString(`,"input":`)
		line.Write(run.Input)
	}
	line.WriteString("}\n")
	return line, err
}

func (t *timer) dropWorker(slot *slot) {
	t.drop(&slot.worker.resident)
	_ = slot.worker.stdin.Close()
	slot.worker = nil
}

// retire ends the worker's input and gives it a moment to release its devices.
func (w *worker) retire() {
	_ = w.stdin.Close()
	w.endsWithin(time.Second)
}
