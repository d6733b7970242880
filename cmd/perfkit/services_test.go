package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/needs"
	"github.com/perfkit/perfkit/internal/testkit"
)

var buildServer = sync.OnceValue(func() error { return buildStatic("server") })

// server is the command line of testdata/server, which listens on $PORT.
func (r *rig) server(flags string) string {
	r.must(buildServer())
	return fmt.Sprintf("%s -log '%s' %s", filepath.Join(binDir, "server"), r.path("calls"), flags)
}

// expectLoaded checks that a service worked at each size, alone and with the given calls in flight.
func (r *rig) expectLoaded(concurrency int, sizes ...int64) datasets.Curve {
	r.Helper()
	curve := checkedCurves(r.T, r.path(resultsFile), sizes...)[0]
	loaded := func(l datasets.Load) bool { return l.Concurrency == concurrency && l.Failed == 0 && l.Calls > 0 }
	if !slices.ContainsFunc(curve.Loads, loaded) || curve.Setup.ColdStartSeconds <= 0 {
		r.Errorf("cold start %v, windows %+v", curve.Setup.ColdStartSeconds, curve.Loads)
	}
	return curve
}

const quickly = "accuracy: 50%\nbudget: 1min\n"

func TestAServerOnEachKindOfTarget(t *testing.T) {
	t.Parallel()
	for _, at := range []place{asProcess, viaLauncher, underSlurm} {
		t.Run(at.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, at)
			r.write("perfkit.yaml", quickly+at.setUp(r)+"sizes: [1, 2]\nconcurrency: 3\nhttp: /work?n={size}\ncommand: "+
				r.server("-port {port} -delay 300ms"))
			r.expect(r.perfkit(0, "profile"), "saturates at")
			curve := r.expectLoaded(3, 1, 2)
			if first := curve.Samples[0]; curve.Setup.ColdStartSeconds < 0.3 || first.Detail.FirstByteSeconds <= 0 {
				t.Errorf("cold start %v, first call %+v", curve.Setup.ColdStartSeconds, first.Detail)
			}
			r.expectNothingLeft()
		})
	}
}

func TestAGoServerInAScratchImage(t *testing.T) {
	onEngines(t, "from init", func(r *rig) {
		r.must(buildServer())
		r.copyIn("server", filepath.Join(binDir, "server"))
		r.write("Dockerfile", "FROM scratch\nCOPY server /\nEXPOSE 8080\nENTRYPOINT [\"/server\", \"-port\", \"8080\"]\n")
		r.perfkit(0, "init")
		r.expect(r.perfkit(1, "profile"), `GET "http://127\.0\.0\.1:8080/": status 404`)
		r.perfkit(0, "profile", ".", "--url", "http://localhost:8080/work?n={size}", "--sizes", "1,2",
			"--concurrency", "4", "--accuracy", "50%")
		r.expectLoaded(4, 1, 2)
	})
}

func TestALambdaImage(t *testing.T) {
	// The entry point has the shape of that in AWS's images, and the runtime is a script.
	const runtime = `test $# = 1 || exit 142
api=http://$AWS_LAMBDA_RUNTIME_API/2018-06-01/runtime/invocation
while id=$(curl -sS -o /dev/null -w '%header{lambda-runtime-aws-request-id}' $api/next); do
	curl -sS -d "\"$1\"" $api/$id/response
done`
	onEngines(t, "handler in CMD", func(r *rig) {
		needs.Program(r.T, "curl", "curl")
		r.withShell("curl")
		r.script("/lambda-entrypoint.sh", runtime)
		r.write("Dockerfile", shellImage+"ENTRYPOINT [\"/lambda-entrypoint.sh\"]\nCMD [\"app.handler\"]\n")
		r.write("perfkit.yaml", quickly+"dockerfile: Dockerfile\nsizes: [1, 2]\nconcurrency: 2\nlambda: {}\n")
		r.perfkit(0, "profile")
		r.expectLoaded(2, 1, 2)
	})
}

