package perfkit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/profile"
)

// SpecOf returns the spec of a command, an image or a URL, named after it. It still needs [profile.Spec.SetSizes].
// The command may be one string that holds all its words.
func SpecOf(target harness.Target) (*profile.Spec, error) {
	if words := target.Command; len(words) == 1 && strings.Contains(words[0], " ") && !exists(words[0]) {
		command, err := harness.SplitCommand(words[0])
		if err != nil {
			return nil, input.Errorf("%w", err)
		}
		target.Command = command
	}
	name, _, _ := strings.Cut(path.Base(target.Image), ":")
	if len(target.Command) > 0 {
		name = path.Base(target.Command[0])
	} else if target.Running() {
		name = target.HTTP.Name()
	}
	return profile.ForTarget(name, target), nil
}

// LoadSpecs reads each function with [profile.Load]. If targets are named it keeps only those,
// and leaves out the functions that have none of them. A target with `vary` stands for all its combinations.
func LoadSpecs(paths, targets []string) (specs []*profile.Spec, err error) {
	unwanted := func(t profile.TargetSpec) bool {
		return len(targets) > 0 && !slices.Contains(targets, t.Name) && !slices.Contains(targets, t.Group)
	}
	var known []string
	for _, path := range paths {
		spec, err := profile.Load(path)
		if err != nil {
			return nil, err
		}
		for _, target := range spec.Targets {
			known = append(known, target.Name, cmp.Or(target.Group, target.Name))
		}
		spec.Targets = slices.DeleteFunc(spec.Targets, unwanted)
		if len(spec.Targets) > 0 || len(targets) == 0 {
			specs = append(specs, spec)
		}
	}
	slices.Sort(known)
	_, err = input.Choose("target", slices.Compact(known), targets, func(name string) string { return name })
	return specs, err
}
