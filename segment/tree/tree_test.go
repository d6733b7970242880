package tree

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// grow follows a rule with two labels over every point of a 64 by 64 grid.
func grow(leaves int, losses func(m, n int64) []float64) Tree {
	g := Grower{Directions: func([]Sample, []float64) []Vector { return Products(2) }, Limit: RoundLimit}
	var samples []Sample
	for i := range int64(64 * 64) {
		m, n := 1+i/64, 1+i%64
		samples = append(samples, Sample{Logs: Logs(datasets.Point{m, n}), Weight: 1, Losses: losses(m, n)})
	}
	g.Add(samples)
	g.Grow(leaves, 0)
	return g.Tree()
}

func prefer(second bool, loss float64) []float64 {
	if second {
		return []float64{loss, 0}
	}
	return []float64{0, 1}
}

func TestARuleIsFoundAndReadsAsItWasWritten(t *testing.T) {
	for _, c := range []struct {
		second func(m, n int64) bool
		want   []string
	}{
		{func(m, n int64) bool { return m*n > 512 }, []string{"m·n ≤ 512", "m·n > 512"}},
		{func(m, n int64) bool { return m > 3*n }, []string{"m/n ≤ 3", "m/n > 3"}},
		{func(_, n int64) bool { return n > 10 && n <= 40 }, []string{"n ≤ 10", "10 < n ≤ 40", "n > 40"}},
		{func(_, _ int64) bool { return false }, []string{""}},
	} {
		grown := grow(16, func(m, n int64) []float64 { return prefer(c.second(m, n), 1) })
		got := list.Map(grown.Leaves([]string{"m", "n"}), func(l Leaf) string { return l.Where })
		if !slices.Equal(got, c.want) {
			t.Errorf("the leaves are %q, want %q", got, c.want)
		}
	}
}

func TestNoSampleGetsAForbiddenLabelHoweverSmallTheTree(t *testing.T) {
	inCircle := func(m, n int64) bool { return math.Hypot(float64(m-30), float64(n-30)) < 12 }
	for _, leaves := range []int{1, 3, 10, 100} {
		grown := grow(leaves, func(m, n int64) []float64 { return prefer(inCircle(m, n), Forbidden) })
		first := 0
		for i := range int64(64 * 64) {
			m, n := 1+i/64, 1+i%64
			if grown.Label(new(Logs(datasets.Point{m, n}))) == 0 {
				first++
				if inCircle(m, n) {
					t.Fatalf("with %d leaves, %d,%d has the forbidden label", leaves, m, n)
				}
			}
		}
		if leaves == 100 && first < 3500 {
			t.Errorf("only %d of the 3,659 points outside the circle have their best label", first)
		}
	}
}

func TestATreeSurvivesItsFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	grown := grow(50, func(_, _ int64) []float64 { return prefer(random.IntN(2) == 0, 1) })
	data, _ := json.Marshal(grown)
	var read Tree
	if err := json.Unmarshal(data, &read); err != nil || read.Check(2) != nil || !slices.Equal(read, grown) {
		t.Errorf("the tree came back changed, or with %v", err)
	}
	for _, damaged := range []string{`[]`, `["2"]`, `["-1"]`, `["1 0 1"]`, `["5 0 1","0","1"]`, `["2 0"]`, `["2 NaN 1"]`} {
		if err := json.Unmarshal([]byte(damaged), &read); err == nil && read.Check(2) == nil {
			t.Errorf("%s was accepted", damaged)
		}
	}
}
