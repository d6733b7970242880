package harness

import (
	"bufio"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/needs"
	"github.com/perfkit/perfkit/internal/testkit"
)

// The test's own program is the server, when it is started with this variable.
const serveVariable = "PERFKIT_TEST_SERVES"

func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) == "" {
		os.Exit(m.Run())
	}
	began := time.Now()
	var held [][]byte
	http.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) {
		if time.Since(began) < 200*time.Millisecond {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	http.HandleFunc("/{size}", func(w http.ResponseWriter, r *http.Request) {
		switch r.PathValue("size") {
		case "2":
			fmt.Fprintln(os.Stderr, "last words")
			os.Exit(3)
		case "3":
			time.Sleep(time.Hour)
		case "4":
			for range 400 {
				held = append(held, []byte(strings.Repeat("x", 1<<20)))
			}
			time.Sleep(time.Hour)
		case "5":
			panic("this call alone")
		case "6":
			time.AfterFunc(50*time.Millisecond, func() { os.Exit(4) })
		}
		fmt.Fprint(w, os.Getpid())
	})
	panic(http.ListenAndServe(os.Getenv(serveVariable), nil))
}

func ownServer(h HTTP) Target {
	return Target{
		Name: "here", Command: []string{testkit.Must(os.Executable())}, HTTP: &h,
		Env: map[string]string{serveVariable: "127.0.0.1:{port}"},
	}
}

func running(t *testing.T, h HTTP, handler http.HandlerFunc) Target {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	h.URL = server.URL + h.URL
	return Target{HTTP: &h}
}

// replying is a service that answers each request with the same bytes, and then hangs up if asked to.
func replying(t *testing.T, reply string, hangUp bool) Target {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				for reader, more := bufio.NewReader(conn), true; more; more = !hangUp {
					if _, err := http.ReadRequest(reader); err != nil {
						return
					}
					_, _ = io.WriteString(conn, reply)
				}
			}()
		}
	}()
	return Target{HTTP: &HTTP{URL: "http://" + listener.Addr().String()}}
}

func startError(t *testing.T, target Target) error {
	function, err := Open(t.Context(), target)
	if err != nil {
		return err
	}
	instance, err := function.Start(t.Context())
	if err == nil {
		_ = instance.Close()
	}
	return err
}

func wantFailure(t *testing.T, got Result, status datasets.Status, cause string) {
	t.Helper()
	if got.Sample.Status != status || !strings.Contains(got.Sample.Detail.Cause, cause) {
		t.Errorf("got %v: %s\nwant %v: %s", got.Sample.Status, got.Sample.Detail.Cause, status, cause)
	}
}

func TestEveryWayToFrameAReply(t *testing.T) {
	t.Parallel()
	const ok = "HTTP/1.1 200 OK\r\n"
	for name, c := range map[string]struct {
		reply  string
		hangUp bool
	}{
		"a length":          {ok + "content-length: 5\r\n\r\nhello", false},
		"chunks, a trailer": {ok + "Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nA: b\r\n\r\n", false},
		"until it closes":   {"HTTP/1.0 200 OK\r\n\r\nhello", true},
		"HTTP/1.0":          {"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nhello", true},
		"closing unsaid":    {ok + "Content-Length: 5\r\n\r\nhello", true},
		"after a hint":      {"HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n" + ok + "Content-Length: 5\r\n\r\nhello", false},
		"bare line feeds":   {"HTTP/1.1 201\nContent-Length: 5\n\nhello", false},
	} {
		instance := start(t, replying(t, c.reply, c.hangUp))
		for range 3 {
			if got := mustCall(t, instance, Call{Size: 1, KeepOutput: true}); string(got.Output) != `"hello"` {
				t.Errorf("%s: %s %s", name, got.Output, got.Sample.Detail.Cause)
			}
		}
		if got := mustLoad(t, instance, Load{Call: Call{Size: 1}, Concurrency: 2, Calls: 50}); got.Failed > 0 {
			t.Errorf("%s, under load: %s", name, got.Cause)
		}
	}
}

