package mapping

import (
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/queue"
)

// link is one end of an edge: the task at the other end, and the transfer's time inside a cluster and between two.
type link struct {
	task      int
	near, far float64
}

type graph struct {
	parents, children [][]link
	topological       []int // parents before children, and otherwise in input order
}

func newGraph(p *Problem) (graph, error) {
	g := graph{parents: make([][]link, len(p.Tasks)), children: make([][]link, len(p.Tasks))}
	if len(p.Edges) == 0 {
		g.topological = indices(len(p.Tasks))
		return g, nil
	}
	edges := slices.Clone(p.Edges)
	slices.SortFunc(edges, func(a, b Edge) int { return (a.To-b.To)*len(p.Tasks) + a.From - b.From })
	for i, edge := range edges {
		if i > 0 && edge.From == edges[i-1].From && edge.To == edges[i-1].To {
			return g, input.Errorf("the edge from task %q to %q is given twice", p.Tasks[edge.From].Name, p.Tasks[edge.To].Name)
		}
		near, far := p.Network.transfer(edge.Bytes)
		g.parents[edge.To] = append(g.parents[edge.To], link{edge.From, near, far})
		g.children[edge.From] = append(g.children[edge.From], link{edge.To, near, far})
	}
	g.topological = g.orderBy(func(int) float64 { return 0 })
	if len(g.topological) < len(p.Tasks) {
		return g, input.Errorf("the dependencies form a cycle: %s", g.describeCycle(p.Tasks))
	}
	return g, nil
}

// walk is Kahn's topological sort. It visits the ready task with the least key, and then the lowest index.
// It asks for a task's key once all its parents have been visited.
func (g *graph) walk(key func(t int) float64, visit func(t int)) {
	var ready queue.Heap
	missing := make([]int, len(g.parents))
	for t, parents := range g.parents {
		missing[t] = len(parents)
		if missing[t] == 0 {
			ready.Push(t, key(t))
		}
	}
	for len(ready.Entries) > 0 {
		t := ready.Pop().ID
		visit(t)
		for _, child := range g.children[t] {
			missing[child.task]--
			if missing[child.task] == 0 {
				ready.Push(child.task, key(child.task))
			}
		}
	}
}

func (g *graph) orderBy(key func(t int) float64) []int {
	order := make([]int, 0, len(g.parents))
	g.walk(key, func(t int) { order = append(order, t) })
	return order
}

// describeCycle follows parents among the tasks that the topological order could not reach, until one repeats.
func (g *graph) describeCycle(tasks []Task) string {
	reached := make([]bool, len(tasks))
	for _, t := range g.topological {
		reached[t] = true
	}
	var path []string
	stepOf := map[int]int{}
	t := slices.Index(reached, false)
	for stepOf[t] == 0 {
		path = append(path, tasks[t].Name)
		stepOf[t] = len(path)
		t = g.parents[t][slices.IndexFunc(g.parents[t], func(l link) bool { return !reached[l.task] })].task
	}
	cycle := slices.Concat(path[stepOf[t]-1:], []string{tasks[t].Name})
	slices.Reverse(cycle)
	const mostNamed = 12
	if len(cycle) > mostNamed {
		cycle = append(cycle[:mostNamed-2], "…", cycle[0])
	}
	return strings.Join(cycle, " → ")
}

// Levels groups the tasks by the length of the longest chain of parents above them.
func (p *Problem) Levels() ([][]int, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	g, err := newGraph(p)
	if err != nil {
		return nil, err
	}
	return g.levels(), nil
}

func (g *graph) levels() [][]int {
	depth := make([]int, len(g.parents))
	for _, t := range g.topological {
		for _, parent := range g.parents[t] {
			depth[t] = max(depth[t], depth[parent.task]+1)
		}
	}
	levels := make([][]int, slices.Max(depth)+1)
	for t, d := range depth {
		levels[d] = append(levels[d], t)
	}
	return levels
}

// upwardRanks is rank(t) = seconds(t) + max over children c of transfer(t, c) + rank(c), as if between clusters.
func (g *graph) upwardRanks(seconds []float64) []float64 {
	ranks := make([]float64, len(seconds))
	for _, t := range slices.Backward(g.topological) {
		for _, child := range g.children[t] {
			ranks[t] = max(ranks[t], child.far+ranks[child.task])
		}
		ranks[t] += seconds[t]
	}
	return ranks
}
