// Sizing times perfkit fleet on ten machine types and a bursty trace of a million requests, beside simulating fleets in
// order of cost until one is on time. The machines and the traces are made up.
//
// The other method has a simulator of its own here, which gives up on a fleet as soon as too many requests are late.
// Its time is estimated from a sample of the fleets that cost less than perfkit's answer, or with -all taken on all.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

const (
	types, sizes          = 10, 14
	objective, percentile = 1.0, 99
)

var (
	binary   = flag.String("perfkit", "./perfkit", "the built command")
	requests = flag.Int("requests", 1_000_000, "in each trace")
	seed     = flag.Uint64("seed", 1, "of the machines and the traces")
	only     = flag.Float64("rate", 0, "the one mean rate to try, in requests a second")
	all      = flag.Bool("all", false, "simulate every cheaper fleet, which can take years")
)

func main() {
	flag.Parse()
	rates := []float64{10, 100, 1000}
	if *only > 0 {
		rates = []float64{*only}
	}
	t := terminal.NewTable("rate", "machines", "cost", "gap", "perfkit", "its CPU time", "cheaper fleets",
		"simulating them", "on time")
	for _, rate := range rates {
		row, err := newProblem(rate).compare()
		if err != nil {
			log.Fatal(err)
		}
		t.Add(append([]string{units.Rate(rate)}, row...)...)
	}
	if err := t.Write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

type problem struct {
	seconds  [sizes][types]float64
	cents    [types]int // an hour
	arrivals []float64
	sizes    []int
}

// newProblem has faster machines cost more and start a call more slowly, and bursts of up to four times the rate.
func newProblem(rate float64) *problem {
	p, random := &problem{}, rand.New(rand.NewPCG(*seed, 0))
	for j := range types {
		speed := math.Pow(1.4, float64(j))
		base, unit := 0.008*math.Sqrt(speed)*(0.7+0.6*random.Float64()), 1e-4/speed
		p.cents[j] = int(20 * math.Pow(speed, 0.85) * (0.85 + 0.3*random.Float64()))
		for k := range sizes {
			p.seconds[k][j] = base + unit*float64(int(1)<<k)
		}
	}
	now, until, current := 0.0, 0.0, 0.0
	for range *requests {
		if now >= until {
			until, current = now+30*random.ExpFloat64(), 0.8*rate
			if random.IntN(4) == 0 {
				until, current = now+10*random.ExpFloat64(), rate*(1.5+2.5*random.Float64())
			}
		}
		p.arrivals = append(p.arrivals, math.Round(now*1e6)/1e6)
		p.sizes = append(p.sizes, min(max(int(10.5+1.7*random.NormFloat64()), 0), sizes-1))
		now += random.ExpFloat64() / current
	}
	return p
}

func (p *problem) save(dir string) error {
	write := func(name string, fill func(w *bufio.Writer)) error {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		w := bufio.NewWriter(file)
		fill(w)
		return errors.Join(w.Flush(), file.Close())
	}
	return errors.Join(write("eet.csv", func(w *bufio.Writer) {
		fmt.Fprintln(w, "task_type,machine,seconds")
		for cell := range sizes * types {
			fmt.Fprintf(w, "t%d,m%d,%g\n", cell/types, cell%types, p.seconds[cell/types][cell%types])
		}
	}), write("prices.csv", func(w *bufio.Writer) {
		fmt.Fprintln(w, "machine,usd_per_hour")
		for j, cents := range p.cents {
			fmt.Fprintf(w, "m%d,%g\n", j, float64(cents)/100)
		}
	}), write("trace.csv", func(w *bufio.Writer) {
		fmt.Fprintln(w, "arrival_time,task_type")
		for i, at := range p.arrivals {
			fmt.Fprintf(w, "%.6f,t%d\n", at, p.sizes[i])
		}
	}))
}

func (p *problem) compare() (row []string, err error) {
	dir, err := os.MkdirTemp("", "perfkit-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := p.save(dir); err != nil {
		return nil, err
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	command := exec.Command(*binary, "fleet", in("eet.csv"), "--prices", in("prices.csv"), "--trace", in("trace.csv"),
		"--objective", fmt.Sprint(objective, "s"), "--percentile", fmt.Sprint(percentile), "--json", "--quiet")
	command.Stderr = os.Stderr
	began := time.Now()
	output, err := command.Output()
	took := time.Since(began).Seconds()
	var answer struct {
		Fleet map[string]int
		Cost  float64 `json:"usd_per_hour"`
		Gap   float64
	}
	if err := errors.Join(err, json.Unmarshal(output, &answer)); err != nil {
		return nil, err
	}
	var fleet [types]int
	machines := 0
	for j := range fleet {
		fleet[j] = answer.Fleet[fmt.Sprint("m", j)]
		machines += fleet[j]
	}
	if !p.onTime(fleet) {
		return nil, fmt.Errorf("%v is not on time", fleet)
	}
	cheaper, seconds, onTime := p.inOrderOfCost(int(math.Round(100*answer.Cost)) - 1)
	cpu := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return []string{fmt.Sprint(machines), units.Dollars(answer.Cost) + "/h", units.Percent(answer.Gap),
		units.Seconds(took), units.Seconds(cpu.Seconds()),
		fmt.Sprintf("%.3g", cheaper), fmt.Sprintf("%.3g s", seconds), onTime}, nil
}

// inOrderOfCost returns how many fleets cost at most so many cents, the time to simulate them, and how many of them
// were on time.
func (p *problem) inOrderOfCost(cents int) (fleets, seconds float64, onTime string) {
	within := make([][]float64, types+1) // the fleets of the types from j on that cost at most c
	for j := types; j >= 0; j-- {
		within[j] = make([]float64, cents+1)
		for c := range within[j] {
			within[j][c] = 1
			if j < types {
				within[j][c] = within[j+1][c]
			}
			if j < types && c >= p.cents[j] {
				within[j][c] += within[j][c-p.cents[j]]
			}
		}
	}
	fleets = within[0][cents]
	sample, passed, began := min(fleets, 300), 0, time.Now()
	if *all {
		sample = fleets
	}
	for k := 0.5; k < sample; k++ {
		var fleet [types]int
		rank, left := k/sample*fleets, cents
		for j := range fleet {
			for ; rank >= within[j+1][left] && left >= p.cents[j]; fleet[j]++ {
				rank, left = rank-within[j+1][left], left-p.cents[j]
			}
		}
		if p.onTime(fleet) {
			passed++
		}
	}
	return fleets, time.Since(began).Seconds() / sample * fleets, fmt.Sprintf("%d of %.0f", passed, sample)
}

// onTime gives each request to the machine that is free first, with a heap of them.
func (p *problem) onTime(fleet [types]int) bool {
	type machine struct {
		free float64
		kind int
	}
	var heap []machine
	for j, count := range fleet {
		for range count {
			heap = append(heap, machine{float64(len(heap)) - 1e9, j})
		}
	}
	allowed := len(p.arrivals) * (100 - percentile) / 100
	for i := 0; i < len(p.arrivals) && allowed >= 0 && heap != nil; i++ {
		m, at := heap[0], 0
		m.free = max(m.free, p.arrivals[i]) + float64(float32(p.seconds[p.sizes[i]][m.kind]))
		if m.free-p.arrivals[i] > objective+1e-6 {
			allowed--
		}
		for child := 1; child < len(heap); at, child = child, 2*child+1 {
			if child+1 < len(heap) && heap[child+1].free < heap[child].free {
				child++
			}
			if heap[child].free >= m.free {
				break
			}
			heap[at] = heap[child]
		}
		heap[at] = m
	}
	return allowed >= 0 && heap != nil
}
