// Package clusterfile reads the YAML file that describes a cluster:
// its machines, racks, resources, task types and users.
package clusterfile

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/internal/yamlfile"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/jobtrace"
)

// File is what a cluster's file says.
type File struct {
	Spec      *cluster.Spec
	Users     []string        // those that it names, in the order of the options' Pools and Capacity
	Options   cluster.Options // only its Watts, IdleWatts, Pools, Capacity and Settings
	MapReduce jobtrace.MapReduce
}

type reader struct {
	File
	matrix      *eet.Matrix
	watts, idle []float64
}

// Read reads a cluster's file, or with no path describes a cluster of which nothing more is known.
// A matrix, which may be nil, gives the machine types, the task types and their times.
// A fleet such as "cpu=8,gpu=2", if it is not empty, takes the place of the file's counts.
func Read(path string, matrix *eet.Matrix, fleet string) (*File, error) {
	r := &reader{File: File{Spec: &cluster.Spec{}}, matrix: matrix}
	if matrix != nil {
		r.Spec = cluster.FromMatrix(matrix, matrix.OneOfEach())
	}
	// Each section needs some of those before it, in whatever order the file has them.
	sections := []struct {
		key    string
		decode yamlfile.Decoder
	}{
		{"machines", r.machines}, {"", func(*yaml.Node) error { return r.finishMachines(fleet) }},
		{"shared", r.shared}, {"racks", yamlfile.Scalar(&r.Spec.Racks, whole(1, cluster.MaxMachines))},
		{"storage", r.storage}, {"", r.defaultTasks}, {"tasks", r.tasks},
		{"users", r.users}, {"settings", r.settings}, {"mapreduce", r.mapReduce},
	}
	decode := func(root *yaml.Node) error {
		for _, section := range sections {
			keys := yamlfile.Keys{}
			for _, other := range sections {
				keys[other.key] = func(*yaml.Node) error { return nil }
			}
			delete(keys, "")
			err := error(nil)
			if section.key == "" {
				err = section.decode(nil)
			} else {
				keys[section.key] = section.decode
				err = keys.Decode(root)
			}
			if err != nil {
				return err
			}
		}
		return r.Spec.Check()
	}
	if path == "" {
		return &r.File, decode(&yaml.Node{Kind: yaml.MappingNode})
	}
	return &r.File, yamlfile.Read(path, decode)
}

// ForProcessors describes the machine that a log in the Standard Workload Format is from, by the log's header.
// It returns nil for any other file.
func ForProcessors(trace string) (*File, error) {
	count, err := jobtrace.Processors(trace)
	if count == 0 {
		return nil, err
	}
	spec := &cluster.Spec{
		Machines: []cluster.MachineType{{Name: "computer", Count: 1, Slots: count}},
		Tasks:    []cluster.TaskType{{Name: jobtrace.AnyTask}},
	}
	return &File{Spec: spec}, nil
}

// OptionsFor returns the file's options with its users' settings in the order of the given names,
// which must have them all.
func (f *File) OptionsFor(users []string) (cluster.Options, error) {
	opts := f.Options
	if len(f.Users) > 0 {
		opts.Pools = make([]cluster.Pool, len(users))
	}
	if opts.Capacity != nil {
		opts.Capacity = make([]float64, len(users))
	}
	for i, name := range f.Users {
		at := slices.Index(users, name)
		if at < 0 {
			return opts, input.Errorf("the cluster's file has an %w", input.Unknown("user", name, users))
		}
		opts.Pools[at] = f.Options.Pools[i]
		if opts.Capacity != nil {
			opts.Capacity[at] = f.Options.Capacity[i]
		}
	}
	return opts, nil
}

func (r *reader) machineNames() []string {
	return list.Map(r.Spec.Machines, func(m cluster.MachineType) string { return m.Name })
}

func (r *reader) machines(node *yaml.Node) error {
	for i := range r.Spec.Machines {
		r.Spec.Machines[i].Count = 0
	}
	return yamlfile.EachEntry(node, func(name, keys *yaml.Node) error {
		kind := slices.Index(r.machineNames(), name.Value)
		if kind < 0 && r.matrix != nil {
			return input.Unknown("machine type of the matrix", name.Value, r.matrix.MachineTypes)
		} else if kind < 0 {
			kind, r.Spec.Machines = len(r.Spec.Machines), append(r.Spec.Machines, cluster.MachineType{Name: name.Value})
		}
		m, watts, idle := &r.Spec.Machines[kind], math.NaN(), math.NaN()
		m.Count = 1
		if keys.Kind == yaml.ScalarNode && !yamlfile.IsNull(keys) {
			return yamlfile.Scalar(&m.Count, whole(0, cluster.MaxMachines))(keys)
		}
		err := yamlfile.Keys{
			"count":      yamlfile.Scalar(&m.Count, whole(0, cluster.MaxMachines)),
			"slots":      yamlfile.Scalar(&m.Slots, whole(1, cluster.MaxSlots)),
			"speed":      yamlfile.Scalar(&m.Speed, positive),
			"resources":  r.amounts(&m.Capacity, true, units.ParseAmount),
			"speeds":     r.amounts(&m.Speeds, true, positive),
			"watts":      yamlfile.Scalar(&watts, power),
			"idle_watts": yamlfile.Scalar(&idle, power),
		}.Decode(keys)
		r.watts, r.idle = withFigure(r.watts, kind, watts), withFigure(r.idle, kind, idle)
		return err
	})
}

