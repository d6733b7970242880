// Package sweep sets HEET against the makespans of many fleets, as Figures 1, 4 and 5 of its paper do.
// The makespans are those of real runs, or else simulated.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/schedule/latency"
)

// Limits on a sweep.
const (
	MaxFleets = 1000    // more are sampled
	MaxTasks  = 100_000 // in a simulated bag
	maxTimes  = 1 << 26 // tasks times machine types
	// DefaultMost is how many machines of each type a sweep goes up to, unless it is told.
	DefaultMost = 5
	bags        = 5 // for each fleet, as in the paper
)

// Options say which fleets to set side by side.
type Options struct {
	Runs  []eet.Run // real ones, in place of a simulation; repeats of a fleet and a bag are averaged
	Most  eet.Fleet // simulate the fleets that have no more of any type; nil for DefaultMost of each
	Tasks int       // in a simulated bag; 0 means [sizing.DefaultTasks]
	Seed  uint64

	Calibration *eet.Calibration // its overhead goes into the simulation and the expected makespan; may be nil
	Prices      *pricing.List    // may be nil
	Throughput  float64          // if above 0, the cheapest of the fleets that deliver it is picked
}

// Point is one fleet. Its throughput is its tasks over its makespan.
type Point struct {
	Fleet                   map[string]int   `json:"fleet"`
	Machines                int              `json:"machines"`
	Tasks                   int              `json:"tasks"`
	MakespanSeconds         float64          `json:"makespan_seconds"`
	Throughput              float64          `json:"throughput"`
	HEETSeconds             float64          `json:"heet_seconds"`
	SHEETSeconds            float64          `json:"s_heet_seconds"`
	ExpectedMakespanSeconds float64          `json:"expected_makespan_seconds"`
	Means                   sizing.Baselines `json:"means"` // of the cells that can run
	USDPerHour              *float64         `json:"usd_per_hour,omitempty"`

	Counts eet.Fleet `json:"-"`
}

// The measures that are not plain means of the matrix.
const (
	Expected = "expected makespan"
	HEET     = "HEET"
)

// Measure is a way to predict a makespan.
type Measure struct {
	Name  string  `json:"measure"`
	Error float64 `json:"error"` // the mean relative error of the makespan: 1 less the paper's accuracy
	// Ordered is the share of pairs of fleets with different throughputs that it puts in the right order.
	Ordered float64 `json:"ordered"`

	// Seconds gives the time between the ends of two tasks that the measure implies.
	Seconds func(Point) float64 `json:"-"`
}

// Result is the fleets, and how well each measure predicted them.
type Result struct {
	Measured bool      `json:"measured"` // the makespans are of real runs
	Sampled  bool      `json:"sampled"`  // there were more than MaxFleets to choose from
	Measures []Measure `json:"measures"`
	Cheapest *Point    `json:"cheapest,omitempty"` // for Options.Throughput
	Points   []Point   `json:"fleets"`

	Matrix *eet.Matrix `json:"-"`
	Goal   float64     `json:"-"` // Options.Throughput
}

// Run sweeps fleets on a mix. Those that cannot run all of it are left out.
func Run(ctx context.Context, m *eet.Matrix, mix eet.Mix, opts Options) (*Result, error) {
	if err := (eet.System{Matrix: m, Fleet: m.OneOfEach(), Mix: mix}).Check(); err != nil {
		return nil, err
	}
	r, runs := &Result{Matrix: m, Measured: opts.Runs != nil, Goal: opts.Throughput}, opts.Runs
	var offers []sizing.Offer
	var overhead float64
	var err error
	if opts.Calibration != nil {
		overhead = opts.Calibration.OverheadSeconds
	}
	if opts.Prices != nil {
		offers, err = sizing.Offers(m, opts.Prices)
	}
	if err == nil && !r.Measured {
		runs, r.Sampled, err = simulate(ctx, m, mix, overhead, opts)
	}
	if err != nil {
		return nil, err
	}
	calibrated := m.WithOverhead(overhead)
	for _, same := range list.GroupBy(runs, func(run eet.Run) string { return fmt.Sprint(run.Fleet, run.Tasks) }) {
		p := newPoint(eet.System{Matrix: m, Fleet: same[0].Fleet, Mix: mix}, same)
		p.ExpectedMakespanSeconds = eet.System{Matrix: calibrated, Fleet: p.Counts, Mix: mix}.ExpectedMakespanSeconds(p.Tasks)
		for j, offer := range offers {
			p.USDPerHour = new(*cmp.Or(p.USDPerHour, new(0.0)) + offer.USDPerHour*float64(p.Counts[j]))
		}
		r.Points = append(r.Points, p)
	}
	if len(r.Points) < 2 {
		return nil, input.Errorf("a sweep needs at least two fleets that can run the whole mix, and has %d", len(r.Points))
	}
	r.Measures = judge(r.Points)
	if enough := list.Where(r.Points, r.Meets); opts.Throughput > 0 && offers != nil && enough != nil {
		r.Cheapest = new(slices.MinFunc(enough, func(a, b Point) int { return cmp.Compare(*a.USDPerHour, *b.USDPerHour) }))
	}
	return r, nil
}