// nginx has the rig's nginx serve the files of `prepare`. It is a daemon with workers, as Debian sets it up.
func (r *rig) nginx(port int, keys string) {
	needs.Program(r.T, "nginx", "nginx")
	temporary := ""
	for _, module := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		temporary += module + "_temp_path .; "
	}
	r.write("nginx.conf", fmt.Sprintf("user root; worker_processes 2; pid nginx.pid; events {}\n"+
		"http { access_log off; %s server { listen 127.0.0.1:%d; root /; } }\n", temporary, port))
	r.write("perfkit.yaml", fmt.Sprintf("%ssizes: [1Ki, 1Mi]\nconcurrency: 4\nprepare: truncate -s {size} {dir}/file\n"+
		"http: http://127.0.0.1:%d{dir}/file\n%s", quickly, port, keys))
}

func TestDebiansNginx(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	r.must(listener.Close())
	// Two targets cannot have the port at once.
	r.nginx(listener.Addr().(*net.TCPAddr).Port, fmt.Sprintf("command: nginx -p '%s' -c nginx.conf -e '%s'\n", r.dir,
		r.path("calls"))+"targets: {a: {}, b: {cpus: 1}}")
	r.perfkit(0, "profile")
	r.expectLoaded(4, 1<<10, 1<<20)
	r.expectNothingLeft()
}

func TestDebiansNginxInAnImage(t *testing.T) {
	onEngines(t, "as its CMD", func(r *rig) {
		r.nginx(8080, "dockerfile: Dockerfile\n")
		r.withShell("nginx")
		r.write("root/etc/passwd", "root:x:0:0::/:/bin/sh\n")
		r.write("root/etc/group", "root:x:0:\n")
		r.write("Dockerfile", shellImage+"COPY nginx.conf /\n"+
			`CMD ["nginx", "-p", "/", "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"]`)
		r.perfkit(0, "profile")
		r.expectLoaded(4, 1<<10, 1<<20)
	})
}

// The server sleeps for tens of milliseconds, which a busy machine changes little.
func TestLatencyIsPredictedOnAServerWithKnownSlots(t *testing.T) {
	notInShort(t)
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "sizes: 100..1000\nconcurrency: 1..32\nbudget: 1min\nhttp: /work?n={size}\ncommand: "+
		r.server("-slots 3 -base 20ms -unit 40us"))
	r.perfkit(0, "profile")
	var misses []float64
	for _, at := range [][2]int{{137, 2}, {137, 7}, {450, 5}, {450, 29}, {871, 3}, {871, 11}} {
		var answers struct{ Predictions []struct{ Seconds float64 } }
		out := r.perfkit(0, "predict", resultsFile, "--quiet", "--json", "--size", fmt.Sprint(at[0]),
			"--concurrency", fmt.Sprint(at[1]))
		_, document, _ := strings.Cut(out, "{") // after any warning
		r.must(json.NewDecoder(strings.NewReader("{" + document)).Decode(&answers))
		want := (0.020 + 40e-6*float64(at[0])) * max(1, float64(at[1])/3)
		misses = append(misses, math.Abs(answers.Predictions[0].Seconds/want-1))
	}
	// A busy machine lengthens real sleeps, so bench/concurrency judges each point and this only their median.
	if list.Median(slices.Clone(misses)) > 0.1 {
		t.Errorf("the predictions are off by %.2f", misses)
	}
}

func TestWhatGoesWrongWithAServer(t *testing.T) {
	t.Parallel()
	const request = `target local: .*GET "http://127\.0\.0\.1:\{port\}`
	for name, c := range map[string]struct {
		flags, keys string
		status      int
		want        string
	}{
		"no port": {"-delay 1h", "http: /work?n={size}\ntimeout: 1s", 2,
			request + `/work\?n=\{size\}": port \d+ did not open in 1s`},
		"wrong path": {"", "http: /missing?n={size}", 1, request + `/missing\?n=1": status 404 Not Found`},
		"endless": {"", "http: /endless?n={size}\ntimeout: 200ms\nstart_timeout: 1min", 1,
			request + `/endless\?n=1": the reply had not ended after 200ms`},
		"it dies": {"-die 2", "http: /work?n={size}", 0, `the server died: exit status 1; .* cannot go on at size 2`},
		"it refuses": {"-limit 2 -base 20ms", "http: /work?n={size}\nconcurrency: [2, 8]", 0,
			`failed under load, .* with 8 in flight .* status 429 Too Many Requests: too busy`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, asProcess)
			r.write("perfkit.yaml", quickly+"sizes: [1, 2]\n"+c.keys+"\ncommand: "+r.server(c.flags))
			r.expect(r.perfkit(c.status, "profile"), c.want)
			r.expectNothingLeft()
		})
	}
}