func TestRepliesThatFail(t *testing.T) {
	t.Parallel()
	const ok = "HTTP/1.1 200 OK\r\n"
	for reply, cause := range map[string]string{
		"HTTP/1.1 404 Not Found\r\nContent-Length: 9\r\n\r\nno\n  such": "status 404 Not Found: no such",
		"HTTP/1.1 302 Found\r\nLocation: /there\r\n\r\n":                "status 302 points to /there, and redirects are not",
		"-ERR unknown command\r\n":                                      `is not HTTP/1.1: it begins "-ERR unknown command"`,
		"":                                                              "closed with no reply",
		ok + "Content-Length: 9\r\n\r\nhello":                           "closed after 5 bytes",
		ok + "Content-Length: -1\r\n\r\n":                               "Content-Length that is not a number",
		ok + "Transfer-Encoding: chunked\r\n\r\nhello\r\n":              "chunk with no length",
		ok + "A: " + strings.Repeat("b", 1<<16) + "\r\n\r\n":            "line of over 32 KiB",
		ok + strings.Repeat("A: bcdefghijklmnop\r\n", 1<<16):            "header of over 1 MiB",
	} {
		wantFailure(t, mustCall(t, start(t, replying(t, reply, true)), Call{Size: 1}), datasets.Error, cause)
	}
}

func TestTheWholeBodyIsTimedOnOneConnection(t *testing.T) {
	t.Parallel()
	var clients sync.Map
	instance := start(t, running(t, HTTP{}, func(w http.ResponseWriter, r *http.Request) {
		clients.Store(r.RemoteAddr, true)
		w.(http.Flusher).Flush()
		time.Sleep(200 * time.Millisecond)
	}))
	for range 2 {
		s := mustCall(t, instance, Call{Size: 1}).Sample
		if first := s.Detail.FirstByteSeconds; s.Seconds < 0.2 || first <= 0 || first > s.Seconds {
			t.Errorf("%v s, the first byte after %v", s.Seconds, first)
		}
	}
	connections := 0
	for range clients.Range {
		connections++
	}
	if warnings := instance.Describe().Warnings; connections != 1 || !strings.Contains(warnings[0], "the network is in") {
		t.Errorf("%d connections; warnings %q", connections, warnings)
	}
}

func TestADroppedCallIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	instance := start(t, running(t, HTTP{}, func(http.ResponseWriter, *http.Request) {
		if calls.Add(1)%5 == 0 {
			panic(http.ErrAbortHandler)
		}
	}))
	for n := 1; n <= 20; n++ {
		if got := mustCall(t, instance, Call{Size: 1}); got.Sample.Status.Failed() != (n%5 == 0) {
			t.Fatalf("call %d: %+v", n, got)
		}
	}
}

func TestServerTiming(t *testing.T) {
	t.Parallel()
	for header, want := range map[string]float64{
		`gpu;dur=12.5`: 0.0125, `db;dur=1, GPU; desc="a, gpu;dur=9 \" b"; dur="2"`: 0.002,
		"db;dur=1\r\nServer-Timing: gpu;dur=3": 0.003, `gpu`: 0, `gpu2;dur=1`: 0, `gpu;dur=soon`: 0,
	} {
		target := replying(t, "HTTP/1.1 204 No Content\r\nServer-Timing: "+header+"\r\n\r\n", false)
		target.HTTP.ServerTiming = "gpu"
		s := mustCall(t, start(t, target), Call{Size: 1}).Sample
		if s.Seconds != want || s.Status.Failed() != (want == 0) || want > 0 && s.Detail.Timer != datasets.TimedByFunction {
			t.Errorf("%s: %+v %+v", header, s, s.Detail)
		}
	}
}

