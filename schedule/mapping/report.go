package mapping

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
)

// Report is a result in the names of its problem, as "perfkit schedule --json" prints it.
type Report struct {
	*Result
	Problem     *Problem          `json:"-"`
	Clusters    []ClusterUsage    `json:"clusters"`
	Levels      []LevelShare      `json:"levels,omitempty"` // for [ByCluster]
	Assignments []NamedAssignment `json:"assignments"`
}

// ClusterUsage is what a schedule asks of one cluster.
type ClusterUsage struct {
	Cluster      string  `json:"cluster"`
	FirstMachine int     `json:"first_machine"`
	Machines     int     `json:"machines"`
	Used         int     `json:"machines_used"`
	Tasks        int     `json:"tasks"`
	BusySeconds  float64 `json:"busy_seconds"`
	End          float64 `json:"end"`
}

// LevelShare is how many tasks of a workflow's level run on one cluster.
type LevelShare struct {
	Level   int    `json:"level"`
	Cluster string `json:"cluster"`
	Tasks   int    `json:"tasks"`
}

// NamedAssignment is an [Assignment] with its task and cluster.
type NamedAssignment struct {
	Task    string  `json:"task"`
	Machine int     `json:"machine"`
	Cluster string  `json:"cluster"`
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
}

// NewReport solves a problem, validates the schedule and sums it up.
func NewReport(p *Problem, opts Options) (*Report, error) {
	result, err := Solve(p, opts)
	if err != nil {
		return nil, err
	}
	s, places := result.Schedule, p.Places()
	if err := p.Validate(s); err != nil {
		return nil, fmt.Errorf("%s made a schedule that cannot be carried out, which is a bug: %w", result.Algorithm, err)
	}
	r, first := &Report{Result: result, Problem: p}, 0
	for _, c := range p.Clusters {
		r.Clusters = append(r.Clusters, ClusterUsage{Cluster: c.Name, FirstMachine: first, Machines: c.Machines})
		first += c.Machines
	}
	for _, u := range s.Usage() {
		c := &r.Clusters[places[u.Machine].Cluster]
		c.Used, c.Tasks, c.BusySeconds, c.End = c.Used+1, c.Tasks+u.Tasks, c.BusySeconds+u.Busy, max(c.End, u.To)
	}
	r.Assignments = tabulate(len(s), func(t int) NamedAssignment {
		a := s[t]
		return NamedAssignment{p.Tasks[t].Name, a.Machine, p.Clusters[places[a.Machine].Cluster].Name, a.Start, a.End}
	})
	if r.Algorithm != ByCluster {
		return r, nil
	}
	levels, err := p.Levels()
	for level, tasks := range levels {
		slices.SortFunc(tasks, func(a, b int) int { return s[a].Machine - s[b].Machine })
		together := func(a, b int) bool { return r.Assignments[a].Cluster == r.Assignments[b].Cluster }
		for _, run := range runsOf(tasks, together) {
			r.Levels = append(r.Levels, LevelShare{level, r.Assignments[run[0]].Cluster, len(run)})
		}
	}
	return r, err
}

// Save writes the whole report to a file that ends in .json, and to any other the assignments as CSV.
func (r *Report) Save(path string) error {
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return store.WriteJSON(path, r)
	}
	return store.Write(path, func(w io.Writer) error {
		out := table.NewWriter(w)
		out.Write("task", "machine", "cluster", "start", "end")
		for _, a := range r.Assignments {
			out.Write(a.Task, strconv.Itoa(a.Machine), a.Cluster, table.Float(a.Start), table.Float(a.End))
		}
		return out.Flush()
	})
}
