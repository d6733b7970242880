package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/segment"
)

// planComparison is how one function's plan differs between the two sides.
type planComparison struct {
	Function string     `json:"function"`
	Changed  bool       `json:"changed"` // some move is more than noise
	Moves    []planMove `json:"moves"`
}

// planMove is a range of sizes that the two plans give to different targets.
type planMove struct {
	Min           int64   `json:"min"`
	Max           int64   `json:"max"`
	Old           *string `json:"old"` // null if infeasible or unmeasured
	New           *string `json:"new"`
	OldUnmeasured bool    `json:"old_unmeasured,omitempty"`
	NewUnmeasured bool    `json:"new_unmeasured,omitempty"`
	Noise         bool    `json:"noise"` // no change that compare found, nor one of price or objective, explains it
}

// comparePlans plans each function that has an objective on both sides.
func comparePlans(c *cli.Context, before, after []*model.Model, result *compare.Result) (plans []planComparison, err error) {
	var opts segment.Options
	if opts.ObjectiveSeconds, err = parsed(c, "objective", units.ParsePositiveSeconds); err != nil {
		return nil, err
	}
	if opts.Percentile, err = parsed(c, "percentile", segment.ParsePercentile); err != nil {
		return nil, err
	}
	if path := c.String("prices"); path != "" {
		if opts.Prices, err = pricing.Read(path, guideOf(c)); err != nil {
			return nil, err
		}
	}
	name := func(m *model.Model) string { return m.Function }
	oldModels, newModels := groupBy(before, name), groupBy(after, name)
	curves := groupBy(result.Curves, func(curve compare.Curve) string { return curve.Function })
	plans = []planComparison{}
	for _, function := range (&model.Set{Models: after}).Functions() {
		if oldModels[function] == nil {
			continue
		}
		oldPlan, oldErr := segment.Make(oldModels[function], opts)
		newPlan, err := segment.Make(newModels[function], opts)
		switch {
		case errors.Is(oldErr, segment.ErrNoObjective) || errors.Is(err, segment.ErrNoObjective):
			if opts.Prices != nil {
				return nil, input.Errorf("--prices is for plans, and %s has no objective: pass one, as in --objective 250ms", function)
			}
		case oldErr != nil || err != nil:
			if err = cmp.Or(oldErr, err); opts.ObjectiveSeconds > 0 || opts.Prices != nil {
				return nil, err
			}
			warn(c, "the plans are not compared: %v", err) // no flag asked for them
		default:
			plans = append(plans, movesBetween(oldPlan.Functions[0], newPlan.Functions[0], curves[function]))
		}
	}
	return plans, nil
}

func groupBy[T any](items []T, key func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}

func movesBetween(before, after *segment.Function, curves []compare.Curve) planComparison {
	plan := planComparison{Function: after.Name, Moves: []planMove{}}
	target := func(s segment.Segment) *string {
		if s.Target == "" {
			return nil
		}
		return &s.Target
	}
	for _, a := range before.Segments {
		for _, b := range after.Segments {
			move := planMove{Min: max(a.Min, b.Min), Max: min(a.Max, b.Max), Old: target(a), New: target(b)}
			if move.Min > move.Max || a.Target == b.Target {
				continue
			}
			move.OldUnmeasured, move.NewUnmeasured = a.Unmeasured, b.Unmeasured
			same := before.ObjectiveSeconds == after.ObjectiveSeconds && before.Percentile == after.Percentile
			move.Noise = same && !a.Unmeasured && !b.Unmeasured && !slices.ContainsFunc(curves, func(curve compare.Curve) bool {
				return (curve.Target == a.Target || curve.Target == b.Target) && explains(curve, before, after, move)
			})
			plan.Moves, plan.Changed = append(plan.Moves, move), plan.Changed || !move.Noise
		}
	}
	return plan
}

// explains reports whether a target was added, removed or repriced, or its time changed near the move.
func explains(curve compare.Curve, before, after *segment.Function, move planMove) bool {
	a, oldErr := before.Target(curve.Target)
	b, newErr := after.Target(curve.Target)
	if oldErr != nil || newErr != nil || a.USDPerHour != b.USDPerHour {
		return true
	}
	const reach = 4 // a change may go on past its last measured size, up to the next one
	return slices.ContainsFunc(curve.Changes, func(c compare.Change) bool { return c.Min/reach <= move.Max && move.Min/reach <= c.Max })
}