func TestPlaceholdersAreEscapedForWhereTheyStand(t *testing.T) {
	t.Parallel()
	const awkward = `/a b/"c"&d=$e?#%`
	call := Call{Size: 7, Dir: awkward}
	for _, body := range []string{`{"dir": "{dir}", "n": {size}}`, "n={size}&dir={dir}"} {
		h := HTTP{URL: "/é{dir}?dir={dir}&q=a b", Body: body, Headers: map[string]string{"X-Dir": "{dir} $$"}}
		made := testkit.Must(h.request(call, ""))
		text := fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", strings.Join(made.Head, "80"), len(made.Body), made.Body)
		r := testkit.Must(http.ReadRequest(bufio.NewReader(strings.NewReader(text))))
		sent := struct{ Dir string }{r.PostFormValue("dir")}
		if r.Header.Get("Content-Type") == jsonType {
			_ = json.NewDecoder(r.Body).Decode(&sent)
		}
		if r.URL.Path != "/é"+awkward || r.URL.Query().Get("dir") != awkward || r.URL.Query().Get("q") != "a b" ||
			sent.Dir != awkward || r.Header.Get("X-Dir") != awkward+" $" || r.Host != "127.0.0.1:80" {
			t.Errorf("it sends:\n%s", text)
		}
	}
}

func TestALargeBodyIsSentWhileTheReplyIsRead(t *testing.T) {
	t.Parallel()
	content := strings.Repeat("0123456789", 1<<20)
	target := running(t, HTTP{URL: "/{size}", BodyFile: "{input}"}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/2" {
			http.Error(w, "too long", http.StatusRequestEntityTooLarge)
			return
		}
		_ = http.NewResponseController(w).EnableFullDuplex()
		w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
		_, _ = io.Copy(w, r.Body)
	})
	instance, call := start(t, target), Call{Size: 1, File: testkit.File(t, "picture.png", content), KeepOutput: true}
	if got := mustCall(t, instance, call); string(got.Body) != content || got.ContentType != "image/png" {
		t.Errorf("%d bytes of %s came back: %s", len(got.Body), got.ContentType, got.Sample.Detail.Cause)
	}
	call.Size = 2
	wantFailure(t, mustCall(t, instance, call), datasets.Error, "status 413")
	call.Size, call.Input = 1, []byte(`{"own":true}`)
	if got := mustCall(t, instance, call); string(got.Output) != `{"own":true}` || got.ContentType != jsonType {
		t.Errorf("with an input: %+v", got)
	}
}

func TestTLSIsVerified(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprint(w, user+password)
	}))
	defer server.Close()
	target := Target{HTTP: &HTTP{URL: strings.Replace(server.URL, "//", "//me:hunter2@", 1)}}
	err := startError(t, target)
	testkit.WantBadInput(t, err, "certificate")
	if strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	t.Setenv("SSL_CERT_FILE", testkit.File(t, "ca.pem", string(authority)))
	if got := mustCall(t, start(t, target), Call{Size: 1, KeepOutput: true}); string(got.Body) != "mehunter2" {
		t.Errorf("%+v", got.Sample.Detail)
	}
}

func TestTheColdStartLastsUntilItIsReady(t *testing.T) {
	t.Parallel()
	if got := start(t, ownServer(HTTP{URL: "/1", Ready: "/ready"})).Describe().Startup; got < 200*time.Millisecond {
		t.Errorf("it started in %v", got)
	}
}

func TestAServerThatFailsIsStartedAgain(t *testing.T) {
	t.Parallel()
	for size, c := range map[int64]struct {
		status   datasets.Status
		cause    string
		restarts bool
	}{
		2: {datasets.Error, "/2\": the server died: exit status 3; its stderr ends:\nlast words", true},
		3: {datasets.Timeout, "no reply in 2s", true},
		4: {datasets.OutOfMemory, "held more than its limit of 200 MiB", true},
		5: {datasets.Error, "closed with no reply", false},
	} {
		t.Run(strconv.FormatInt(size, 10), func(t *testing.T) {
			t.Parallel()
			target := ownServer(HTTP{URL: "/{size}"})
			target.MemoryBytes = 200 << 20
			if size == 3 {
				target.Timeout, target.StartTimeout = 2*time.Second, time.Minute
			}
			instance, works := start(t, target), Call{Size: 1, KeepOutput: true}
			mustCall(t, instance, works)
			before := mustCall(t, instance, works)
			wantFailure(t, mustCall(t, instance, Call{Size: size}), c.status, c.cause)
			after := mustCall(t, instance, works)
			same := string(after.Body) == string(before.Body)
			if after.Sample.Status.Failed() || after.Cold != c.restarts || c.restarts == same {
				t.Errorf("process %s, then %s: %+v", before.Body, after.Body, after)
			}
		})
	}
}