// Meets reports whether a fleet delivers the throughput that was asked for.
func (r *Result) Meets(p Point) bool { return p.Throughput >= r.Goal }

func simulate(ctx context.Context, m *eet.Matrix, mix eet.Mix, overhead float64, o Options) ([]eet.Run, bool, error) {
	tasks := cmp.Or(o.Tasks, sizing.DefaultTasks)
	if most := min(MaxTasks, maxTimes/len(m.MachineTypes)); tasks < 1 || tasks > most {
		return nil, false, input.Errorf("a sweep simulates bags of 1 to %d tasks: lower Options.Tasks", most)
	}
	if o.Most == nil {
		o.Most = slices.Repeat(eet.Fleet{DefaultMost}, len(m.MachineTypes))
	}
	fleets, sampled := fleetsUpTo(o.Most, rand.New(rand.NewPCG(o.Seed, 0)))
	fleets = list.Where(fleets, func(f eet.Fleet) bool {
		return eet.System{Matrix: m, Fleet: f, Mix: mix}.Stranded() == nil
	})
	runs := make([]eet.Run, bags*len(fleets))
	for b := 0; b < bags && ctx.Err() == nil; b++ {
		bag := latency.NewBag(m, mix, tasks, latency.Options{OverheadSeconds: overhead, Seed: o.Seed*bags + uint64(b)})
		parallel.For(len(fleets), func(k int) {
			runs[b*len(fleets)+k] = eet.Run{Fleet: fleets[k], Tasks: tasks, MakespanSeconds: bag.MakespanSeconds(fleets[k])}
		})
	}
	return runs, sampled, ctx.Err()
}

// fleetsUpTo lists every fleet within some counts, or if they are too many a sample that has small and large ones.
func fleetsUpTo(most eet.Fleet, random *rand.Rand) (fleets []eet.Fleet, sampled bool) {
	all := 1.0
	for _, count := range most {
		all *= float64(count + 1)
	}
	sampled = all-1 > MaxFleets
	for code := 1; code < int(min(all, MaxFleets+1)); code++ {
		rest, scale := code, random.Float64()
		fleets = append(fleets, list.Map(most, func(count int) (machines int) {
			if sampled {
				return min(count, int(scale*random.Float64()*float64(count)+random.Float64()))
			}
			machines, rest = rest%(count+1), rest/(count+1)
			return machines
		}))
	}
	return fleets, sampled
}

func newPoint(s eet.System, runs []eet.Run) Point {
	score := s.Score()
	p := Point{
		Fleet: map[string]int{}, Counts: s.Fleet, Machines: s.Fleet.Machines(), Tasks: runs[0].Tasks,
		MakespanSeconds: stat.Mean(list.Map(runs, func(r eet.Run) float64 { return r.MakespanSeconds }), nil),
		HEETSeconds:     score.HEETSeconds, SHEETSeconds: score.SHEETSeconds, Means: sizing.PlainMeans(s),
	}
	p.Throughput = float64(p.Tasks) / p.MakespanSeconds
	for j, name := range s.Matrix.MachineTypes {
		p.Fleet[name] = s.Fleet[j]
	}
	return p
}

func judge(points []Point) []Measure {
	measures := []Measure{
		{Name: Expected, Seconds: func(p Point) float64 { return p.ExpectedMakespanSeconds / float64(p.Tasks) }},
		{Name: HEET, Seconds: func(p Point) float64 { return p.SHEETSeconds }},
		{Name: "arithmetic mean", Seconds: func(p Point) float64 { return p.Means.ArithmeticSeconds / float64(p.Machines) }},
		{Name: "geometric mean", Seconds: func(p Point) float64 { return p.Means.GeometricSeconds / float64(p.Machines) }},
		{Name: "harmonic mean", Seconds: func(p Point) float64 { return p.Means.HarmonicSeconds / float64(p.Machines) }},
	}
	for k := range measures {
		m, pairs := &measures[k], 0.0
		seconds := list.Map(points, m.Seconds)
		for a, p := range points {
			m.Error += math.Abs(seconds[a]*p.Throughput-1) / float64(len(points))
			for b := range a {
				if order := cmp.Compare(points[b].Throughput, p.Throughput); order != 0 {
					pairs++
					m.Ordered += float64(1+order*cmp.Compare(seconds[a], seconds[b])) / 2
				}
			}
		}
		m.Ordered /= max(1, pairs)
	}
	return measures
}
