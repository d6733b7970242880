package latency

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/traffic"
)

var cannot = math.Inf(1)

func matrixOf(seconds ...[]float64) *eet.Matrix {
	m := &eet.Matrix{Seconds: seconds}
	for i := range seconds {
		m.TaskTypes = append(m.TaskTypes, fmt.Sprint("t", i))
	}
	for j := range seconds[0] {
		m.MachineTypes = append(m.MachineTypes, fmt.Sprint("m", j))
	}
	return m
}

// pricesOf limits each type to so many machines, if that is above 0.
func pricesOf(names []string, most int, usdPerHour ...float64) *pricing.List {
	var prices []pricing.Price
	for j, name := range names {
		prices = append(prices, pricing.Price{Name: name, USDPerHour: usdPerHour[j]})
		if most > 0 {
			prices[j].MaxCount = &most
		}
	}
	return testkit.Must(pricing.Merge("", prices))
}

// erlangOnTime is the share of an M/M/c queue's requests that end within t, with a mean service time of 1.
func erlangOnTime(c int, load, t float64) float64 {
	if load >= float64(c) {
		return 0
	}
	blocked := 1.0 // Erlang B
	for k := 1; k <= c; k++ {
		blocked = load * blocked / (float64(k) + load*blocked)
	}
	waits, drain := blocked/(1-load/float64(c)*(1-blocked)), float64(c)-load // Erlang C
	afterWait := (1 + t) * math.Exp(-t)
	if math.Abs(drain-1) > 1e-9 {
		afterWait = (drain*math.Exp(-t) - math.Exp(-drain*t)) / (drain - 1)
	}
	return 1 - (1-waits)*math.Exp(-t) - waits*afterWait
}

func TestErlangsFormulaAgrees(t *testing.T) {
	t.Parallel()
	m, random, covered := matrixOf([]float64{1}), rand.New(rand.NewPCG(1, 2)), 0
	const cases = 20
	for seed := range uint64(cases) {
		load, objective := 0.3+12*random.Float64(), 3+2*random.Float64()
		percentile := 80 + 13*random.Float64()
		requests := testkit.Must(traffic.Poisson(traffic.MixOfTasks(m.EvenMix()), load, objective, seed))
		r := testkit.Must(Cheapest(t.Context(), FromMatrix(m), requests, pricesOf(m.MachineTypes, 0, 1), Options{
			ObjectiveSeconds: objective, Percentile: percentile, Noise: &noise.Distribution{Shape: noise.Exponential, Spread: 1},
			Seed: seed,
		}))
		const sampling = 0.015
		count := r.Counts[0]
		exact, fewer := erlangOnTime(count, load, objective), erlangOnTime(count-1, load, objective)
		if math.Abs(r.OnTime-exact) > sampling || exact < percentile/100-sampling || fewer > percentile/100+sampling {
			t.Errorf("load %.2f, %.1f%% within %.2f: %d machines with %.4f on time; Erlang gives %.4f, and %.4f with one fewer",
				load, percentile, objective, count, r.OnTime, exact, fewer)
		}
		if r.OnTimeLow <= exact && exact <= r.OnTimeHigh {
			covered++
		}
	}
	if covered < cases*3/4 {
		t.Errorf("the 90%% interval held Erlang's share in %d of %d cases", covered, cases)
	}
}

