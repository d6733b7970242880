package mapping_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/schedule/mapping"
)

func twoSlots(counts []int, seconds, watts [][]float64) *mapping.Problem {
	return &mapping.Problem{
		Seconds: seconds, Watts: watts, Clusters: mapping.Fleet([]string{"A", "B"}, []int{1, 1}),
		Tasks: testkit.Must(mapping.Bag([]string{"s", "t"}[:len(counts)], counts)),
	}
}

func emrsa(p *mapping.Problem, algorithm mapping.Algorithm, deadline float64) *mapping.Report {
	return testkit.Must(mapping.NewReport(p, mapping.Options{Algorithm: algorithm, Deadline: deadline}))
}

func TestEMRSAFillsTheFrugalSlotUpToTheDeadline(t *testing.T) {
	p := twoSlots([]int{4}, [][]float64{{2, 1}}, [][]float64{{0.5, 3}}) // 1 J on A and 3 J on B
	for _, algorithm := range []mapping.Algorithm{mapping.EMRSAI, mapping.EMRSAII} {
		for deadline, want := range map[float64]float64{8: 4, 4: 8} {
			if got := emrsa(p, algorithm, deadline); *got.Joules != want || !*got.MeetsDeadline {
				t.Errorf("%s uses %g J in %g s, want %g J in %g s", algorithm, *got.Joules, got.Makespan, want, deadline)
			}
		}
		if got := emrsa(p, algorithm, 2); *got.MeetsDeadline {
			t.Errorf("%s claims to end in %g s", algorithm, got.Makespan)
		}
	}
}

func TestEMRSARanksByTheLeastOrTheMeanRate(t *testing.T) {
	p := twoSlots([]int{1, 1}, [][]float64{{1, 1}, {1, 1}}, [][]float64{{1, 3}, {9, 3}})
	first, second := *emrsa(p, mapping.EMRSAI, 9).Joules, *emrsa(p, mapping.EMRSAII, 9).Joules
	if first != 10 || second != 6 {
		t.Errorf("they use %g J and %g J, want 10 and 6", first, second)
	}
}

func TestFrugalRanksByEnergyWhereEMRSARanksByPower(t *testing.T) {
	p := twoSlots([]int{3}, [][]float64{{10, 1}}, [][]float64{{1, 5}})
	byPower, byEnergy := *emrsa(p, mapping.EMRSAI, 30).Joules, *emrsa(p, mapping.Frugal, 30).Joules
	if byPower != 30 || byEnergy != 15 {
		t.Errorf("they use %g J and %g J, want 30 and 15", byPower, byEnergy)
	}
}

func TestEMRSAKeepsTimeForTheReduces(t *testing.T) {
	p := twoSlots([]int{4, 2}, [][]float64{{2, 1}, {2, 1}}, [][]float64{{0.5, 3}, {0.5, 3}})
	for from := range 4 {
		p.Edges = append(p.Edges, mapping.Edge{From: from, To: 4}, mapping.Edge{From: from, To: 5})
	}
	if got := emrsa(p, mapping.EMRSAI, 8); !*got.MeetsDeadline || *got.Joules != 6+4 { // three maps and a reduce on A
		t.Errorf("it uses %g J in %g s", *got.Joules, got.Makespan)
	}
}

// With tasks of one type and slots whose rate ranks them as their energy does, EMRSA solves the integer program.
func TestEMRSAAgainstBruteForce(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		draw := func(name string, least, most int) float64 { return float64(rapid.IntRange(least, most).Draw(t, name)) }
		tasks, deadline, seconds := draw("tasks", 1, 12), draw("deadline", 1, 40), []float64{draw("A", 1, 4), draw("B", 1, 4)}
		watts := []float64{1, draw("watts", 5, 9)}
		least := math.Inf(1)
		for onA := 0.0; onA <= tasks; onA++ {
			if a, b := onA*seconds[0], (tasks-onA)*seconds[1]; max(a, b) <= deadline {
				least = min(least, a*watts[0]+b*watts[1])
			}
		}
		got := emrsa(twoSlots([]int{int(tasks)}, [][]float64{seconds}, [][]float64{watts}), mapping.EMRSAII, deadline)
		if feasible := !math.IsInf(least, 1); *got.MeetsDeadline != feasible || feasible && *got.Joules != least {
			t.Errorf("%g J in %g s, and the optimum is %g J", *got.Joules, got.Makespan, least)
		}
	})
}
