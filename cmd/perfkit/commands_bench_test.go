package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/store"
)

// BenchmarkCommands times whole processes on made-up inputs of three scales. At scale n there
// are n functions on 4 targets, each with 16 sizes of 5 runs, and a matrix of 5n rows by 4 columns.
func BenchmarkCommands(b *testing.B) {
	for _, scale := range []int{2, 100, 1000} {
		dir := b.TempDir()
		writeBenchmarkInputs(b, dir, scale)
		// In this order each finds its input, even when only one is chosen.
		lines := []string{
			"import old.csv -o old.parquet --force",
			"fit old.parquet",
			"predict --size 1k",
			"segment --objective 50ms --prices prices.csv",
			"eet",
			"heet",
			"fleet --throughput 1000",
			"fleet --throughput 1000 --routing affinity",
			"schedule --algorithm min-min",
			fmt.Sprintf("simulate plan.json --tasks %d", 1000*scale),
			fmt.Sprintf("simulate eet.csv --policy fcfs,mect --tasks %d", 1000*scale),
			"compare old.parquet new.csv",
			"report old.parquet models.json plan.json eet.csv",
		}
		for _, line := range lines[:5] {
			timeCommand(b, dir, line)
		}
		for _, line := range lines {
			b.Run(fmt.Sprintf("%s/scale=%d", strings.Fields(line)[0], scale), func(b *testing.B) {
				var seconds []float64
				for b.Loop() {
					began := time.Now()
					timeCommand(b, dir, line)
					seconds = append(seconds, time.Since(began).Seconds())
				}
				b.ReportMetric(1e3*list.Median(seconds), "ms-median")
			})
		}
	}
}

func timeCommand(b *testing.B, dir, line string) {
	command := exec.Command(binary(), strings.Fields(line)...)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil && command.ProcessState.ExitCode() != exitAnswerNo {
		b.Fatalf("%s: %v\n%s", line, err, out)
	}
}

func writeBenchmarkInputs(b *testing.B, dir string, functions int) {
	const targets = 4
	for seed, name := range []string{"old.csv", "new.csv"} {
		shapes, noise := rand.New(rand.NewPCG(7, 7)), rand.New(rand.NewPCG(uint64(seed), 1))
		var curves []datasets.Curve
		for i := range functions * targets {
			speed := float64(int(1) << (2 * (i % targets)))
			overhead, perItem := 1e-5*speed*(1+shapes.Float64()), 1e-7/speed*(1+9*shapes.Float64())
			seconds := synthetic.Noisy(noise, 0.03, func(n float64) float64 { return overhead + perItem*n })
			curve := synthetic.Measure(synthetic.Sizes(100, 1e6, 16), 5, seconds)
			curve.Function, curve.Target = fmt.Sprint("f", i/targets), fmt.Sprint("t", i%targets)
			curves = append(curves, curve)
		}
		if err := store.Write(filepath.Join(dir, name),
			func(w io.Writer) error { return formats.WriteCSV(w, curves) }); err != nil {
			b.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "prices.csv"),
		[]byte("machine,usd_per_hour\nt0,0.1\nt1,0.5\nt2,2.3\nt3,11\n"), 0o644); err != nil {
		b.Fatal(err)
	}
}