// byEvents is a shared queue as it really works, written without the shortcut of [queue]. It returns the late requests.
func byEvents(m *eet.Matrix, r *traffic.Requests, fleet []int, objective float64, taken func(int) bool) (late int) {
	var kinds, waiting []int
	for j, count := range fleet {
		kinds = append(kinds, slices.Repeat([]int{j}, count)...)
	}
	free, busy := make([]float64, len(kinds)), make([]bool, len(kinds))
	seconds := func(i, machine int) float64 { return m.Seconds[r.Kinds[r.Kind[i]].Type][kinds[machine]] }
	start := func(i, machine int, now float64) {
		busy[machine], free[machine] = true, now+seconds(i, machine)
		if free[machine]-r.Arrivals[i] > objective {
			late++
		}
	}
	earliest := func(among func(int) bool) int {
		first := -1
		for machine := range kinds {
			if among(machine) && (first < 0 || free[machine] < free[first]) {
				first = machine
			}
		}
		return first
	}
	advance := func(to float64) {
		for {
			machine := earliest(func(k int) bool { return busy[k] && free[k] <= to })
			if machine < 0 {
				return
			}
			busy[machine] = false
			if at := slices.IndexFunc(waiting, func(i int) bool { return eet.CanRun(seconds(i, machine)) }); at >= 0 {
				start(waiting[at], machine, free[machine])
				waiting = slices.Delete(waiting, at, at+1)
			}
		}
	}
	for i, now := range r.Arrivals {
		if !taken(i) {
			continue
		}
		advance(now)
		if machine := earliest(func(k int) bool { return !busy[k] && eet.CanRun(seconds(i, k)) }); machine >= 0 {
			start(i, machine, now)
		} else {
			waiting = append(waiting, i)
		}
	}
	advance(math.MaxFloat64)
	return late + len(waiting)
}

func all(int) bool { return true }

// small is a problem that can be solved by trying everything. Its times are exact in single precision.
type small struct {
	m        *eet.Matrix
	requests *traffic.Requests
	prices   []float64
	most     int
	opts     Options
}

func drawSmall(t *rapid.T) small {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	tasks, types := 1+random.IntN(4), 1+random.IntN(3)
	s, gaps := small{requests: &traffic.Requests{}, most: 2 + random.IntN(3)}, random.IntN(3) == 0
	seconds := make([][]float64, tasks)
	for i := range seconds {
		s.requests.Kinds = append(s.requests.Kinds, traffic.Kind{Type: int32(i)})
		for range types {
			cell := float64(1+random.IntN(96)) / 64
			if gaps && random.IntN(4) == 0 {
				cell = cannot
			}
			seconds[i] = append(seconds[i], cell)
		}
	}
	for range types {
		s.prices = append(s.prices, float64(random.IntN(30))/10)
	}
	now, gap := 0.0, 0.15+random.Float64()/2
	for i := range 20 + random.IntN(130) {
		s.requests.Arrivals = append(s.requests.Arrivals, now)
		s.requests.Kind = append(s.requests.Kind, int32((i+random.IntN(1+i/tasks*tasks))%tasks)) // each comes at first
		now += gap * random.ExpFloat64() * []float64{0.2, 1.8}[i/16%2]
	}
	s.m = matrixOf(seconds...)
	s.opts = Options{ObjectiveSeconds: 0.801 + 3*random.Float64(), Percentile: []float64{75, 90, 99}[random.IntN(3)]}
	return s
}

func (s small) solve(t *rapid.T, routing sizing.Routing) (*Result, int) {
	s.opts.Routing = routing
	r, err := Cheapest(t.Context(), FromMatrix(s.m), s.requests, pricesOf(s.m.MachineTypes, s.most, s.prices...), s.opts)
	if err != nil || r.Gap != 0 {
		t.Fatalf("no proven answer: %+v, %v", r, err)
	}
	return r, allowance(len(s.requests.Kind), s.opts.Percentile)
}

// serves reports whether a fleet can run each of some requests that any machine can.
func (s small) serves(fleet eet.Fleet, taken func(int) bool) bool {
	for i, kind := range s.requests.Kind {
		if row := s.m.Seconds[kind]; taken(i) && fleet.Rate(row) == 0 && eet.CanRun(slices.Min(row)) {
			return false
		}
	}
	return true
}

// eachFleet visits every count from 0 to most of each type.
func eachFleet(types, most int, visit func([]int)) {
	for code := range int(math.Pow(float64(most+1), float64(types))) {
		fleet := make([]int, types)
		for j := range fleet {
			fleet[j], code = code%(most+1), code/(most+1)
		}
		visit(fleet)
	}
}

