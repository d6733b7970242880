package clean

import (
	"fmt"

	"github.com/perfkit/perfkit/internal/units"
)

// mattersWhereUnsettled is the share of waiting from which sizes with no undisturbed run are pointed out.
const mattersWhereUnsettled = 0.1

// Busy reports whether other work held up the runs enough to mention.
func (d Disturbance) Busy() bool {
	const noticeable = 0.05
	return d.Waited >= noticeable || d.UnsettledWaited >= mattersWhereUnsettled
}

// String says how long the runs waited and what was done about it. It is empty unless the machine was busy.
func (d Disturbance) String() string {
	if !d.Busy() {
		return ""
	}
	text := fmt.Sprintf("runs waited for a core %s of the time", units.Percent(d.Waited))
	if d.Stolen > d.Waited/2 {
		text += ", mostly because a hypervisor had taken it"
	}
	if d.SetAside > 0 {
		text += fmt.Sprintf("; %d of %d were set aside for runs that did not wait", d.SetAside, d.Watched)
	}
	if d.UnsettledWaited >= mattersWhereUnsettled {
		inputs := fmt.Sprintf("%d of its sizes", len(d.Unsettled))
		if d.UnsettledPoints > 0 {
			inputs = fmt.Sprintf("%d of its points", d.UnsettledPoints)
		}
		text += "; at " + inputs + " every run waited, so the model is less sure there"
	}
	return text
}

// Warning says which sizes have no undisturbed run, if that matters.
func (d Disturbance) Warning() string {
	n := len(d.Unsettled)
	if n+d.UnsettledPoints == 0 || d.UnsettledWaited < mattersWhereUnsettled {
		return ""
	}
	where := fmt.Sprintf("%d of its points", d.UnsettledPoints)
	if n == 1 {
		where = "size " + units.Size(d.Unsettled[0])
	} else if n > 1 {
		from, to := units.RoundingLike(d.Unsettled[0], d.Unsettled[n-1]).Range(d.Unsettled[0], d.Unsettled[n-1])
		where = fmt.Sprintf("%d sizes from %s to %s", n, from, to)
	}
	return fmt.Sprintf("the machine was busy: at %s, runs waited for a core %s of the time. "+
		"The model subtracts %s of that wait, and is less sure there: measure again when the machine is idle",
		where, units.Percent(d.UnsettledWaited), units.Percent(d.TakenOff))
}

// OfNoise completes a sentence about runs that differ much, with what is known of the cause.
func (d Disturbance) OfNoise() string {
	switch {
	case d.Watched == 0:
		return ", so the interval is wide"
	case d.Busy():
		return fmt.Sprintf(", on a machine so busy that they waited for a core %s of the time: "+
			"if the function is steady, measure again on an idle one", units.Percent(d.Waited))
	}
	return ", although they did not wait for a core, so the interval is wide"
}

// OfSpikes says what is known of the cause of [Spikes].
func (d Disturbance) OfSpikes() string {
	if d.Watched == 0 || d.Busy() {
		return "more runs would tell if the function stalls"
	}
	return "they did not wait for a core, so the function or its device stalls, and more runs would tell how often"
}
