package mapping_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/perfkit/perfkit/schedule/mapping"
)

// layeredEdges returns the edges of a workflow whose tasks stand in layers of width. A task
// has one to three parents in the two layers above it. An edge holds bytes on average.
func layeredEdges(tasks, width int, bytes float64, random *rand.Rand) []mapping.Edge {
	var edges []mapping.Edge
	for t := width; t < tasks; t++ {
		layer := t / width * width
		parents := []int{layer - 1 - random.IntN(width)}
		for range random.IntN(3) {
			parents = append(parents, layer-1-random.IntN(min(2*width, layer)))
		}
		slices.Sort(parents)
		for _, parent := range slices.Compact(parents) {
			edges = append(edges, mapping.Edge{From: parent, To: t, Bytes: 2 * bytes * random.Float64()})
		}
	}
	return edges
}

// randomPool deals machines to clusters of uneven sizes, at least one to each, with speeds from 1 to 4.
func randomPool(clusters, machines int, random *rand.Rand) []mapping.Cluster {
	pool := make([]mapping.Cluster, clusters)
	for c := range pool {
		pool[c] = mapping.Cluster{Name: "c" + strconv.Itoa(c), Machines: 1, Speed: 1 + 3*random.Float64()}
	}
	for range machines - clusters {
		pool[int(float64(clusters)*random.Float64()*random.Float64())].Machines++
	}
	return pool
}

func TestLayeredWorkflowOnAPool(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	p := mapping.Problem{
		Seconds:  [][]float64{{1}},
		Tasks:    make([]mapping.Task, 95),
		Clusters: randomPool(7, 100, random),
		Edges:    layeredEdges(95, 10, 1, random),
	}
	levels, err := p.Levels()
	if err != nil || len(levels) != 10 || len(levels[9]) != 5 || p.Machines() != 100 {
		t.Errorf("levels %v, %d machines, error %v", levels, p.Machines(), err)
	}
}