func costOf(r *Result) float64 {
	if r.Fleet == nil {
		return math.Inf(1)
	}
	return *r.USDPerHour
}

func TestTheSharedQueuesFleetIsTheCheapestOfAll(t *testing.T) {
	t.Parallel()
	testkit.Check(t, func(t *rapid.T) {
		s := drawSmall(t)
		r, allowed := s.solve(t, sizing.FCFS)
		best := math.Inf(1)
		eachFleet(len(s.prices), s.most, func(fleet []int) {
			if s.serves(fleet, all) && byEvents(s.m, s.requests, fleet, s.opts.ObjectiveSeconds, all) <= allowed {
				best = min(best, dot(fleet, s.prices))
			}
		})
		if got := costOf(r); got != best && math.Abs(got-best) > 1e-9 {
			t.Fatalf("%v costs %g (%s), and the cheapest %g", r.Counts, got, r.Reason, best)
		}
		if r.Fleet != nil {
			late := byEvents(s.m, s.requests, r.Counts, s.opts.ObjectiveSeconds, all)
			if want := 1 - float64(late)/float64(len(s.requests.Kind)); math.Abs(r.OnTime-want) > 1e-12 || late > allowed {
				t.Fatalf("%g on time, and by events %g", r.OnTime, want)
			}
		}
	})
}

func TestNoBoundRulesOutAFleetThatIsOnTime(t *testing.T) {
	t.Parallel()
	testkit.Check(t, func(t *rapid.T) {
		s := drawSmall(t)
		offers := testkit.Must(sizing.Offers(s.m, pricesOf(s.m.MachineTypes, s.most, s.prices...)))
		p := testkit.Must(newStudy(FromMatrix(s.m), s.requests, offers, s.opts)).
			problem(t.Context(), s.opts.ObjectiveSeconds, 0)
		overhang := rapid.Float64Range(0.01, 3).Draw(t, "overhang")
		eachFleet(len(s.prices), s.most, func(fleet []int) {
			if p.onTime(fleet) && !(p.cut(fleet, p.speeds(), overhang).allows(fleet) &&
				p.cut(p.most, p.prices, overhang).allows(fleet)) {
				t.Fatalf("%v is on time, and ruled out", fleet)
			}
		})
	})
}

func TestTheRoutedFleetIsTheCheapestOfAllThatCutTheBins(t *testing.T) {
	t.Parallel()
	testkit.Check(t, func(t *rapid.T) {
		s := drawSmall(t)
		r, allowed := s.solve(t, BySize)
		offers := testkit.Must(sizing.Offers(s.m, pricesOf(s.m.MachineTypes, s.most, s.prices...)))
		p := testkit.Must(newStudy(FromMatrix(s.m), s.requests, offers, s.opts)).
			problem(t.Context(), s.opts.ObjectiveSeconds, 0)
		b := newBins(p, FromMatrix(s.m), s.requests)
		var cheapest func(from, late, used int) float64
		cheapest = func(from, late, used int) float64 {
			if late > allowed {
				return math.Inf(1)
			} else if from == len(b.pieces) {
				return 0
			}
			best := math.Inf(1)
			for to := from + 1; to <= len(b.pieces); to++ {
				for j := range s.prices {
					load := p.part(b.requests(from, to), j).machines[0].mean * float64(len(b.requests(from, to))) /
						(s.requests.Seconds() + s.opts.ObjectiveSeconds)
					for count := max(1, int(math.Ceil(load))); count <= s.most && used&(1<<j) == 0; count++ {
						fleet := with(make([]int, len(s.prices)), j, count)
						taken := func(i int) bool { return int(b.of[i]) >= from && int(b.of[i]) < to }
						if s.serves(fleet, taken) {
							more := byEvents(s.m, s.requests, fleet, s.opts.ObjectiveSeconds, taken)
							best = min(best, float64(count)*s.prices[j]+cheapest(to, late+more, used|1<<j))
						}
					}
				}
			}
			return best
		}
		best := min(cheapest(0, 0, 0), p.cost(p.bestSingle()))
		if got := costOf(r); got != best && math.Abs(got-best) > 1e-9 {
			t.Fatalf("%v costs %g, and the cheapest %g", r.Counts, got, best)
		}
		if r.Fleet != nil && r.OnTime < s.opts.Percentile/100-1e-9 {
			t.Fatalf("only %g are on time", r.OnTime)
		}
	})
}

