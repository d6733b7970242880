// Closedloop checks a promise of perfkit fleet for real. It profiles a web server whose calls sleep in one of two
// slots, sizes a fleet for a bursty trace, replays the trace through perfkit serve on that many instances, and sets the
// served latencies against the promised ones. Run it from the repository's root on an idle computer. It takes 90 s.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/latency"
)

var (
	binary    = flag.String("perfkit", "./perfkit", "the built command")
	seed      = flag.Uint64("seed", 1, "of the trace")
	seconds   = flag.Float64("seconds", 60, "the length of the trace")
	objective = flag.String("objective", "1.2s", "for 95% of requests")
)

const spec = `name: work
sizes: 64..4Ki
concurrency: 1..4
budget: 35s
command: ./server -slots 2 -base 20ms -unit 40us
http: {url: "http://127.0.0.1:{port}/work?n={size}"}
targets: {cpu: {price: 0.10/h}}
`

type request struct {
	at   float64
	size int
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	dir, err := os.MkdirTemp("", "perfkit-bench-")
	if err == nil {
		err = errors.Join(run(ctx, dir), os.RemoveAll(dir))
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// burstyTrace has 60 requests a second, and about twice as many for a second or two in every eight.
func burstyTrace() (trace []request, table string) {
	random, rows := rand.New(rand.NewPCG(*seed, 0)), []string{"arrival_time,size"}
	for now, burst := 0.0, false; now < *seconds; burst = !burst {
		rate, until := 60.0, now+4+4*random.Float64()
		if burst {
			rate, until = 110+50*random.Float64(), now+1+1.5*random.Float64()
		}
		for ; now < min(until, *seconds); now += random.ExpFloat64() / rate {
			r := request{now, int(min(max(math.Exp(6.4+0.9*random.NormFloat64()), 64), 4096))}
			trace, rows = append(trace, r), append(rows, fmt.Sprintf("%.6f,%d", r.at, r.size))
		}
	}
	return trace, strings.Join(rows, "\n")
}

func run(ctx context.Context, dir string) error {
	path, err := filepath.Abs(*binary)
	perfkit := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(ctx, path, append(args, "--json", "--quiet")...)
		command.Dir, command.Stderr = dir, os.Stderr
		return command
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666) }
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", dir, "./cmd/perfkit/testdata/server")
	build.Stderr = os.Stderr
	trace, table := burstyTrace()
	if err := errors.Join(err, build.Run(), write("perfkit.yaml", spec), write("trace.csv", table)); err != nil {
		return err
	}
	if err := errors.Join(perfkit("profile", ".").Run(), perfkit("fit", "results.parquet").Run()); err != nil {
		return err
	}
	var promised latency.Result
	output, err := perfkit("fleet", "models.json", "--trace", "trace.csv", "--objective", *objective).Output()
	if err := errors.Join(err, json.Unmarshal(output, &promised)); err != nil {
		return fmt.Errorf("sizing: %w\n%s", err, output)
	}
	m := promised.Machines[0]
	if err := write("fleet.yaml", fmt.Sprintf("functions: {work: {min_instances: %d}}", m.Count)); err != nil {
		return err
	}
	plan := perfkit("segment", "models.json", "--manifest", "fleet.yaml", "--objective", *objective,
		"--concurrency", fmt.Sprint(m.Concurrency))
	if err := plan.Run(); err != nil {
		return err
	}
	served, err := replay(ctx, trace, perfkit("serve", "plan.json", ".", "--listen", "127.0.0.1:0",
		"--max-instances", fmt.Sprint(m.Count), "--max-queue", "9999"))
	if err != nil {
		return err
	}
	fmt.Printf("%d requests in %s, on %d instances with %d in flight, which are %s busy\n",
		len(trace), units.Seconds(*seconds), m.Count, m.Concurrency, units.Percent(m.Utilization))
	return compare(promised, served)
}

func compare(promised latency.Result, served []float64) error {
	slices.Sort(served)
	t := terminal.NewTable("", "promised", "served", "difference")
	add := func(name string, want, q float64) {
		got := stat.Quantile(q, stat.Empirical, served, nil)
		t.Add(name, units.Seconds(want), units.Seconds(got), fmt.Sprintf("%+.1f%%", 100*(got/want-1)))
	}
	add("median", promised.Latency.P50, 0.5)
	add("p95", promised.Latency.P95, 0.95)
	add("p99", promised.Latency.P99, 0.99)
	t.Add("on time", fmt.Sprintf("%.1f%%", 100*promised.OnTime),
		fmt.Sprintf("%.1f%%", 100*stat.CDF(promised.ObjectiveSeconds, stat.Empirical, served, nil)))
	return t.Write(os.Stdout)
}

// replay starts the gateway and sends each request at its time, whatever has become of those before.
// A latency counts from that time, so that a late client cannot hide a wait.
func replay(ctx context.Context, trace []request, gateway *exec.Cmd) (latencies []float64, err error) {
	stdout, err := gateway.StdoutPipe()
	if err := errors.Join(err, gateway.Start()); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, gateway.Process.Signal(os.Interrupt), gateway.Wait()) }()
	var ready struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&ready); err != nil {
		return nil, fmt.Errorf("the gateway did not start: %w", err)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: len(trace)}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	var calls errgroup.Group
	latencies, began := make([]float64, len(trace)), time.Now()
	for i := 0; i < len(trace) && ctx.Err() == nil; i++ {
		due := began.Add(units.Duration(trace[i].at))
		time.Sleep(time.Until(due))
		calls.Go(func() error {
			body := bytes.NewReader(fmt.Appendf(nil, `{"size": %d}`, trace[i].size))
			reply, err := client.Post(ready.URL+"/functions/work", "application/json", body)
			if err != nil {
				return err
			}
			answer, err := io.ReadAll(reply.Body)
			latencies[i] = time.Since(due).Seconds()
			if reply.StatusCode != http.StatusOK {
				err = fmt.Errorf("%s: %s", reply.Status, answer)
			}
			return errors.Join(err, reply.Body.Close())
		})
	}
	return latencies, errors.Join(calls.Wait(), ctx.Err())
}
