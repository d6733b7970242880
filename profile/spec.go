// Package profile measures a function on its targets and keeps every run safe.
//
// A [Spec], read from perfkit.yaml by [Load] or written in code, says what to run
// where. [Run] builds it, starts its targets through package harness, asks package
// sampling for each next size and package saturation for each load, and appends every finished run to a journal that
// survives any end of the process. The journal becomes the results file at the
// end, and is what a later Run resumes from if the end never came.
//
// Targets on one machine take turns call by call, so that they never disturb each
// other and slow drift hits all alike. Targets on different machines run at once.
package profile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile/sampling"
	"github.com/perfkit/perfkit/profile/saturation"
)

// SpecFile is the name of the spec in a function's folder.
const SpecFile = "perfkit.yaml"

// LocalTarget names the only target of a spec that lists none.
const LocalTarget = "local"

// Spec is a function, its domain and its targets.
type Spec struct {
	Name string
	Dir  string // where Build and Prepare run

	// The domain is Params, or Sizes to measure as given, or else MinSize to MaxSize, to sample.
	Params           datasets.Params // see [Spec.SetParams]
	Sizes            []int64
	MinSize, MaxSize int64
	Step             int64 // 0 means 1
	Work             datasets.Work

	ObjectiveSeconds float64
	Percentile       float64 // the share of calls, in percent, that the objective holds for; 0 for 95
	BudgetSeconds    float64 // wall time for each target; 0 for the sampler's default
	Accuracy         float64 // the mean relative error to stop at; 0 for the sampler's default

	// These are for the plan that perfkit.Run makes. They change nothing that is measured.
	Trace            string  // a request log, for whose total cost the plan is made
	ColdStartSeconds float64 // replaces the measured time to start an instance

	Build   []string          // runs once, before all else
	Prepare []string          // runs once a size, and fills {dir}
	Inputs  map[int64]string  // the file that {input} stands for at each of Sizes
	SizeOf  []string          // prints the size of {input}; [Workspace.Build] then sets Sizes and Inputs by it
	Env     map[string]string // for Build and Prepare

	Targets []TargetSpec

	origin     origin
	inputFiles []string // all of them, where Inputs has one of each size
}

// TargetSpec is a harness target with what planning needs to know about it.
type TargetSpec struct {
	harness.Target
	Build      []string // runs once, after the spec's
	USDPerHour *float64
	Warmup     *sampling.Warmup // nil to find it from the runs
	Simulated  string           // what stands in for the device; empty for real hardware

	// Concurrency is the calls in flight on one instance to measure. The zero value is one at a time.
	Concurrency saturation.Concurrency

	// Group names the target that this is one combination of settings of; empty if there is none.
	// A combination that others plainly beat is measured no further.
	Group      string
	Items      int64 // as in a [datasets.Setup], like ItemsParam
	ItemsParam string

	vary         []choice // of its group
	line         int
	requestLines map[string]int // of the keys under `http` or `lambda`
}

// entry is the target's name as the spec has it.
func (t TargetSpec) entry() string { return cmp.Or(t.Group, t.Name) }

// origin lets a check that spans several keys still name a line.
type origin struct {
	file  string
	lines map[string]int
}

func (o origin) at(key, format string, args ...any) error {
	return input.At(o.file, o.lines[key], format, args...)
}

// Load reads a function from a spec file or a folder that holds one. A folder with only
// a Dockerfile, or an executable, gives a spec that still needs [Spec.SetSizes].
func Load(path string) (*Spec, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, input.Unreadable(path, err)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if extension := strings.ToLower(filepath.Ext(path)); !info.IsDir() {
		if info.Mode()&0o111 != 0 && extension != ".yaml" && extension != ".yml" {
			return ForTarget(filepath.Base(path), harness.Target{Command: []string{absolute}}), nil
		}
		return readSpec(path)
	}
	for _, name := range []string{SpecFile, "perfkit.yml"} {
		if _, err := os.Stat(filepath.Join(path, name)); !errors.Is(err, os.ErrNotExist) {
			return readSpec(filepath.Join(path, name))
		}
	}
	if _, err := os.Stat(filepath.Join(path, "Dockerfile")); err == nil {
		return ForTarget(filepath.Base(absolute), harness.Target{Dir: absolute, Dockerfile: "Dockerfile"}), nil
	}
	return nil, input.At(path, 0, "this folder has no %s and no Dockerfile: "+
		"`perfkit init` writes a spec to start from", SpecFile)
}

// ForTarget returns the spec of a function with one target. It still needs [Spec.SetSizes], unless it is a
// service whose request has no placeholder.
func ForTarget(name string, target harness.Target) *Spec {
	target.Name = cmp.Or(target.Name, LocalTarget)
	spec := &Spec{Name: name, Dir: target.Dir, Targets: []TargetSpec{{Target: target}}}
	spec.assumeOneSize()
	return spec
}

// SetSizes sets the domain from a range such as "64..64Ki" or a list such as "1k, 2k".
func (s *Spec) SetSizes(text string) (err error) {
	s.Sizes, s.MinSize, s.MaxSize = nil, 0, 0
	s.withholdSize(false)
	delete(s.origin.lines, "sizes")
	if strings.Contains(text, "..") {
		s.MinSize, s.MaxSize, err = units.ParseSizeRange(text)
		return err
	}
	s.Sizes, err = units.ParseSizeList(text)
	slices.Sort(s.Sizes)
	s.Sizes = slices.Compact(s.Sizes)
	return err
}

// TargetNames lists the targets' names in order.
func (s *Spec) TargetNames() []string {
	return list.Map(s.Targets, func(target TargetSpec) string { return target.Name })
}
