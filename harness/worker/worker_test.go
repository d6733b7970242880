package worker_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/perfkit/perfkit/harness/worker"
)

type reply struct {
	ID      int64
	Seconds float64
	Output  []string
	Error   string
}

func replies(t *testing.T, requests string, function worker.Function) []reply {
	t.Helper()
	var out bytes.Buffer
	if err := worker.Answer(strings.NewReader(requests), &out, function); err != nil {
		t.Fatal(err)
	}
	var all []reply
	for line := range bytes.Lines(out.Bytes()) {
		var next reply
		if err := json.Unmarshal(line, &next); err != nil {
			t.Fatalf("reply %q: %v", line, err)
		}
		all = append(all, next)
	}
	return all
}

func TestOnlyTheMarkedWorkIsTimed(t *testing.T) {
	t.Parallel()
	const nap = 10 * time.Millisecond
	start := time.Now()
	got := replies(t, `{"id":7,"size":1}`, func(call *worker.Call) error {
		time.Sleep(nap)
		call.Time(func() { time.Sleep(nap) })
		call.Time(func() { time.Sleep(nap) })
		time.Sleep(nap)
		return nil
	})[0]
	if most := time.Since(start) - 2*nap; got.ID != 7 || got.Seconds < 2*nap.Seconds() || got.Seconds > most.Seconds() {
		t.Errorf("got %+v, want id 7 and between %v and %v", got, 2*nap, most)
	}
}

func TestAnUnmarkedFunctionIsTimedWhole(t *testing.T) {
	t.Parallel()
	got := replies(t, `{"id":1,"size":1}`, func(*worker.Call) error { time.Sleep(5 * time.Millisecond); return nil })[0]
	if got.Seconds < 0.005 {
		t.Errorf("got %+v, want at least 5 ms", got)
	}
}

func TestNothingCarriesOverToTheNextCall(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 1<<20)
	requests := `{"id":1,"size":1,"dir":"d","file":"f","input":"` + long + `","later":true}` + "\r\n\n" +
		`{"id":2,"size":1}`
	got := replies(t, requests, func(call *worker.Call) error {
		call.Output = []string{call.Dir, call.File, string(call.Input)}
		return nil
	})
	if strings.Join(got[0].Output, " ") != `d f "`+long+`"` || strings.Join(got[1].Output, "") != "" {
		t.Errorf("got %.80q, then %.80q", got[0].Output, got[1].Output)
	}
}

func TestAFailureEndsOnlyItsCall(t *testing.T) {
	t.Parallel()
	for want, failing := range map[string]worker.Function{
		"two\nlines":        func(*worker.Call) error { return errors.New("two\nlines") },
		"no message":        func(*worker.Call) error { return errors.New("") },
		"panic: broken":     func(*worker.Call) error { panic("broken") },
		"unsupported type":  func(call *worker.Call) error { call.Output = func() {}; return nil },
		"unsupported value": func(call *worker.Call) error { call.AddSeconds(math.NaN()); return nil },
		"-1 seconds":        func(call *worker.Call) error { call.AddSeconds(-1); return nil },
	} {
		got := replies(t, `{"id":1,"size":1}`+"\n"+`{"id":2,"size":2}`, func(call *worker.Call) error {
			if call.Size == 1 {
				return failing(call)
			}
			return nil
		})
		if !strings.Contains(got[0].Error, want) || got[0].Seconds != 0 || got[1].Error != "" || got[1].Seconds <= 0 {
			t.Errorf("want an error with %q and then a time, got %+v", want, got)
		}
	}
}

func TestNonsenseEndsTheWorker(t *testing.T) {
	t.Parallel()
	for _, requests := range []string{"hello\n", `{"id":1,"size":`, `{"id":1,"size":"big"}`} {
		if err := worker.Answer(strings.NewReader(requests), io.Discard, nil); err == nil {
			t.Errorf("%q was accepted", requests)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	requests := strings.NewReader(strings.Repeat(`{"id":123456,"size":4096}`+"\n", b.N))
	b.ResetTimer()
	if err := worker.Answer(requests, io.Discard, func(*worker.Call) error { return nil }); err != nil {
		b.Fatal(err)
	}
}

func ExampleAnswer() {
	requests := strings.NewReader(`{"id":7,"size":4096}`)
	_ = worker.Answer(requests, os.Stdout, func(call *worker.Call) error {
		call.AddSeconds(float64(call.Size) / 200e6) // one cycle an item at 200 MHz
		call.Output = "done"
		return nil
	})
	// Output: {"id":7,"seconds":0.00002048,"output":"done"}
}
