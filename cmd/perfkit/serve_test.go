package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/needs"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/gateway"
	"github.com/perfkit/perfkit/segment"
)

// servedGateway is a running "perfkit serve" on a free loopback port.
type servedGateway struct {
	testing.TB
	command *exec.Cmd
	client  *http.Client
	stderr  bytes.Buffer
	token   string
	URL     string
}

func startGateway(t testing.TB, dir, token string, args ...string) *servedGateway {
	g := &servedGateway{
		TB:     t,
		token:  token,
		client: &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
	}
	g.command = exec.Command(binary(), append([]string{"serve", "--listen", "127.0.0.1:0", "--json"}, args...)...)
	g.command.Dir, g.command.Stderr, g.command.Env = dir, &g.stderr, append(os.Environ(), tokenVariable+"="+token)
	g.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := g.command.StdoutPipe()
	if err == nil {
		err = g.command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.command.Process.Kill(); _ = g.command.Wait() })
	var address struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&address); err != nil {
		t.Fatal(g.command.Wait(), g.stderr.String())
	}
	g.URL = address.URL
	return g
}

// call returns a status of 0 if there was no answer.
func (g *servedGateway) call(
	function string,
	size int64,
	input string,
) (status int, answer gateway.Answer, body string) {
	return g.post(function, fmt.Sprintf(`{"size": %d, "input": %s}`, size, input))
}

