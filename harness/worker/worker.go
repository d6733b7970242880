// Package worker makes a Go function a perfkit worker: a process that stays up
// and answers one timed call a line.
//
//	worker.Serve(func(call *worker.Call) error {
//		return compress(call.Size)
//	})
//
// The whole function is timed, unless it marks the part that counts with
// [Call.Time]. The clock is read beside the work, so reading the request and
// writing the reply are never in the figure. The package imports only the
// standard library.
package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"
)

// Function does the work of one call. An error or a panic fails that call only.
type Function func(*Call) error

// Call is one request, and what the function says about it.
type Call struct {
	Size   int64            `json:"size"`
	Params map[string]int64 `json:"params"` // in place of Size, for a function that has several
	Dir    string           `json:"dir"`    // the folder that the spec's prepare filled for this size
	File   string           `json:"file"`   // one of the spec's inputs
	Input  json.RawMessage  `json:"input"`  // what the client of "perfkit serve" sent; nil while profiling
	Output any              `json:"-"`      // set it to answer that client; it is sent as JSON
	Joules float64          `json:"-"`      // set it to report the energy that the call took

	seconds float64
	timed   bool
}

// Time runs work and counts it. Once it is used, all else that the function does,
// such as making its input or checking its answer, is left out. Several uses add up.
func (c *Call) Time(work func()) {
	start := time.Now()
	work()
	c.AddSeconds(time.Since(start).Seconds())
}

// AddSeconds is [Call.Time] for work that another clock timed, such as a device's.
func (c *Call) AddSeconds(seconds float64) {
	c.seconds += seconds
	c.timed = true
}

type request struct {
	ID int64 `json:"id"`
	Call
}

type reply struct {
	ID      int64   `json:"id"`
	Seconds float64 `json:"seconds,omitempty"`
	Joules  float64 `json:"joules,omitempty"`
	Output  any     `json:"output,omitempty"`
	Error   string  `json:"error,omitempty"`
}

// Serve answers calls from standard input until it ends, and exits with status 1 if it cannot.
// It points [os.Stdout] at standard error, so that what the function prints cannot split a reply.
func Serve(function Function) {
	replies := os.Stdout
	os.Stdout = os.Stderr
	if err := Answer(os.Stdin, replies, function); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
}

// Answer is [Serve] on any pair of streams. It returns nil at the end of the requests.
func Answer(requests io.Reader, replies io.Writer, function Function) error {
	decoder := json.NewDecoder(requests)
	for {
		var next request
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf(`reading a request such as {"id":1,"size":64} (does the spec say "worker: true"?): %w`, err)
		}
		line, err := next.answer(function)
		if err != nil {
			line, _ = json.Marshal(reply{ID: next.ID, Error: describe(err)}) // a number and a string always encode
		}
		if _, err := replies.Write(append(line, '\n')); err != nil {
			return fmt.Errorf("writing a reply: %w", err)
		}
	}
}

func (r *request) answer(function Function) (line []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			debug.PrintStack()
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	start := time.Now()
	err = function(&r.Call)
	whole := time.Since(start)
	if err != nil {
		return nil, err
	}
	if !r.timed {
		r.seconds = whole.Seconds()
	}
	if r.seconds < 0 {
		return nil, fmt.Errorf("the function reported %g seconds", r.seconds)
	}
	const shortest = 1e-9 // a coarse clock can read zero, which is not a time
	return json.Marshal(reply{ID: r.ID, Seconds: max(r.seconds, shortest), Joules: r.Joules, Output: r.Output})
}

// describe is never empty, because an empty "error" would read as success.
func describe(err error) string {
	if text := err.Error(); text != "" {
		return text
	}
	return fmt.Sprintf("%T with no message", err)
}
