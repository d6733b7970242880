package mapping

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/queue"
	"github.com/perfkit/perfkit/internal/units"
)

// ParseSelect reads a value for Options.Select: a number of machines, a share of them such as "10%", or "auto",
// which gives each task type as many as it has tasks side by side in one level.
func (p *Problem) ParseSelect(text string) (int, error) {
	if share, err := units.ParseFraction(text); err == nil && strings.HasSuffix(text, "%") && share > 0 && share <= 1 {
		return max(int(math.Round(share*float64(p.Machines()))), 1), nil
	}
	if count, err := strconv.Atoi(text); err == nil && count > 0 {
		return count, nil
	}
	if text != "auto" {
		return 0, input.Errorf("%q is not a number of machines, a share such as 10%%, or auto", text)
	}
	levels, err := p.Levels()
	total, widest := 0, map[int]int{}
	for _, level := range levels {
		width := map[int]int{}
		for _, t := range level {
			taskType := p.Tasks[t].Type
			width[taskType]++
			if width[taskType] > widest[taskType] {
				total, widest[taskType] = total+1, width[taskType]
			}
		}
	}
	return total, err
}

// rankMachines chooses count machines one by one, and returns the cluster of each.
//
// It takes the machine that most shortens Σ_rows 1/rate: the time to run the rows one after another, each spread over
// all chosen machines. A row that cannot run yet counts as very slow, so those are covered first. A machine behind
// a queue counts as 1/(1 + wait/horizon) of one. Gains only shrink as machines are added, so a gain is worked out
// again only when it comes to the top: Minoux's accelerated greedy algorithm (1978).
func (in *instance) rankMachines(count int, horizon float64) []int {
	const tiny = 1e-9
	work, taken := in.rowWork(), make([]int, in.clusters())
	longest := max(slices.Max(in.meanSeconds()), tiny)
	rate := slices.Repeat([]float64{tiny / longest / float64(len(in.Tasks))}, len(in.rows))
	adds := func(r, c int) float64 {
		usable := 1 / (1 + in.release[in.first[c]+taken[c]]/max(horizon, tiny))
		return usable / max(work[r]*in.rows[r][c], tiny*longest)
	}
	gain := func(c int) (total float64) {
		for r, old := range rate {
			added := adds(r, c)
			total += added / (old * (old + added))
		}
		return total
	}
	var best queue.Heap
	for c := range in.clusters() {
		best.Push(c, -gain(c))
	}
	ranked := make([]int, 0, count)
	for len(ranked) < count {
		c := best.Pop().ID
		key := -gain(c)
		if len(best.Entries) == 0 || key <= best.Entries[0].Key {
			for r := range rate {
				rate[r] += adds(r, c)
			}
			ranked, taken[c] = append(ranked, c), taken[c]+1
		}
		if taken[c] < in.machinesIn(c) {
			best.Push(c, key)
		}
	}
	return ranked
}

// subset is a problem cut down to the first few machines of some clusters.
type subset struct {
	*instance
	inPool []int // each machine's number in the whole pool, rising
}

// subset takes one machine for each mention of a cluster. It fails if some task can run on none of them.
func (in *instance) subset(clusters []int) (subset, error) {
	smaller := *in.Problem
	smaller.Clusters = slices.Clone(in.Clusters)
	for at := range smaller.Clusters {
		smaller.Clusters[at].Machines = 0
	}
	for _, c := range clusters {
		smaller.Clusters[in.source[c]].Machines++
	}
	s := subset{instance: &instance{Problem: &smaller, graph: in.graph}}
	for c, at := range in.source {
		for k := range smaller.Clusters[at].Machines {
			s.inPool = append(s.inPool, in.first[c]+k)
		}
	}
	s.addMachines()
	return s, s.addTasks()
}

func (s subset) toPool(schedule Schedule) Schedule {
	return renumbered(schedule, func(m int) int { return s.inPool[m] })
}

func (s subset) fromPool(schedule Schedule) Schedule {
	return renumbered(schedule, func(m int) int { return sort.SearchInts(s.inPool, m) })
}

func renumbered(s Schedule, number func(int) int) Schedule {
	return list.Map(s, func(a Assignment) Assignment { return Assignment{number(a.Machine), a.Start, a.End} })
}