func (g *servedGateway) post(function, sent string) (status int, answer gateway.Answer, body string) {
	request, _ := http.NewRequest(http.MethodPost, g.URL+"/functions/"+function, strings.NewReader(sent))
	request.Header.Set("Authorization", "Bearer "+g.token)
	response, err := g.client.Do(request)
	if err != nil {
		return 0, answer, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	_ = json.Unmarshal(data, &answer)
	return response.StatusCode, answer, string(data)
}

func (g *servedGateway) expect(size int64, input string, wantStatus int, wantText string) {
	g.Helper()
	if status, _, body := g.call("echo", size, input); status != wantStatus || !strings.Contains(body, wantText) {
		g.Errorf("size %d with %s: got %d %s, want %d with %s", size, input, status, body, wantStatus, wantText)
	}
}

func (g *servedGateway) metrics() string {
	response, err := g.client.Get(g.URL + "/metrics")
	if err != nil {
		g.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

// stop signals the gateway's whole process group, as a terminal does.
func (g *servedGateway) stop(signal syscall.Signal) {
	g.Helper()
	g.client.CloseIdleConnections()
	_ = syscall.Kill(-g.command.Process.Pid, signal)
	if err := g.command.Wait(); err != nil {
		g.Errorf("serve ended with %v: %s", err, &g.stderr)
	}
}

var buildEcho = sync.OnceValue(func() error {
	return exec.Command("go", "build", "-o", filepath.Join(binDir, "echo-worker"), "./testdata/echo").Run()
})

// echoFunction makes a folder with a spec of the given keys, and a plan of 1..100 on small and 101..1000 on large.
func echoFunction(t testing.TB, keys string) string {
	target := func(name string, usdPerHour float64, largest int64) *model.Model {
		return &model.Model{
			Function: "echo", Target: name, MinSize: 1, MaxSize: largest,
			Table: []model.Knot{{Size: 1, Seconds: 0.001}}, Setup: datasets.Setup{USDPerHour: &usdPerHour},
		}
	}
	dir := t.TempDir()
	plan, err := segment.Make(
		[]*model.Model{target("small", 1, 100), target("large", 2, 1000)},
		segment.Options{ObjectiveSeconds: 1},
	)
	if err == nil {
		err = plan.Save(filepath.Join(dir, planFile))
	}
	if err == nil {
		err = os.WriteFile(
			filepath.Join(dir, "perfkit.yaml"),
			[]byte("name: echo\nsizes: 1..1000\ntargets: {small: {}, large: {}}\n"+keys),
			0o600,
		)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func echoWorker(t testing.TB) string {
	if err := buildEcho(); err != nil {
		t.Fatal(err)
	}
	return echoFunction(t, "worker: true\ncommand: "+filepath.Join(binDir, "echo-worker"))
}

func TestServePlansModelsWithTheChosenPrices(t *testing.T) {
	notInShort(t)
	t.Parallel()
	dir := echoWorker(t)
	plan := testkit.Must(segment.Load(filepath.Join(dir, planFile)))
	set := model.Set{Version: model.Version, Models: plan.Models()}
	for _, m := range set.Models {
		m.Setup.ObjectiveSeconds = 1
	}
	if err := set.Save(filepath.Join(dir, modelsFile)); err != nil {
		t.Fatal(err)
	}
	testkit.FileIn(t, dir, "offers.csv", "machine,Spot ($/h),On demand ($/h)\nsmall,1,9\nlarge,2,3\n")
	for column, want := range map[string]string{"price=Spot": "small", "price=On demand": "large"} {
		g := startGateway(t, dir, "", modelsFile, "--prices", "offers.csv", "--column", column)
		g.expect(10, "1", http.StatusOK, `"target":"`+want+`"`)
		g.stop(syscall.SIGTERM)
	}
}

type echoed struct {
	Input       json.RawMessage
	PID, Parent int
}

func TestServeAnswersEveryRequestOnceWhileWorkersDie(t *testing.T) {
	notInShort(t)
	t.Parallel()
	const clients, requests, killEvery = 64, 20_000, 400
	dir, ps := echoWorker(t), needs.Program(t, "ps", "procps")
	g := startGateway(t, dir, "", "--log", "calls.csv", "--max-instances", "4")
	var next, served, failed, kills atomic.Int64
	var processes sync.Map
	var running sync.WaitGroup
	for range clients {
		running.Go(func() {
			for n := next.Add(1); n <= requests; n = next.Add(1) {
				size, input := 1+n%200, strconv.FormatInt(n, 10)
				status, answer, body := g.call("echo", size, input)
				var output echoed
				_ = json.Unmarshal(answer.Output, &output)
				if status == http.StatusBadGateway {
					failed.Add(1)
					continue
				}
				if status != http.StatusOK || string(output.Input) != input || (answer.Target == "small") != (size <= 100) ||
					output.Parent <= 1 {
					t.Errorf("request %d got %d %s", n, status, body)
					return
				}
				processes.Store(output.PID, true)
				processes.Store(output.Parent, true)
				// Kill the worker that has just answered, and every other time the whole instance.
				if count := served.Add(1); count%killEvery == 0 {
					_ = syscall.Kill([]int{output.PID, output.Parent}[count/killEvery%2], syscall.SIGKILL)
					kills.Add(1)
				}
			}
		})
	}
	running.Wait()
	t.Logf("%d served and %d failed, with %d kills", served.Load(), failed.Load(), kills.Load())
	if served.Load()+failed.Load() != requests || failed.Load() > kills.Load() {
		t.Error("a request went unanswered, or a kill failed more than one")
	}
	if line := fmt.Sprintf(
		`perfkit_requests_total{code="200",function="echo"} %d`,
		served.Load(),
	); !strings.Contains(
		g.metrics(),
		line,
	) {
		t.Errorf("the metrics lack %s", line)
	}
	g.stop(syscall.SIGTERM)
	for pid := range processes.Range {
		if state, _ := exec.Command(ps, "-o", "stat=", "-p", fmt.Sprint(pid)).Output(); len(state) > 0 && state[0] != 'Z' {
			t.Errorf("process %d is still there", pid)
		}
	}
	curves, _, err := formats.Read([]string{filepath.Join(dir, "calls.csv")}, formats.Options{})
	logged := 0
	for _, curve := range curves {
		logged += len(slices.DeleteFunc(curve.Samples, func(s datasets.Sample) bool { return s.Status.Failed() }))
	}
	if err != nil || int64(logged) != served.Load() {
		t.Errorf("the log has %d good calls: %v", logged, err)
	}
}

func TestServeReplacesCrashedAndHungWorkers(t *testing.T) {
	notInShort(t)
	t.Parallel()
	g := startGateway(t, echoWorker(t), "0123456789abcdef", "--timeout", "2s", "--max-instances", "1")
	g.expect(5, "[1,\n2]", 200, `"input":[1,2]`)
	g.expect(5, `"crash"`, 502, "7")
	g.expect(5, "1", 200, `"cold":false`)
	g.expect(500, `"hang"`, 504, "large")
	g.expect(500, "1", 200, `"token":""`)
	g.expect(1001, "1", 422, "outside the plan")
	g.token = "wrong"
	g.expect(5, "1", 401, "token")
	g.stop(syscall.SIGTERM)
}

func TestServeDrainsOnASignal(t *testing.T) {
	notInShort(t)
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		g := startGateway(t, echoWorker(t), "")
		var running sync.WaitGroup
		running.Go(func() { g.expect(5, `"slow"`, 200, "slow") })
		const busy = `idle_instances{function="echo",target="small"} 0`
		for page := ""; !strings.Contains(page, busy) && !strings.Contains(page, "requests_total"); {
			page = g.metrics()
		}
		g.stop(signal)
		running.Wait()
	}
}

func TestServeRunsOneProcessACall(t *testing.T) {
	notInShort(t)
	t.Parallel()
	g := startGateway(t, echoFunction(t, `prepare: sh -c 'test {size} != 13 && echo {size} > {dir}/n'
command: sh -c 'echo "[$(cat {dir}/n), $(cat)]"'`), "")
	g.expect(7, `{"a":"$(id)"}`, 200, `"output":[7,{"a":"$(id)"}]`)
	g.expect(13, "1", 422, "`prepare` failed")
	g.expect(700, "2", 200, `"target":"large","output":[700,2]`)
	g.stop(syscall.SIGTERM)
}

// BenchmarkGateway times whole round trips to a worker that only echoes, from one client.
// What the gateway adds is less than that, since the client and the worker take their share.
