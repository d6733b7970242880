// Sidebyside times three real commands with hyperfine's scan and with perfkit,
// and judges both on a separate, dense measurement.
//
//	go build ./cmd/perfkit && go run ./bench/sidebyside -perfkit ./perfkit
//
// Run it on a quiet machine. It takes about five minutes and 2 GiB of temporary files.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

const (
	smallest   = 8 << 10
	scanSizes  = 16
	denseSizes = 41 // it shares only a few sizes with the scan
)

// subject is a command that reads the file named FILE and prints next to nothing,
// since the two tools do different things with output.
type subject struct {
	name    string
	words   []string
	largest int64
}

var subjects = []subject{
	{"sha256sum", []string{"sha256sum", "FILE"}, 256 << 20},
	{"gzip", []string{"sh", "-c", "exec gzip <FILE >/dev/null"}, 16 << 20},
	{"sort", []string{"sort", "--parallel=1", "-o", "/dev/null", "FILE"}, 32 << 20},
}

// bench is one subject's run, in a folder of its own that holds the text that inputs are cut from.
type bench struct {
	subject
	perfkit, dir string
	short        bool
}

// outcome is what one tool took and what it predicts.
type outcome struct {
	tool        string
	wall        time.Duration
	runs, sizes int
	predict     func(size int64) float64
}

func main() {
	perfkit := flag.String("perfkit", "perfkit", "the perfkit binary")
	short := flag.Bool("short", false, "try it out on small files with few runs; the figures mean nothing")
	flag.Parse()
	table := terminal.NewTable("command", "tool", "sizes", "runs", "wall time", "of hyperfine's", "error")
	for _, s := range subjects {
		if *short {
			s.largest /= 64
		}
		if err := (bench{subject: s, perfkit: *perfkit, short: *short}).run(table); err != nil {
			log.Fatalf("%s: %v", s.name, err)
		}
	}
	if err := table.Write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func (b bench) run(table *terminal.Table) (err error) {
	b.dir, err = os.MkdirTemp("", "sidebyside-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := os.WriteFile(b.path("text"), text(b.largest), 0o666); err != nil {
		return err
	}
	log.Println("measuring", b.name)
	scan, scanErr := b.scan()
	truth, denseErr := b.dense() // between the two tools, so that drift favours neither
	usual, usualErr := b.profile()
	fine, fineErr := b.profile("--accuracy", "1%")
	if err := errors.Join(scanErr, denseErr, usualErr, fineErr); err != nil {
		return err
	}
	for _, o := range []outcome{scan, usual, fine} {
		var miss float64
		for _, p := range truth {
			miss += math.Abs(o.predict(p.Size)/p.Seconds-1) / float64(len(truth))
		}
		table.Add(b.name, o.tool, strconv.Itoa(o.sizes), strconv.Itoa(o.runs), units.Seconds(o.wall.Seconds()),
			units.Percent(o.wall.Seconds()/scan.wall.Seconds()), units.Percent(miss))
	}
	return nil
}

// scan runs hyperfine with its default number of runs, and joins its means by straight lines in log-log space.
func (b bench) scan() (outcome, error) {
	var flags []string
	if b.short {
		flags = []string{"--runs", "2"}
	}
	began := time.Now()
	samples, err := b.hyperfine(b.grid(scanSizes), flags...)
	if err != nil {
		return outcome{}, err
	}
	o := outcome{tool: "hyperfine", wall: time.Since(began), runs: len(samples), sizes: scanSizes}
	times := map[int64][]float64{}
	for _, s := range samples {
		times[s.Size] = append(times[s.Size], s.Seconds)
	}
	var logSizes, logTimes []float64
	for _, size := range b.grid(scanSizes) {
		logSizes, logTimes = append(logSizes, math.Log(float64(size))), append(logTimes,
			math.Log(stat.Mean(times[size], nil)))
	}
	var line interp.PiecewiseLinear
	o.predict = func(size int64) float64 { return math.Exp(line.Predict(math.Log(float64(size)))) }
	return o, line.Fit(logSizes, logTimes)
}

// dense measures the truth in shuffled passes over many sizes. hyperfine times it, so any bias of a timer counts
// against perfkit.
func (b bench) dense() ([]clean.Point, error) {
	passes := 10
	if b.short {
		passes = 1
	}
	order := slices.Repeat(b.grid(denseSizes), passes)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	samples, err := b.hyperfine(order, "--runs", "1")
	return clean.Curve(samples).Points, err
}

// hyperfine makes a file of each size and times the command on each, in the order given.
func (b bench) hyperfine(sizes []int64, flags ...string) ([]datasets.Sample, error) {
	var values []string
	for _, size := range sizes {
		value := strconv.FormatInt(size, 10)
		if !slices.Contains(values, value) {
			if err := b.cut(size, b.path(value)); err != nil {
				return nil, err
			}
			defer os.Remove(b.path(value))
		}
		values = append(values, value)
	}
	line := "'" + strings.Join(b.command(b.path("{size}")), "' '") + "'"
	err := execute("hyperfine", append(flags, "-N", "-L", "size", strings.Join(values, ","),
		"--export-json", b.path("scan.json"), line)...)
	if err != nil {
		return nil, err
	}
	curves, _, err := formats.Read([]string{b.path("scan.json")}, formats.Options{})
	if err != nil {
		return nil, err
	}
	return curves[0].Samples, nil
}

// profile runs perfkit and fits its results. Its wall time includes making the files, as hyperfine's does.
func (b bench) profile(flags ...string) (outcome, error) {
	began, results := time.Now(), b.path("results.parquet")
	err := execute(b.perfkit, slices.Concat([]string{"profile", "--force", "-o", results,
		"--sizes", fmt.Sprintf("%d..%d", smallest, b.largest),
		"--prepare", fmt.Sprintf("sh -c 'head -c {size} %s >{dir}/input'", b.path("text"))},
		flags, []string{"--"}, b.command("{dir}/input"))...)
	if err != nil {
		return outcome{}, err
	}
	curves, _, err := formats.Read([]string{results}, formats.Options{})
	if err != nil {
		return outcome{}, err
	}
	set, err := model.Fit(curves, model.Options{})
	if err != nil {
		return outcome{}, err
	}
	m := set.Models[0]
	return outcome{strings.TrimSpace("perfkit " + strings.Join(flags, " ")),
		time.Since(began), len(curves[0].Samples), len(m.Points),
		func(size int64) float64 { return m.Predict(size).Seconds }}, nil
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b bench) command(file string) []string {
	words := slices.Clone(b.words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "FILE", file)
	}
	return words
}

func (b bench) grid(count int) []int64 {
	var sizes []int64
	for _, size := range floats.LogSpan(make([]float64, count), smallest, float64(b.largest)) {
		sizes = append(sizes, int64(math.Round(size)))
	}
	return sizes
}

// cut writes the start of the text to a file.
func (b bench) cut(size int64, path string) error {
	from, err := os.Open(b.path("text"))
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.CopyN(to, from, size)
	return errors.Join(err, to.Close())
}

// text returns lines of random numbers, which are worth sorting and compressing.
func text(size int64) []byte {
	random, lines := rand.New(rand.NewPCG(1, 2)), make([]byte, 0, size+32)
	for int64(len(lines)) < size {
		lines = append(strconv.AppendUint(lines, random.Uint64(), 10), '\n')
	}
	return lines[:size]
}

func execute(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}
