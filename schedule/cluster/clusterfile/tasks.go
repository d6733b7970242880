package clusterfile

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/internal/yamlfile"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/jobtrace"
)

// defaultDemand is one processor, where machines are measured in those.
func (r *reader) defaultDemand() (demand cluster.Amounts) {
	if cpu := r.Spec.CPU(); cpu != cluster.None {
		demand[cpu] = 1
	}
	return demand
}

func (r *reader) defaultTasks(*yaml.Node) error {
	if r.matrix == nil {
		r.Spec.Tasks = []cluster.TaskType{{Name: jobtrace.AnyTask}}
	}
	for i := range r.Spec.Tasks {
		r.Spec.Tasks[i].Demand = r.defaultDemand()
	}
	return nil
}

func (r *reader) tasks(node *yaml.Node) error {
	return yamlfile.EachEntry(node, func(name, keys *yaml.Node) error {
		i := slices.IndexFunc(r.Spec.Tasks, func(t cluster.TaskType) bool { return t.Name == name.Value })
		if i < 0 && r.matrix != nil {
			return input.Unknown("task type of the matrix", name.Value, r.matrix.TaskTypes)
		} else if i < 0 {
			i = len(r.Spec.Tasks)
			r.Spec.Tasks = append(r.Spec.Tasks, cluster.TaskType{Name: name.Value, Demand: r.defaultDemand()})
		}
		t, seconds, reads, phases := &r.Spec.Tasks[i], 0.0, true, &yaml.Node{Kind: yaml.MappingNode}
		err := yamlfile.Keys{
			"duration": yamlfile.Scalar(&seconds, units.ParsePositiveSeconds),
			"needs":    r.amounts(&t.Demand, false, units.ParseAmount),
			"input":    yamlfile.Scalar(&reads, yesOrNo),
			"phases":   func(node *yaml.Node) error { phases = node; return nil },
		}.Decode(keys)
		t.NoInput = !reads
		if err != nil {
			return err
		}
		if seconds > 0 && r.matrix != nil {
			return errors.New("the matrix has this task type's times: drop its duration")
		} else if seconds > 0 {
			t.Seconds = slices.Repeat([]float64{seconds}, len(r.Spec.Machines))
		}
		return yamlfile.EachEntry(phases, func(_, keys *yaml.Node) error {
			t.Phases = append(t.Phases, cluster.Phase{Weight: 1, Demand: t.Demand})
			phase := &t.Phases[len(t.Phases)-1]
			weight := yamlfile.Scalar(&phase.Weight, positive)
			if keys.Kind == yaml.ScalarNode && !yamlfile.IsNull(keys) {
				return weight(keys)
			}
			return yamlfile.Keys{"weight": weight, "needs": r.amounts(&phase.Demand, false, units.ParseAmount)}.Decode(keys)
		})
	})
}
