package words

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// mostSpelledOut is the most ranges or targets that one sentence names.
const mostSpelledOut = 4

// Plan words the plan of one function.
type Plan struct {
	*segment.Function
	Label   func(target string) string // the name under which a target is shown
	Untimed bool                       // the plan was made with no objective
	Traffic []*provision.Result        // the function need not be among them
}

// Rounding is how the function's sizes are shown.
func (p Plan) Rounding() units.Rounding { return units.RoundingLike(p.Domain()) }

// Sizes gives a range of the function's sizes.
func (p Plan) Sizes(lowest, highest int64) string { return Range(p.Rounding(), lowest, highest) }

// OneSize reports whether the function has nothing to vary.
func (p Plan) OneSize() bool {
	lowest, highest := p.Domain()
	return p.Params == nil && lowest == highest
}

// InFlight follows a target's name where a segment shares its instances.
func InFlight(s segment.Segment) string {
	if s.InFlight() == 1 {
		return ""
	}
	return fmt.Sprintf(" (%d in flight)", s.Concurrency)
}

// LargestFirst orders the segments of several parameters by their shares, and puts those with no target last.
func (p Plan) LargestFirst() []segment.Segment {
	return slices.SortedStableFunc(slices.Values(p.Segments), func(a, b segment.Segment) int {
		return cmp.Or(min(len(b.Target), 1)-min(len(a.Target), 1), cmp.Compare(b.Part.Share, a.Part.Share))
	})
}

// Advice is the decision: which target to use for which inputs, and which inputs have none.
func (p Plan) Advice() string {
	var sentences []string
	if _, chosen := p.Fitted(); chosen != nil && !chosen.Met {
		sentences = []string{fmt.Sprintf("No plan finishes %g%% of this traffic within %s, but this one comes closest.",
			p.Percentile, units.Seconds(p.ObjectiveSeconds))}
	}
	if p.Serves() {
		sentences = append(sentences, "Use "+p.uses()+".")
	}
	if target, what, share := p.Saving(); share < 0 && what == "cost" && p.Traffic == nil {
		sentences = append(sentences, "Or use "+target+" alone, which may cost less in total.")
	}
	infeasible := list.Where(p.Segments, func(s segment.Segment) bool { return s.Target == "" && !s.Unmeasured })
	if infeasible != nil && p.Untimed {
		sentences = append(sentences, "No target is known to run "+p.inputs(infeasible)+".")
	} else if infeasible != nil {
		sentences = append(sentences,
			fmt.Sprintf("No target meets %s for %s.", units.Seconds(p.ObjectiveSeconds), p.inputs(infeasible)))
	}
	if unmeasured := list.Where(p.Segments, func(s segment.Segment) bool { return s.Unmeasured }); unmeasured != nil {
		inputs, verb := p.inputs(unmeasured), " are"
		if strings.HasPrefix(inputs, "size ") {
			verb = " is"
		}
		sentences = append(sentences, capital(inputs)+verb+" unmeasured.")
	}
	return strings.Join(sentences, " ")
}

func (p Plan) uses() string {
	served := func(s segment.Segment) bool { return s.Target != "" }
	who := func(s segment.Segment) string { return p.Label(s.Target) + InFlight(s) }
	switch {
	case p.OneSize():
		return who(p.Segments[0])
	case p.Params == nil:
		parts := list.Where(p.Segments, served)
		if len(parts) > mostSpelledOut {
			return fmt.Sprintf("%s, in %d ranges of sizes", Listed(list.Map(p.Candidates(), p.Label)), len(parts))
		}
		return Listed(list.Map(parts, func(s segment.Segment) string {
			return who(s) + " for " + p.inputs([]segment.Segment{s})
		}))
	case len(p.Segments) == 1:
		return who(p.Segments[0]) + " for every input"
	}
	uses := list.Map(list.Where(p.LargestFirst(), served), func(s segment.Segment) string {
		return who(s) + " for " + Share(s.Part.Share)
	})
	if len(uses) > mostSpelledOut {
		uses = append(uses[:mostSpelledOut-1], Count(len(uses)-mostSpelledOut+1, "more target")+" for smaller shares")
	}
	uses[0] += " of the inputs"
	return Listed(uses)
}

// inputs names those of some segments: "sizes 1k to 4k", or with several parameters "12% of the inputs".
func (p Plan) inputs(segments []segment.Segment) string {
	if p.Params != nil {
		share := 0.0
		for _, s := range segments {
			share += s.Part.Share
		}
		return Share(share) + " of the inputs"
	}
	sizes := Listed(list.Map(segments, func(s segment.Segment) string { return p.Sizes(s.Min, s.Max) }))
	if len(segments) == 1 && segments[0].Min == segments[0].Max {
		return "size " + sizes
	}
	return "sizes " + sizes
}

// why says what ends each target's range of sizes, and why some inputs have no target.
func (p Plan) why() string {
	var sentences []string
	for i, s := range p.Segments {
		if s.Target == "" {
			sentences = append(sentences, p.gap(s))
		} else if i > 0 && p.Params == nil && len(p.Segments) <= mostSpelledOut {
			if before, err := p.Target(p.Segments[i-1].Target); err == nil && before.Name != s.Target {
				sentences = append(sentences, fmt.Sprintf("Past size %s, %s %s.",
					p.lastSize(p.Segments[i-1]), p.Label(before.Name), p.WhyNot(before, s.Min)))
			}
		}
	}
	for _, a := range p.Aligned {
		sentences = append(sentences, fmt.Sprintf("Round sizes run faster, so multiples of %s among %s go to %s.",
			units.Size(a.MultipleOf), p.inputs([]segment.Segment{a.Segment}), p.Label(a.Segment.Target)))
	}
	return strings.Join(sentences, " ")
}

// gap says why a segment has no target.
func (p Plan) gap(s segment.Segment) string {
	inputs, point := p.inputs([]segment.Segment{s}), p.Targets[0].Model.Text
	if s.Part != nil && s.Best == nil {
		inputs += " (such as " + point(s.Hardest()) + ")"
	}
	sentence := fmt.Sprintf("For %s, %s.", inputs, s.Reason)
	if s.Best == nil {
		return sentence
	}
	closest := fmt.Sprintf("At %s, the closest is %s: it takes %s on average, and up to %s.",
		point(*cmp.Or(s.Best.At, &datasets.Point{s.Best.Size})), p.Label(s.Best.Target),
		units.Seconds(s.Best.Seconds), units.Seconds(s.Best.High))
	if s.Reason == segment.TooSlow { // which the advice has said
		return closest
	}
	return closest + " " + sentence
}

// lastSize is the end of a segment as its range shows it.
func (p Plan) lastSize(s segment.Segment) string {
	_, to := p.Rounding().Range(s.Min, s.Max)
	return to
}

// NearlyAll is the share of a region from which its target is said to have it all.
const NearlyAll = 0.995

// Outlined says how to read the table of a plan of several parameters.
func (p Plan) Outlined() string {
	text := "The plan covers " + Box(p.Params, p.Box()) + ". Shares and means assume that " + p.Spread() + "."
	if slices.ContainsFunc(p.Outline, func(r segment.Region) bool { return r.Purity < NearlyAll }) {
		text += " The table is an outline: the real edges are curved, so part of a row's inputs go to other targets."
	}
	return text
}
