package timer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/perfkit/perfkit/internal/rawjson"
)

// answer is a worker's or a runtime's reply to the awaited request.
type answer struct {
	at time.Time
	report
	problem *problem
	output  json.RawMessage
	asker   *os.File // on which a runtime waits for an event
}

// replyFinder is a writer that picks the awaited reply out of a worker's stdout. All else is log.
type replyFinder struct {
	awaited atomic.Int64 // the request's id; 0 once it is answered
	answers chan answer
	log     *Tail
	line    []byte // the unfinished line, if it can be a reply
	replied []byte // the last reply, whose output is in use until the next request
	inLog   bool   // the unfinished line cannot be one
}

func (f *replyFinder) Write(p []byte) (int, error) {
	now := time.Now()
	for piece := range bytes.Lines(p) {
		if len(f.line) == 0 && !f.inLog {
			f.inLog = !bytes.HasPrefix(bytes.TrimLeft(piece, " \t"), []byte("{"))
		}
		ends := piece[len(piece)-1] == '\n'
		switch {
		case f.inLog:
			_, _ = f.log.Write(piece)
		case len(f.line)+len(piece) > MaxOutputBytes:
			reason := fmt.Sprintf("its reply is over the limit of %d MiB", MaxOutputBytes>>20)
			f.deliver(answer{at: now, problem: &problem{failure: Failed, reason: reason}})
			f.line, f.inLog = nil, true
		case ends:
			f.line = append(f.line, piece...)
			f.examine(now)
		default:
			f.line = append(f.line, piece...)
		}
		if ends {
			f.line, f.inLog = f.line[:0], false
		}
	}
	return len(p), nil
}

func (f *replyFinder) examine(at time.Time) {
	var reply struct {
		ID                             json.Number
		Seconds, Joules, Error, Output json.RawMessage
	}
	line := f.line
	rest, output := rawjson.Cut(line, "output")
	err := json.Unmarshal(rest, &reply)
	if err != nil && looksLikeReply(line) {
		const reason = "its reply is not valid JSON"
		f.deliver(answer{at: at, problem: &problem{Failed, reason, string(line), reason + ": %.200s"}})
		return
	}
	if id, _ := reply.ID.Float64(); err != nil || id != float64(f.awaited.Load()) || id == 0 {
		_, _ = f.log.Write(line)
		return
	}
	got := answer{at: at, output: reply.Output}
	if output != nil {
		got.output, f.line, f.replied = output, f.replied, line
	}
	switch message := string(reply.Error); {
	case message != "" && message != "null" && message != `""` && message != "false":
		_ = json.Unmarshal(reply.Error, &message) // an error that is not a string stays as JSON
		got.problem = &problem{reason: "it replied with an error", quote: message, quoting: "it replied: %.1000s"}
	default:
		given := func(value json.RawMessage) *string {
			if value == nil || string(value) == "null" {
				return nil
			}
			return new(string(value))
		}
		got.report, got.problem = parseReport(given(reply.Seconds), given(reply.Joules))
	}
	f.deliver(got)
}

// looksLikeReply spares the user a time-out for a NaN, or for Python's single quotes.
func looksLikeReply(line []byte) bool {
	line = bytes.ReplaceAll(line, []byte("'"), []byte(`"`))
	return bytes.Contains(line, []byte(`"id"`)) && bytes.Contains(line, []byte(`"seconds"`))
}

func (f *replyFinder) deliver(got answer) {
	if f.awaited.Swap(0) != 0 {
		f.answers <- got
	}
}
