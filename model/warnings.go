package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/units"
)

// DefaultPercentile is the share of calls, in percent, that an objective holds for unless another is given.
const DefaultPercentile = 95

// warnings says what about the measurements should make a user careful.
func (m *Model) warnings() []string {
	const noisy, common, suddenRise = 0.25, 0.01, 10
	var warnings []string
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	n := len(m.Points)
	switch {
	case m.Surface != nil:
		warnings = m.Surface.warnings(m.Setup.Params)
	case n == 1 && m.Setup.MinSize > 0 && m.Setup.MinSize == m.Setup.MaxSize: // no other size was asked for
	case n == 1:
		warn("only size %s was measured, so at other sizes time is assumed to grow like %s: "+
			"measure five sizes or more", units.Size(m.Points[0].Size), m.Setup.Work)
	case n < 4:
		warn("only %d sizes were measured, so the shape between them is a guess and its error unchecked: "+
			"measure five sizes or more", n)
	}
	if m.Setup.StillWarmingUp {
		warn("it had not finished warming up when measuring ended, or kept crashing before it had, so warm calls " +
			"may be faster than the model says: raise the budget, or set `warmup` in the spec")
	}
	late := 1 - cmp.Or(m.Setup.Percentile, DefaultPercentile)/100
	trusted := func(p clean.Point) bool { return m.FailuresAt(p.Size).Rate() < late }
	if m.Setup.ObjectiveSeconds > 0 && m.runs()*late < 2 && (m.Surface != nil || slices.ContainsFunc(m.Points, trusted)) {
		warn("%.0f runs are too few to show that under %s of calls fail or stall, which a plan assumes: "+
			"a larger budget gives more runs", m.runs(), units.Percent(late))
	}
	if m.Scatter > 0 {
		warn("size does not explain its time: inputs of about the same size differ by a factor of %.1f either way, "+
			"so the interval is wide. If you can, use a size that is nearer to the work, such as pixels in place of bytes",
			math.Exp(m.Scatter))
	}
	if busy := m.Disturbance.Warning(); busy != "" {
		warn("%s", busy)
	}
	if m.Noise > noisy {
		warn("runs of one size differ by %s%s", units.Percent(m.Noise), m.Disturbance.OfNoise())
	}
	if m.Spikes.Share > common {
		warn("%s of runs were far slower than their repeats, with no pattern. "+
			"Plans allow for them, but the expected time leaves them out: %s",
			units.Percent(m.Spikes.Share), m.Disturbance.OfSpikes())
	}
	if n >= 3 && m.Points[n-1].Runs == 1 && m.Family != Exponential {
		knot := func(i int) Knot { return Knot{Size: m.Points[i].Size, Seconds: m.Points[i].Seconds} }
		last := knot(n - 1)
		rise := last.Seconds / max(knot(n-2).Seconds, between(knot(n-3), knot(n-2), last.Size).Seconds)
		if rise > suddenRise {
			warn("the only run at size %s took %.0f times what the smaller sizes suggest, which is a cliff or a spike: "+
				"measure that size again", units.Size(last.Size), rise)
		}
	}
	return warnings
}
