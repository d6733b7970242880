package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/gateway"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/segment"
)

// BenchmarkSimulatedAgainstServed profiles and plans the Mandelbrot example, and prints what
// simulate and serve make of the same requests. It takes about a minute and a half.
func BenchmarkSimulatedAgainstServed(b *testing.B) {
	dir := b.TempDir()
	example, _ := filepath.Abs("../../examples/mandelbrot")
	perfkit := func(args ...string) []byte {
		command := exec.Command(binary(), append(args, "--quiet")...)
		command.Dir, command.Stderr = dir, os.Stderr
		stdout, err := command.Output()
		if err != nil && command.ProcessState.ExitCode() != exitAnswerNo {
			b.Fatal(args, err)
		}
		return stdout
	}
	perfkit("profile", example)
	perfkit("fit")
	fmt.Printf("%s\n", perfkit("segment"))
	plan, err := segment.Load(filepath.Join(dir, planFile))
	if err != nil {
		b.Fatal(err)
	}
	traffic := simulation.Traffic{Arrivals: simulation.Arrivals{Tasks: 600, Rate: 10, Seed: 1}, Pattern: simulation.Random}
	requests, err := traffic.Requests(plan)
	if err != nil {
		b.Fatal(err)
	}
	var document struct{ Groups []simulation.GroupResult }
	stdout := perfkit("simulate", "--json", "--requests", fmt.Sprint(traffic.Tasks), "--rate", fmt.Sprint(traffic.Rate),
		"--seed", fmt.Sprint(traffic.Seed), "--max-instances", strconv.Itoa(gateway.DefaultInstances))
	if err := json.Unmarshal(stdout, &document); err != nil {
		b.Fatal(err)
	}
	g := startGateway(b, dir, "", planFile, example)
	var served simulation.GroupResult
	for b.Loop() {
		served = g.replay(plan.Functions[0], requests)
	}
	g.stop(syscall.SIGTERM)

	rows := terminal.NewTable(
		"",
		"total cost",
		"execution cost",
		"mean latency",
		"median",
		"p95",
		"p99",
		"late",
		"cold starts",
	)
	for i, r := range []simulation.GroupResult{document.Groups[0], served} {
		rows.Add(
			[]string{"simulated", "served"}[i],
			units.Dollars(r.TotalUSD),
			units.Dollars(r.ExecutionUSD),
			units.Seconds(r.Latency.Mean),
			units.Seconds(
				r.Latency.P50,
			),
			units.Seconds(r.Latency.P95),
			units.Seconds(r.Latency.P99),
			fmt.Sprint(r.Late),
			fmt.Sprint(r.ColdStarts),
		)
	}
	_ = rows.Write(os.Stdout)
	b.ReportMetric(served.TotalUSD/document.Groups[0].TotalUSD, "cost-served/simulated")
	b.ReportMetric(served.Latency.Mean/document.Groups[0].Latency.Mean, "latency-served/simulated")
}

// replay sends each request at its time of arrival, and measures latency as a client sees it.
func (g *servedGateway) replay(f *segment.Function, requests simulation.Stream) (r simulation.GroupResult) {
	var clients sync.WaitGroup
	var mu sync.Mutex
	var latencies []float64
	began := time.Now()
	_ = requests(func(request simulation.Task) error {
		time.Sleep(time.Until(began.Add(units.Duration(request.Arrival))))
		clients.Go(func() {
			sent := time.Now()
			status, answer, body := g.call(f.Name, request.Size, "null")
			latency := time.Since(sent).Seconds()
			if status != http.StatusOK {
				g.Error(status, body)
			}
			mu.Lock()
			defer mu.Unlock()
			latencies, r.TotalUSD, r.ExecutionUSD = append(
				latencies,
				latency,
			), r.TotalUSD+answer.CostUSD, r.ExecutionUSD+answer.ExecutionUSD
			if latency > f.ObjectiveSeconds {
				r.Late++
			}
			if answer.Cold {
				r.ColdStarts++
			}
		})
		return nil
	})
	clients.Wait()
	slices.Sort(latencies)
	quantile := func(q float64) float64 { return stat.Quantile(q, stat.Empirical, latencies, nil) }
	r.Latency = simulation.Latency{
		Mean: stat.Mean(latencies, nil),
		P50:  quantile(0.5),
		P95:  quantile(0.95),
		P99:  quantile(0.99),
	}
	return r
}