// steady is requests of each task type in turn, evenly spaced.
func steady(count, tasks int, gap float64) *traffic.Requests {
	r := &traffic.Requests{Kinds: traffic.MixOfTasks(make(eet.Mix, tasks)).Kinds}
	for i := range count {
		r.Arrivals, r.Kind = append(r.Arrivals, float64(i)*gap), append(r.Kind, int32(i%tasks))
	}
	return r
}

func TestKnownFleets(t *testing.T) {
	t.Parallel()
	one, two := matrixOf([]float64{0.1}), matrixOf([]float64{0.1, 0.1}, []float64{5, 0.1})
	random := testkit.Must(traffic.Poisson(traffic.MixOfTasks(two.EvenMix()), 14, 1, 1))
	for name, c := range map[string]struct {
		m        *eet.Matrix
		requests *traffic.Requests
		most     int
		opts     Options
		want     string
	}{
		"a task may take just the objective": {one, steady(100, 1, 1), 0, Options{ObjectiveSeconds: 0.1}, "[1]"},
		"a bag in three rounds": {
			one, steady(30, 1, 0), 0, Options{ObjectiveSeconds: 0.3, Percentile: 99}, "[10]",
		},
		"headroom": {
			one, steady(999, 1, 0.1), 0, Options{ObjectiveSeconds: 0.1, Headroom: 1.5}, "[3]",
		},
		"a slow machine only hurts a queue": {two, random, 0, Options{ObjectiveSeconds: 1}, "[0 2]"},
		"and helps if it gets the small ones": {
			two, random, 0, Options{ObjectiveSeconds: 1, Routing: BySize}, "[1 1]"},
		"too tight": {one, steady(9, 1, 1), 0, Options{ObjectiveSeconds: 0.05}, "no objective below 100 ms"},
		"too few": {
			one, steady(30, 1, 0), 2, Options{ObjectiveSeconds: 0.3}, "answer 20% in time for $2.00/h; raise a max_count",
		},
		"an overhead": {one, steady(99, 1, 0.1), 0, Options{ObjectiveSeconds: 0.2, OverheadSeconds: 0.05}, "[2]"},
	} {
		prices := pricesOf(c.m.MachineTypes, c.most, 1, 10)
		r := testkit.Must(Cheapest(t.Context(), FromMatrix(c.m), c.requests, prices, c.opts))
		if got := fmt.Sprint(r.Counts, r.Reason); !strings.Contains(got, c.want) || r.Gap != 0 {
			t.Errorf("%s: %s with a gap of %g, want %s", name, got, r.Gap, c.want)
		}
	}
}

func TestASteadyRateNeedsAFleetThatKeepsUp(t *testing.T) {
	t.Parallel()
	m := matrixOf([]float64{1})
	requests := testkit.Must(traffic.Poisson(traffic.MixOfTasks(m.EvenMix()), 2.001, 0, 1))
	r := testkit.Must(Cheapest(t.Context(), FromMatrix(m), requests, pricesOf(m.MachineTypes, 0, 1),
		Options{ObjectiveSeconds: 1e4, Frontier: true}))
	for _, point := range r.Frontier {
		if point.Counts[0] != 3 {
			t.Errorf("%v machines for 2.001 s of work a second, within %g s", point.Counts, point.ObjectiveSeconds)
		}
	}
}