func TestADeathBetweenCallsIsNoCallsFailure(t *testing.T) {
	t.Parallel()
	instance := start(t, ownServer(HTTP{URL: "/{size}"}))
	pid := mustCall(t, instance, Call{Size: 6, KeepOutput: true}).Body
	for _, err := os.Stat("/proc/" + string(pid)); err == nil && pid != nil; _, err = os.Stat("/proc/" + string(pid)) {
		time.Sleep(10 * time.Millisecond)
	}
	time.Sleep(300 * time.Millisecond)
	got := mustCall(t, instance, Call{Size: 1})
	if got.Sample.Status.Failed() || !got.Cold || pid != nil && !strings.Contains(got.Warning, "died: exit status 4") {
		t.Errorf("%+v", got)
	}
}

func TestServersThatNeverGetReady(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(other.Close)
	for cause, change := range map[string]func(*Target){
		"/1\": the server ended before it was ready: exit status 7; its stderr ends:\nno config": func(t *Target) {
			t.Command = shell("echo no config >&2; exit 7")
		},
		"did not open in 100ms": func(t *Target) { t.Command, t.Timeout = shell("sleep 60"), time.Second/10 },
		"and the server listens on": func(t *Target) {
			t.Env[serveVariable], t.StartTimeout = "127.0.0.1:0", 3*time.Second
		},
		"`ready` got status 404":  func(t *Target) { t.HTTP.Ready, t.StartTimeout = "/a/b", 3*time.Second },
		"another program already": func(t *Target) { t.HTTP.URL = other.URL },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			target := ownServer(HTTP{URL: "/1"})
			change(&target)
			testkit.WantBadInput(t, startError(t, target), cause)
		})
	}
}

// Package interop has the tests with a real runtime.
func TestLambdasThatNeverAskForAnEvent(t *testing.T) {
	t.Parallel()
	needs.Program(t, "curl", "curl")
	const post = `curl -s -d '{"errorMessage":"no module app"}' $AWS_LAMBDA_RUNTIME_API/2018-06-01/runtime/init/error`
	for script, cause := range map[string]string{
		post + "; exit 1":    `its init failed: {"errorMessage":"no module app"}`,
		"echo usage; exit 2": "before it asked the Lambda Runtime API for an event: exit status 2; its stdout ends:\nusage",
		"sleep 60":           "it asked for no event in 100ms",
	} {
		target := Target{Command: shell(script), Lambda: &Lambda{}}
		if script == "sleep 60" {
			target.Timeout = time.Second / 10
		}
		testkit.WantBadInput(t, startError(t, target), cause)
	}
}

func TestALambdaRuntimeThatIsAScript(t *testing.T) {
	t.Parallel()
	needs.Program(t, "curl", "curl")
	const echo = `api=$AWS_LAMBDA_RUNTIME_API/2018-06-01/runtime/invocation
		while id=$(curl -sS -o event -w '%header{lambda-runtime-aws-request-id}' $api/next); do
			curl -sS -H 'Expect: 100-continue' -d @event $api/$id/response
		done`
	dir := t.TempDir()
	testkit.FileIn(t, dir, "1.json", `{"n": 1}`)
	testkit.FileIn(t, dir, "2.json", `{"n": }`)
	instance := start(t, Target{Dir: dir, Command: shell(echo), Lambda: &Lambda{EventFile: "{size}.json"}})
	for range 2 {
		if got := mustCall(t, instance, Call{Size: 1, KeepOutput: true}); string(got.Output) != `{"n":1}` {
			t.Errorf("%s %+v", got.Output, got.Sample.Detail)
		}
	}
	_, err := instance.Call(t.Context(), Call{Size: 2})
	testkit.WantBadInput(t, err, "2.json: the event is not JSON at byte 7")
}
