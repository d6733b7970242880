package text

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/report/internal/words"
)

func (r comparison) verdict() string {
	compared := list.Where(r.Curves, func(c compare.Curve) bool { return c.Overall != nil || len(c.Changes) > 0 })
	worse := list.Where(compared, compare.Curve.Regressed)
	changed := list.Where(compared, func(c compare.Curve) bool { return len(c.Changes) > 0 })
	failed, threshold := list.Map(r.Failed, r.name), words.RoundPercent(r.Threshold)
	inAll := func(some []compare.Curve, what string) string {
		if len(compared) == 1 {
			return ""
		}
		return fmt.Sprintf(" In all, %d of %d cases %s.", len(some), len(compared), what)
	}
	switch {
	case worse != nil:
		text := fmt.Sprintf("Regression: %s.%s", r.largestChange(worse), inAll(worse, "got worse"))
		if len(failed) > 0 {
			text += " Also, " + units.Few(failed) + " failed."
		}
		return text
	case len(failed) > 0:
		return fmt.Sprintf("Regression: %s failed, at no known size.", units.Few(failed))
	case r.Incomplete:
		return fmt.Sprintf("Incomplete: nothing that both sides measured is more than %s slower.", threshold)
	case r.Unclear:
		unclear := list.Where(r.Curves, func(c compare.Curve) bool { return c.MayHaveRegressed(r.Threshold) })
		return fmt.Sprintf("Unclear: the runs vary too much to tell whether %s is more than %s slower.",
			units.Few(list.Map(unclear, r.curveName)), threshold)
	case changed != nil:
		return fmt.Sprintf("No regression of more than %s was found, and %s.%s",
			threshold, r.largestChange(changed), inAll(changed, "improved"))
	}
	return fmt.Sprintf("No change of more than %s was found.", threshold)
}

func (r comparison) curveName(c compare.Curve) string {
	return r.name(c.Function) + " on " + r.name(c.Target)
}

// largestChange words a regression if there is one. A change in failures goes before any in time.
func (r comparison) largestChange(curves []compare.Curve) string {
	weight := func(c compare.Change) []float64 {
		rank := 0.0
		if c.Kind.IsRegression() {
			rank = 2
		}
		if c.Reason != "" {
			rank++
		}
		return []float64{rank, max(c.Change, -c.Change)}
	}
	byWeight := func(a, b compare.Change) int { return slices.Compare(weight(a), weight(b)) }
	largest := func(c compare.Curve) compare.Change { return slices.MaxFunc(c.Changes, byWeight) }
	curve := slices.MaxFunc(curves, func(a, b compare.Curve) int { return byWeight(largest(a), largest(b)) })
	change := largest(curve)
	what, where := string(change.Kind), "sizes"
	if change.Reason == "" {
		what = "takes " + words.LessOrMore(-change.Change) + " time"
	}
	if change.Concurrency > 0 {
		what += fmt.Sprintf(" with %d in flight", change.Concurrency)
	}
	if change.Region != nil {
		return fmt.Sprintf("%s %s (inputs: %s)", r.curveName(curve), what, r.name(cmp.Or(change.Region.Where, "all")))
	} else if change.Min == change.Max {
		where = "size"
	}
	return fmt.Sprintf("%s %s at %s %s", r.curveName(curve), what, where, sizeSpan(change.Min, change.Max))
}

// missing names what the old side has and the new side lacks, as a sentence to follow the verdict.
func (r comparison) missing() string {
	var parts []string
	for _, curve := range r.Curves {
		sizes := list.Map(curve.Missing, func(of compare.Sizes) string { return r.span(of.Min, of.Max, of.Region) })
		name := r.curveName(curve)
		if curve.Overall != nil {
			name += " at " + units.Few(sizes)
		}
		if len(sizes) > 0 {
			parts = append(parts, name)
		}
	}
	if parts == nil {
		return ""
	}
	if r.pairs() > 0 {
		return " Not compared, for lack of budget or of runs that worked on both sides: " + units.Few(parts) + "."
	}
	return " Missing on the new side, and not compared: " + units.Few(parts) + "."
}
