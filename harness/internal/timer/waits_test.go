package timer

import (
	"math"
	"testing"
	"time"
)

func TestDelays(t *testing.T) {
	ms := func(n float64) time.Duration { return time.Duration(n * 1e6) }
	threads := func(times ...float64) (all []threadTime) {
		for i := 0; i < len(times); i += 2 {
			all = append(all, threadTime{ms(times[i]), ms(times[i+1])})
		}
		return all
	}
	run := func(wall, cpu time.Duration, threads []threadTime, late time.Duration, cores float64, l load) evidence {
		return evidence{wall: wall, cpu: cpu, threads: threads, late: late, cores: cores, load: l}
	}
	busy := load{others: 0.5}
	napping := run(ms(145), ms(42), threads(24, 65, 18, 50), 0, 2, busy)
	napping.asleep = ms(20)
	for name, c := range map[string]struct {
		evidence
		waited, stolen float64
	}{
		"alone":                 {run(ms(100), ms(100), threads(100, 0), 0, 2, load{}), 0, 0},
		"asleep, however busy":  {run(ms(100), ms(1), threads(1, 0), 0, 1, load{others: 1}), 0, 0},
		"beside a neighbour":    {run(ms(200), ms(100), threads(100, 100), 0, 1, busy), 100, 0},
		"before the gauge sees": {run(ms(200), ms(100), threads(100, 100), 0, 1, load{}), 100, 0},
		"waits, and sleeps":     {run(ms(300), ms(100), threads(100, 100), 0, 1, busy), 100, 0},
		"the timer is late":     {run(ms(5), ms(2), threads(2, 0), ms(3), 1, busy), 3, 0},
		"more threads than cpus": {
			run(ms(300), ms(300), threads(100, 200, 100, 200, 100, 200), 0, 1, load{}), 0, 0},
		"more threads, then a sleep": {
			run(ms(400), ms(200), threads(100, 100, 100, 100), 0, 1, load{}), 0, 0},
		"more threads, and a neighbour": {
			run(ms(300), ms(200), threads(100, 200, 100, 200), 0, 1, load{others: 0.33}), 100, 0},
		"two threads beside two neighbours": {run(ms(200), ms(200), threads(100, 100, 100, 100), 0, 2, busy), 100, 0},
		"one process after another":         {run(ms(400), ms(200), threads(100, 100, 100, 100), 0, 2, busy), 200, 0},
		"a task passed between threads":     {run(ms(125), ms(42), threads(24, 65, 18, 50), 0, 2, busy), 83, 0},
		"the same, and then a sleep":        {napping, 83, 0},
		"threads that were not seen":        {run(ms(200), ms(100), threads(10, 10), 0, 1, busy), 100, 0},
		"its own quota holds it back":       {run(ms(200), ms(100), threads(100, 100), 0, 0.5, load{}), 0, 0},
		"a hypervisor":                      {run(ms(125), ms(100), threads(100, 0), 0, 1, load{stolen: 0.2}), 0, 25},
		"a hypervisor, while it sleeps":     {run(ms(100), ms(1), threads(1, 0), 0, 1, load{stolen: 0.5}), 0, 1},
		"nothing seen":                      {run(ms(1), 0, nil, 0, 1, load{}), 0, 0},
	} {
		waited, stolen := c.delays()
		if waited <= 0 || math.Abs(waited.Seconds()*1e3-c.waited) > 0.5 || math.Abs(stolen.Seconds()*1e3-c.stolen) > 0.5 {
			t.Errorf("%s: waited %v and stolen %v, want %v ms and %v ms", name, waited, stolen, c.waited, c.stolen)
		}
	}
}
