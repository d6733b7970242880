package mapping_test

import (
	"fmt"
	"testing"

	"github.com/perfkit/perfkit/schedule/mapping"
	"github.com/perfkit/perfkit/schedule/mapping/synthetic"
)

func gammaMatrix(t testing.TB, tasks, machines int, consistent bool) [][]float64 {
	t.Helper()
	m, err := synthetic.Gamma{
		Rows: tasks, Columns: machines, Mean: 10, TaskHeterogeneity: 0.5, MachineHeterogeneity: 0.5, Consistent: consistent,
	}.Matrix(seeded(tasks))
	if err != nil {
		t.Fatal(err)
	}
	return m.Seconds
}

// layered is a workflow on a machine of each column, whose transfers take half as long as its tasks.
func layered(t testing.TB, tasks, width, machines int) *mapping.Problem {
	t.Helper()
	p := fromMatrix(gammaMatrix(t, tasks, machines, false))
	p.Edges, p.Network = layeredEdges(tasks, width, 5e8, seeded(tasks)), mapping.Network{Bandwidth: 1e8}
	return p
}

// onGrid is a workflow of eight programs, a layer each, on a pool with 33 machines to the mean cluster.
func onGrid(t testing.TB, tasks, width, clusters int) *mapping.Problem {
	t.Helper()
	random := seeded(tasks)
	p := &mapping.Problem{
		Seconds:  gammaMatrix(t, 8, clusters, false),
		Clusters: randomPool(clusters, 33*clusters, random),
		Edges:    layeredEdges(tasks, width, 1e8, random),
		Network:  mapping.Network{Bandwidth: 1e8, ClusterBandwidth: 1e9, Latency: 0.01},
	}
	for c := range p.Clusters {
		p.Clusters[c].Type = c
	}
	for i := range tasks {
		p.Tasks = append(p.Tasks, mapping.Task{Type: i / width % 8, Work: 0.5 + random.Float64()})
	}
	return p
}

// benchmarkSolve times all of Solve, with its checks and its lower bound.
func benchmarkSolve(b *testing.B, name string, p *mapping.Problem, opts mapping.Options) {
	b.Run(name, func(b *testing.B) {
		var result *mapping.Result
		for b.Loop() {
			var err error
			result, err = mapping.Solve(p, opts)
			if err != nil {
				b.Fatal(err)
			}
		}
		if err := p.Validate(result.Schedule); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(result.Schedule.Makespan(), "makespan")
		b.ReportMetric(100*(result.Schedule.Makespan()/result.LowerBound-1), "%above-bound")
	})
}

func BenchmarkMinMin(b *testing.B) {
	for _, size := range [][2]int{{512, 16}, {8192, 256}, {65536, 256}} {
		name, seconds := fmt.Sprintf("%dx%d", size[0], size[1]), gammaMatrix(b, size[0], size[1], false)
		benchmarkSolve(b, name+"/perfkit", fromMatrix(seconds), mapping.Options{Algorithm: mapping.MinMin})
		if size[0] > 8192 {
			continue // the textbook loop would take minutes
		}
		b.Run(name+"/textbook", func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(textbookMinMin(seconds), "makespan")
			}
		})
	}
}

func BenchmarkIndependent(b *testing.B) {
	for _, size := range [][2]int{{512, 16}, {8192, 256}} {
		for _, consistent := range []bool{false, true} {
			p := fromMatrix(gammaMatrix(b, size[0], size[1], consistent))
			for _, algorithm := range []mapping.Algorithm{mapping.MCT, mapping.MaxMin, mapping.Sufferage, mapping.Search} {
				benchmarkSolve(
					b,
					fmt.Sprintf("%dx%d/consistent=%t/%s", size[0], size[1], consistent, algorithm),
					p,
					mapping.Options{Algorithm: algorithm},
				)
			}
		}
	}
}

// BenchmarkGrid maps workflows of five wide layers onto 1,000 clusters of 33,000 machines.
func BenchmarkGrid(b *testing.B) {
	for _, tasks := range []int{1000, 10_000, 100_000} {
		p := onGrid(b, tasks, tasks/5, 1000)
		for _, algorithm := range []mapping.Algorithm{
			mapping.HEFT, mapping.MCP, mapping.Greedy, mapping.ByCluster, mapping.Search,
		} {
			benchmarkSolve(b, fmt.Sprintf("%d/%s", tasks, algorithm), p, mapping.Options{Algorithm: algorithm})
		}
		benchmarkSolve(b, fmt.Sprintf("%d/two-level", tasks), p, mapping.Options{Algorithm: mapping.HEFT, Select: tasks / 5})
		if tasks <= 10_000 {
			benchmarkSolve(b, fmt.Sprintf("%d/top-down", tasks), p, mapping.Options{Algorithm: mapping.TopDown})
		}
	}
}

// BenchmarkFewMachines has long lists of gaps to search.
func BenchmarkFewMachines(b *testing.B) {
	for _, tasks := range []int{1000, 10_000, 100_000} {
		p := layered(b, tasks, 10, 8)
		benchmarkSolve(b, fmt.Sprintf("%d/heft", tasks), p, mapping.Options{Algorithm: mapping.HEFT})
		benchmarkSolve(b, fmt.Sprintf("%d/search", tasks), p, mapping.Options{})
	}
}

// BenchmarkRobust reports the mean delay under 20% noise, with 5% of room, beside HEFT's.
func BenchmarkRobust(b *testing.B) {
	for _, tasks := range []int{30, 100, 300} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			p := layered(b, tasks, tasks/10, 8)
			for b.Loop() {
				trials := solve(b, p, mapping.Options{Seed: 1, Robust: 0.05, Noise: &mapping.Noise{Spread: 0.2}}).Trials
				robust, heft := trials[0], trials[2]
				b.ReportMetric(100*robust.Delay, "%delay")
				b.ReportMetric(100*heft.Delay, "%heft-delay")
				b.ReportMetric(robust.Mean/heft.Mean, "actual/heft")
			}
		})
	}
}
