// Wrk sets perfkit beside wrk on two servers: nginx with files, and one with four slots. It compares their median
// latencies, the saturation throughput from a profile with that from a grid of wrk runs, and the model's latency
// with wrk's at points that the profile has not measured.
//
//	go run ./bench/wrk
//
// Run it from a clone, on a quiet machine with Debian's wrk and nginx. The grid has 5 sizes and 6 concurrencies, so
// with the usual 10 s a run it takes 300 s on each server. -duration 2s gets through both in about four minutes;
// the profile's time is then still set against 300 s.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/profile/saturation"
)

const usualDuration = 10 * time.Second

var gridConcurrencies = []int{1, 2, 4, 8, 16, 32}

// bench is one server's comparison.
type bench struct {
	subject
	url      string // with {size}
	dir      string
	duration time.Duration
	out      io.Writer
}

func main() {
	duration := flag.Duration("duration", usualDuration, "of each wrk run, in whole seconds")
	only := flag.String("server", "", "nginx or slots; both by default")
	parts := flag.String("parts", "median,saturation", "the comparisons to make")
	flag.Parse()
	for _, s := range subjects {
		if *only == "" || *only == s.name {
			if err := compare(s, *duration, *parts); err != nil {
				log.Fatalf("%s: %v", s.name, err)
			}
		}
	}
}

func compare(s subject, duration time.Duration, parts string) (err error) {
	b := bench{subject: s, duration: duration, out: os.Stdout}
	b.dir, err = os.MkdirTemp("", "perfkit-wrk-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	stop, err := b.startServer()
	if err != nil {
		return err
	}
	defer stop()
	if strings.Contains(parts, "median") {
		err = b.medians()
	}
	if err == nil && strings.Contains(parts, "saturation") {
		err = b.saturation()
	}
	return err
}

func (b *bench) target() harness.Target { return harness.Target{HTTP: &harness.HTTP{URL: b.url}} }

// medians has the two take turns at the smallest size, where a client's own time shows most.
func (b *bench) medians() error {
	const turns = 3
	ctx, call := context.Background(), harness.Call{Size: b.sizes[0]}
	function, err := harness.Open(ctx, b.target())
	if err != nil {
		return err
	}
	instance, err := function.Start(ctx)
	if err != nil {
		return err
	}
	defer instance.Close()
	window := func(concurrency int) (figures, error) {
		result, err := instance.Load(ctx, harness.Load{Call: call, Concurrency: concurrency, Duration: time.Second / 2})
		return figures{median: result.Latency.P50, throughput: result.Throughput()}, err
	}
	single := func(int) (figures, error) {
		var times []float64
		for began := time.Now(); time.Since(began) < time.Second/2; {
			result, err := instance.Call(ctx, call)
			if err != nil {
				return figures{}, err
			}
			times = append(times, result.Sample.Seconds)
		}
		return figures{median: list.Median(times)}, nil
	}
	t := terminal.NewTable("median on "+b.name, "wrk", "perfkit", "apart", "")
	for _, row := range []struct {
		name        string
		concurrency int
		measure     func(int) (figures, error)
	}{{"single calls", 1, single}, {"1 in flight", 1, window}, {"8 in flight", 8, window}, {"", 32, window}} {
		var theirs, ours []figures
		for range turns {
			run, wrkErr := b.wrk(call.Size, row.concurrency, time.Second)
			own, err := row.measure(row.concurrency)
			if err := errors.Join(wrkErr, err); err != nil {
				return err
			}
			theirs, ours = append(theirs, run), append(ours, own)
		}
		if row.name == "" {
			throughput := func(f figures) float64 { return f.throughput }
			their, our := list.Median(list.Map(theirs, throughput)), list.Median(list.Map(ours, throughput))
			t.Add("throughput, 32 in flight", units.Rate(their), units.Rate(our), "", apart(our, their))
			continue
		}
		median := func(f figures) float64 { return f.median }
		their, our := list.Median(list.Map(theirs, median)), list.Median(list.Map(ours, median))
		t.Add(row.name, units.Seconds(their), units.Seconds(our), fmt.Sprintf("%+.0f µs", 1e6*(our-their)), apart(our, their))
	}
	return b.write(t)
}

func (b *bench) saturation() error {
	spec := profile.ForTarget(b.name, b.target())
	spec.Targets[0].Concurrency = saturation.Concurrency{Min: 1, Max: slices.Max(gridConcurrencies)}
	spec.MinSize, spec.MaxSize = b.sizes[0], slices.Max(b.sizes)
	if b.listed {
		spec.Sizes = b.sizes
	}
	// The goal is a fifth of the grid's time, and a user with that goal would say so.
	gridSeconds := float64(len(b.sizes)*len(gridConcurrencies)) * usualDuration.Seconds()
	spec.BudgetSeconds = 0.9 * gridSeconds / 5
	began, results := time.Now(), filepath.Join(b.dir, perfkit.ResultsFile)
	profiled, err := perfkit.Profile(context.Background(), results, []*profile.Spec{spec}, perfkit.RunOptions{})
	if err != nil {
		return err
	}
	took, m := time.Since(began).Seconds(), profiled.Models.Models[0]
	t := terminal.NewTable("saturation of "+b.name, "wrk", "perfkit", "apart")
	for _, size := range b.sizes {
		var their, our float64
		for _, concurrency := range gridConcurrencies {
			run, err := b.wrk(size, concurrency, b.duration)
			if err != nil {
				return err
			}
			their, our = max(their, run.throughput), max(our, m.UnderLoad(size, concurrency).Throughput)
		}
		t.Add("size "+units.Size(size), units.Rate(their), units.Rate(our), apart(our, their))
	}
	t.Add("time taken", units.Seconds(gridSeconds), units.Seconds(took), fmt.Sprintf("1/%.1f", gridSeconds/took))
	if err := b.write(t); err != nil || b.listed {
		return err
	}
	return b.unmeasured(m)
}

// unmeasured judges the model between the sizes and the concurrencies that a profile tends to choose.
func (b *bench) unmeasured(m *model.Model) error {
	t := terminal.NewTable("mean latency on "+b.name, "wrk", "predicted", "apart")
	for i, concurrency := range []int{3, 5, 7, 11, 13, 24, 3, 29} {
		step := i % (len(b.sizes) - 1)
		size := int64(math.Sqrt(float64(b.sizes[step]*b.sizes[step+1]))) + int64(i)
		run, err := b.wrk(size, concurrency, b.duration)
		if err != nil {
			return err
		}
		predicted := m.UnderLoad(size, concurrency).Seconds
		t.Add("size "+strconv.FormatInt(size, 10)+", "+strconv.Itoa(concurrency)+" in flight",
			units.Seconds(run.mean), units.Seconds(predicted), apart(predicted, run.mean))
	}
	return b.write(t)
}

func apart(ours, theirs float64) string { return fmt.Sprintf("%+.1f%%", 100*(ours/theirs-1)) }

func (b *bench) write(t *terminal.Table) error {
	defer fmt.Fprintln(b.out)
	return t.Write(b.out)
}
