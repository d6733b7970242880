package perfkit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

// IsFunction reports whether a path is a spec, or a folder that holds a spec or a Dockerfile and no run's files.
func IsFunction(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if !info.IsDir() {
		return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
	}
	holds := func(name string) bool { return exists(filepath.Join(path, name)) }
	return slices.ContainsFunc([]string{profile.SpecFile, "perfkit.yml", "Dockerfile"}, holds) &&
		!(&Files{Paths: map[Kind][]string{}}).addFolder(path)
}

// CompareFunctions measures two versions of a function in pairs, on each target that both have, until the answer
// is sure or the budget is spent. Two lone targets are compared whatever they are called.
func CompareFunctions(ctx context.Context, before, after *profile.Spec, opts profile.PairOptions) (
	*segment.Comparison, error,
) {
	var matches []profile.Match
	var unmatched []compare.Curve
	lone := len(before.Targets) == 1 && len(after.Targets) == 1
	for _, target := range after.Targets {
		if at := slices.Index(before.TargetNames(), target.Name); at >= 0 || lone {
			matches = append(matches, match(before, before.Targets[max(at, 0)], after, target))
		} else {
			unmatched = append(unmatched, compare.OnlyNew(after.Name, target.Name))
		}
	}
	for _, name := range before.TargetNames() {
		if !lone && !slices.Contains(after.TargetNames(), name) {
			sizes := compare.Sizes{Min: before.MinSize, Max: before.MaxSize}
			if len(before.Sizes) > 0 {
				sizes = compare.Sizes{Min: slices.Min(before.Sizes), Max: slices.Max(before.Sizes)}
			}
			if before.Params != nil {
				sizes = compare.Sizes{Region: compare.Everywhere(before.Params.Box())}
			}
			unmatched = append(unmatched, compare.OnlyOld(after.Name, name, sizes))
		}
	}
	if len(matches) == 0 {
		return nil, input.Errorf("no target is on both sides: the old has %s and the new %s",
			strings.Join(before.TargetNames(), ", "), strings.Join(after.TargetNames(), ", "))
	}
	return alternate(ctx, matches, unmatched, opts)
}

// CompareFunctionTargets measures each other target of a function in pairs with its baseline target.
func CompareFunctionTargets(ctx context.Context, spec *profile.Spec, baseline string, opts profile.PairOptions) (
	*segment.Comparison, error,
) {
	at := slices.Index(spec.TargetNames(), baseline)
	switch {
	case at < 0:
		return nil, input.Unknown("target", baseline, spec.TargetNames())
	case len(spec.Targets) == 1:
		return nil, input.Errorf("nothing can be compared: %s is the only target", baseline)
	}
	var matches []profile.Match
	for _, target := range slices.Delete(slices.Clone(spec.Targets), at, at+1) {
		matches = append(matches, match(spec, spec.Targets[at], spec, target))
	}
	c, err := alternate(ctx, matches, nil, opts)
	if err == nil {
		c.Baseline = baseline
	}
	return c, err
}

func match(before *profile.Spec, was profile.TargetSpec, after *profile.Spec, is profile.TargetSpec) profile.Match {
	return profile.Match{
		Old: profile.Contender{Spec: before, Target: was}, New: profile.Contender{Spec: after, Target: is},
	}
}

func alternate(ctx context.Context, matches []profile.Match, others []compare.Curve, opts profile.PairOptions) (
	*segment.Comparison, error,
) {
	if !(opts.Threshold > 0) {
		return nil, input.Errorf("pairs are made until a change is surely above or below the threshold, " +
			"so CompareOptions.Threshold must be above 0")
	}
	curves, err := profile.Alternate(ctx, matches, opts)
	if err != nil {
		return nil, err
	}
	return &segment.Comparison{Result: compare.Of(append(curves, others...), opts.Threshold), Plans: []segment.Diff{}}, nil
}

// CompareTargets sets the other targets of one measurement against a baseline target. See [compare.Targets].
func CompareTargets(path, baseline string, opts CompareOptions) (*segment.Comparison, error) {
	var s side
	if err := s.read(path, opts.Options); err != nil {
		return nil, err
	}
	result, err := compare.Targets(s.models, s.runs, baseline, opts.Threshold)
	if err != nil {
		return nil, err
	}
	opts.Warn.tellOfWeakComparison(nil, nil, result.Curves)
	return &segment.Comparison{Result: result, Plans: []segment.Diff{}}, nil
}