// withFigure sets one figure of a list that is NaN elsewhere, and nil while it has none.
func withFigure(figures []float64, i int, figure float64) []float64 {
	if math.IsNaN(figure) {
		return figures
	}
	figures = padded(figures, i+1)
	figures[i] = figure
	return figures
}

func padded(figures []float64, length int) []float64 {
	return append(figures, slices.Repeat([]float64{math.NaN()}, max(0, length-len(figures)))...)
}

func (r *reader) finishMachines(fleet string) error {
	if len(r.Spec.Machines) == 0 && !strings.Contains(fleet, "=") {
		return input.Errorf("there are no machines: list them under machines in a cluster's file, " +
			"or set Options.Fleet, as in node=100")
	}
	if len(r.Spec.Machines) == 0 {
		for pair := range strings.SplitSeq(strings.TrimRight(fleet, ", "), ",") {
			name, _, _ := strings.Cut(pair, "=")
			r.Spec.Machines = append(r.Spec.Machines, cluster.MachineType{Name: strings.TrimSpace(name)})
		}
	}
	if fleet != "" {
		counts, err := (&eet.Matrix{MachineTypes: r.machineNames()}).ParseFleet(fleet)
		if err != nil {
			return input.Errorf("Options.Fleet: %w", err)
		}
		for kind, count := range counts {
			r.Spec.Machines[kind].Count = count
		}
	}
	for _, m := range r.Spec.Machines {
		for i, speed := range m.Speeds {
			if speed > 0 && m.Capacity[i] == 0 {
				return input.Errorf("the machine type %s has a speed for %s, and none of it under resources", m.Name,
					r.Spec.Resources[i].Name)
			}
		}
	}
	if r.watts != nil {
		r.Options.Watts = padded(r.watts, len(r.Spec.Machines))
	}
	if r.idle != nil {
		r.Options.IdleWatts = list.Map(padded(r.idle, len(r.Spec.Machines)), func(watts float64) float64 {
			if math.IsNaN(watts) {
				return 0
			}
			return watts
		})
	}
	return nil
}

func (r *reader) resource(name string, adding bool) (int, error) {
	names := list.Map(r.Spec.Resources, func(r cluster.Resource) string { return r.Name })
	name = strings.ToLower(name)
	switch i := slices.Index(names, name); {
	case i >= 0:
		return i, nil
	case !adding && len(names) == 0:
		return 0, input.Errorf("no machine has the resource %q: list it under a machine's resources", name)
	case !adding:
		return 0, input.Unknown("resource", name, names)
	case name == "slots" || name == "":
		return 0, input.Errorf("%q is not a name for a resource; slots is a key of its own", name)
	case len(names) == cluster.MaxResources:
		return 0, input.Errorf("there are more resources than the limit of %d", cluster.MaxResources)
	}
	r.Spec.Resources = append(r.Spec.Resources, cluster.Resource{Name: name})
	return len(names), nil
}

// amounts decodes a figure for each of some resources. Only a machine may name a new one.
func (r *reader) amounts(into *cluster.Amounts, ofMachine bool, parse func(string) (float64, error)) yamlfile.Decoder {
	return func(node *yaml.Node) error {
		return yamlfile.EachEntry(node, func(name, value *yaml.Node) error {
			i, err := r.resource(name.Value, ofMachine)
			if err == nil {
				err = yamlfile.Scalar(&into[i], parse)(value)
			}
			if err != nil || ofMachine {
				return err
			}
			return r.Spec.CheckDemand(i, into[i])
		})
	}
}

func (r *reader) shared(node *yaml.Node) error {
	var shared []int
	err := yamlfile.List(&shared, func(name string) (int, error) { return r.resource(name, false) })(node)
	for _, i := range shared {
		r.Spec.Resources[i].Shared = true
	}
	return err
}

func (r *reader) storage(node *yaml.Node) error {
	s := &r.Spec.Storage
	s.Replicas, s.RemoteFactor = 3, 2
	factor := func(text string) (float64, error) {
		if value, err := units.ParseAmount(strings.TrimRight(text, "x×")); err == nil && value >= 1 {
			return value, nil
		}
		return 0, input.Errorf("%.60q is not a factor of 1 or more", text)
	}
	rack := 0.0
	err := yamlfile.Keys{
		"replicas":    yamlfile.Scalar(&s.Replicas, whole(1, cluster.MaxReplicas)),
		"rack_factor": yamlfile.Scalar(&rack, factor), "remote_factor": yamlfile.Scalar(&s.RemoteFactor, factor),
	}.Decode(node)
	s.RackFactor = cmp.Or(rack, (1+s.RemoteFactor)/2)
	return err
}
