// Package policy has the schedulers of "How Heterogeneity Affects the Design of Hadoop MapReduce Schedulers:
// A State-of-the-Art Survey and Challenges", each as the survey describes it, for package cluster.
//
// All but mect are a [Scheduler] with three choices made: the order of users and jobs, a [Placement], and
// perhaps a [Speculation]. They use only what package cluster exports, so a policy of your own can do all
// that they do, and can start from any of them.
package policy

import (
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// Named returns a composed policy under a name.
func Named(name string, needs cluster.Traits, compose func(*cluster.Cluster) *Scheduler) cluster.NamedPolicy {
	return cluster.NamedPolicy{
		Name: name, Needs: needs, New: func(c *cluster.Cluster) (cluster.Policy, error) { return compose(c), nil },
	}
}

// All lists the built-in policies.
func All() []cluster.NamedPolicy {
	return []cluster.NamedPolicy{
		Named("fcfs", 0, FCFS),
		{Name: "mect", New: newMECT, NoGangs: true},
		Named("fair", 0, Fair),
		Named("capacity", 0, Capacity),
		Named("delay", cluster.Locality, Delay),
		Named("drf", cluster.Resources, DRF),
		Named("lsps", cluster.Jobs|cluster.Users, LsPS),
		Named("progress", 0, Medley),
		Named("progress-share", cluster.Jobs, ProgressShare),
		Named("mtsd", cluster.Jobs|cluster.Deadlines, MTSD),
		Named("ras", cluster.Jobs|cluster.Deadlines, RAS),
		Named("affinity", 0, COSHH),
		Named("dyscale", cluster.Jobs|cluster.Speeds, DyScale),
		Named("throughput", cluster.ResourceSpeeds, Throughput),
		Named("cash", cluster.ResourceSpeeds, CASH),
		Named("triple-queue", cluster.Jobs|cluster.Sharing, TripleQueue),
		Named("jats", cluster.Sharing, JATS),
		{Name: "prism", Needs: cluster.PhaseDemands, New: newPRISM},
		Named("energy", cluster.Power, EESched),
		Named("energy-local", cluster.Power|cluster.Locality, EESchedLocality),
		Named("row", cluster.Power|cluster.Stages, RoW),
		Named("hadoop", cluster.Jobs, Hadoop),
		Named("late", 0, LATE),
		Named("samr", 0, SAMR),
		Named("hat", 0, HAT),
		Named("esamr", 0, ESAMR),
		Named("atas", 0, ATAS),
	}
}

// aliases are the survey's names for the policies that have others here.
var aliases = map[string]string{
	"fifo": "fcfs", "hfs": "delay", "medley": "progress", "coshh": "affinity",
	"eesched": "energy", "eesched+locality": "energy-local",
}

// Find returns a built-in policy, by its name here or in the survey. The error suggests a near name.
func Find(name string) (cluster.NamedPolicy, error) {
	if ours, ok := aliases[name]; ok {
		name = ours
	}
	return input.Find("policy", name, All(), func(p cluster.NamedPolicy) string { return p.Name })
}

// Possible is the choice of every built-in policy that has what it needs.
func Possible(traits cluster.Traits) []cluster.NamedPolicy {
	return list.Where(All(), func(p cluster.NamedPolicy) bool { return p.Check(traits) == nil })
}

// Suited is the choice of a few policies: the two plainest, and the best known one for each trait.
func Suited(traits cluster.Traits) []cluster.NamedPolicy {
	names := []string{"fcfs", "fair", "delay", "drf", "mtsd", "jats", "prism", "energy"}
	if traits&cluster.Jobs == 0 {
		names = append(names, "mect", "capacity", "progress", "affinity", "late")
	}
	for name, trait := range map[string]cluster.Traits{
		"capacity": cluster.Users, "progress": cluster.Speeds, "late": cluster.Speeds | cluster.Noise,
	} {
		if traits&trait != 0 && (name != "late" || traits&cluster.Gangs == 0) {
			names = append(names, name)
		}
	}
	return list.Where(Possible(traits), func(p cluster.NamedPolicy) bool { return slices.Contains(names, p.Name) })
}

// at returns an item of a slice that grows as needed: a policy's own state by some ID.
func at[T any](items *[]T, id int) *T {
	if id >= len(*items) {
		*items = append(*items, make([]T, id+1-len(*items))...)
	}
	return &(*items)[id]
}

// byStage is a policy's own state for each stage in hand. It starts as the zero value.
type byStage[T any] []stageValue[T]

type stageValue[T any] struct {
	order int64 // of the stage that it is for, from 1
	value T
}

func (b *byStage[T]) of(s *cluster.Stage) *T {
	item := at((*[]stageValue[T])(b), s.ID())
	if item.order != s.Order()+1 {
		*item = stageValue[T]{order: s.Order() + 1}
	}
	return &item.value
}

// byKind returns a lookup of figures by machine type, which are worked out once for each run of like profiles.
func byKind(figures func(*cluster.Profile) []float64) func(s *cluster.Stage, kind int) float64 {
	type known struct {
		profile *cluster.Profile
		figures []float64
	}
	var types []known
	return func(s *cluster.Stage, kind int) float64 {
		last := at(&types, s.Profile().Type())
		if last.profile != s.Profile() {
			*last = known{s.Profile(), figures(s.Profile())}
		}
		return last.figures[kind]
	}
}

// kinds returns a figure for each machine type.
func kinds(c *cluster.Cluster, figure func(kind int) float64) []float64 {
	figures := make([]float64, len(c.Spec().Machines))
	for kind := range figures {
		figures[kind] = figure(kind)
	}
	return figures
}

func taskType(s *cluster.Stage) int { return s.Profile().Type() }

func poolOf(c *cluster.Cluster, user int) cluster.Pool {
	if pools := c.Options().Pools; user < len(pools) {
		return pools[user]
	}
	return cluster.Pool{}
}