func TestARequestsSecretsAreNeitherShownNorStored(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.env = append(r.env, "PLAIN=hunter2-from-the-environment")
	r.write("perfkit.yaml", quickly+"sizes: [1, 2]\nhttp: {headers: {X-One: a $PLAIN, X-Two: hunter2-as-written}}\n"+
		"command: "+r.server(""))
	const secrets = "http://me:hunter2-password@localhost:{port}/%s?n={size}&code=hunter2-is-a-long-value&api_key=hunter2"
	shown := r.perfkit(1, "profile", ".", "--url", fmt.Sprintf(secrets, "refuse"))
	r.expect(shown, `status 500 Internal Server Error: a \$PLAIN`)
	shown += r.perfkit(0, "profile", ".", "--url", fmt.Sprintf(secrets, "work"))
	stored := testkit.Must(json.Marshal(r.curves()))
	if text := shown + string(stored); strings.Contains(text, "hunter2") || strings.Contains(text, "bWU6aHVudGVy") {
		t.Error(text)
	}
}

func TestARunningServiceGetsOneCallAtATime(t *testing.T) {
	t.Parallel()
	var inFlight atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if inFlight.Add(1) > 1 {
			t.Error("two calls at once")
		}
		time.Sleep(time.Millisecond)
		inFlight.Add(-1)
	}))
	defer server.Close()
	r := newRig(t, asProcess)
	arguments := []string{"run", "--url", server.URL + "/v1/ping", "--accuracy", "50%", "-o", "."}
	r.expect(r.perfkit(0, arguments...), "ping on target local: .* the network is in its times")
	r.expect(r.perfkit(0, arguments...), "anew, because nothing shows whether a running service has changed")
	if curve := r.curves()[0]; curve.Setup.ColdStartSeconds != 0 || curve.Loads != nil {
		t.Errorf("%+v", curve)
	}
}

func TestAProfileKilledUnderLoadLeavesNothingAndResumes(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", quickly+"concurrency: [2, 3, 4]\nhttp: /work\ncommand: "+r.server(""))
	r.expect(r.perfkit(2, "profile", "-o", "results.csv"), "CSV has no place")
	s := r.start("profile")
	r.eventually(func() string {
		journal, _ := os.ReadFile(r.path(resultsFile + ".journal"))
		return complaint(!bytes.Contains(journal, []byte(`"load"`)), "no window is measured")
	})
	killed := time.Now()
	r.must(s.Process.Signal(syscall.SIGKILL))
	r.finish(s, -1)
	r.expectNothingLeft()
	r.perfkit(0, "profile", "--resume")
	loads := r.expectLoaded(4, 1).Loads
	r.perfkit(0, "profile", "--resume")
	if again := r.curves()[0].Loads; !loads[0].Start.Before(killed) || len(loads) < 8 || len(again) != len(loads) {
		t.Errorf("%d windows from %v, then %d", len(loads), loads[0].Start, len(again))
	}
}

func TestExampleHTTP(t *testing.T) {
	notInShort(t)
	t.Parallel()
	results := filepath.Join(t.TempDir(), resultsFile)
	runExamples(t, "profile", "http", "--sizes", "16,64", "--concurrency", "2", "--accuracy", "50%", "--budget", "2min",
		"-o", results)
	if curve := checkedCurves(t, results, 16, 64)[0]; curve.Loads == nil {
		t.Error("it was not measured under load")
	}
}
