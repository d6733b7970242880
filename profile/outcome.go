package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

func (p *profiler) outcomes() (outcomes []Outcome) {
	for _, t := range p.targets {
		if t.void {
			continue
		}
		warnings := slices.Concat(t.about.Warnings, describeFailures(t.curve.Curve), t.describeLoads(),
			describeCrowdedTimeouts(t.curve.Curve), p.spec.describeFlatPrice(t.TargetSpec))
		if t.mishap != "" {
			warnings = append(warnings, t.mishap)
		}
		if t.Worker && t.Simulated == "" { // a simulator is slower than what it reports
			warnings = append(warnings, describeUnderreporting(t.curve.Curve)...)
		}
		checked, doubts := p.describeChecks(t)
		outcomes = append(outcomes, Outcome{t.curve.Curve, t.reused, checked, append(warnings, doubts...)})
	}
	return outcomes
}

// checkAnyWorked makes a function that failed everywhere an error, not a result.
func (p *profiler) checkAnyWorked() error {
	var errs []error
	for i, t := range p.targets {
		switch {
		case !t.void && worked(t.curve.Curve):
			return nil
		case i > 0 && t.Group != "" && t.Group == p.targets[i-1].Group: // the first combination speaks for all
		case t.void:
			errs = append(errs, fmt.Errorf("target %s: no run of %s was made", t.Name, p.spec.Name))
		default:
			first := t.curve.Samples[0]
			errs = append(errs, fmt.Errorf("target %s: every run of %s failed, the first at %s: %s",
				t.Name, p.spec.Name, placeOf(t.curve.Curve, first), causeOf(first)))
		}
	}
	return errors.Join(errs...)
}

func causeOf(sample datasets.Sample) string {
	if sample.Detail == nil {
		return sample.Status.String()
	}
	return sample.Detail.Cause
}

// stoppedForMemory matches the causes in which perfkit or the kernel ended a run. An allocation that the function
// reports as failed may be a device's, which `memory` does not bound.
var stoppedForMemory = lazy.Regexp(`^(held more than its limit|(its container was )?killed for lack of memory)`)

// describeFailures gives, for each kind of failure, the count and the cause at the smallest size.
func describeFailures(curve datasets.Curve) (warnings []string) {
	samples := curve.Samples
	for _, kind := range []struct {
		status       datasets.Status
		verb, advice string
	}{
		{datasets.Timeout, "timed out", " (raise `timeout` to go further)"},
		{datasets.OutOfMemory, "ran out of memory", " (raise `memory` to go further)"},
		{datasets.Error, "failed", ""},
	} {
		failed := list.Where(samples, func(s datasets.Sample) bool { return s.Status == kind.status })
		if len(failed) > 0 {
			smallest := slices.MinFunc(failed, bySize)
			if kind.status == datasets.OutOfMemory && !stoppedForMemory().MatchString(causeOf(smallest)) {
				kind.advice = ""
			}
			warnings = append(warnings, fmt.Sprintf("%d of %d runs %s%s, the smallest at %s: %s",
				len(failed), len(samples), kind.verb, kind.advice, placeOf(curve, smallest), causeOf(smallest)))
		}
	}
	return warnings
}

// describeCrowdedTimeouts points out the time-outs of runs that might have finished on an idle machine.
func describeCrowdedTimeouts(curve datasets.Curve) []string {
	const much = 0.2
	crowded := list.Where(curve.Samples, func(s datasets.Sample) bool {
		return s.Status == datasets.Timeout && s.Detail != nil && clean.Wait(s) > much
	})
	if crowded == nil {
		return nil
	}
	smallest := slices.MinFunc(crowded, bySize)
	return []string{fmt.Sprintf("the run that timed out at %s waited for a core %s of the time, so that limit may "+
		"be the busy machine's: measure again when it is idle", placeOf(curve, smallest),
		units.Percent(clean.Wait(smallest)))}
}

func placeOf(curve datasets.Curve, sample datasets.Sample) string {
	return pointText(curve.Setup.Params, sample.Point())
}

// describeUnderreporting points out a worker whose own times are far below its round trips. It
// looks at the largest size, where the work should dwarf the protocol, and leaves out
// the first call at each size, which may have made its input.
func describeUnderreporting(curve datasets.Curve) []string {
	const (
		farBelow      = 4
		ordinaryDelay = 2e-3 // seconds that a busy machine adds to a round trip
	)
	var timed []datasets.Sample
	seen := map[datasets.Point]bool{}
	for _, s := range curve.Samples {
		if seen[s.Point()] && s.Status == datasets.OK && s.Detail != nil && s.Detail.Timer == datasets.TimedByFunction {
			timed = append(timed, s)
		}
		seen[s.Point()] = seen[s.Point()] || !s.Status.Failed()
	}
	if len(timed) == 0 {
		return nil
	}
	largest := slices.MaxFunc(timed, bySize)
	for _, s := range timed {
		if s.Point() == largest.Point() && s.Detail.WallSeconds < max(farBelow*s.Seconds, s.Seconds+ordinaryDelay) {
			return nil
		}
	}
	return []string{fmt.Sprintf("at %s it reports %s but takes %s to reply. If the rest is set-up, all is well; "+
		"otherwise it may not be waiting for its device: synchronise before reading the clock",
		placeOf(curve, largest), units.Seconds(largest.Seconds), units.Seconds(largest.Detail.WallSeconds))}
}

// firstCallExcess is how much longer the first call took than warm ones: a worker's
// start-up, a compiler's first pass, or loading from a cold disk.
func firstCallExcess(samples []datasets.Sample) float64 {
	first := samples[0]
	if first.Status.Failed() || first.Detail == nil {
		return 0
	}
	var warm []float64
	for _, s := range samples[1:] {
		if s.Point() == first.Point() && s.Status == datasets.OK && s.Detail != nil {
			warm = append(warm, s.Detail.WallSeconds)
		}
	}
	if len(warm) == 0 {
		warm = []float64{first.Seconds}
	}
	return max(0, first.Detail.WallSeconds-list.Median(warm))
}

// Summary says how far one curve was measured.
type Summary struct {
	Function         string   `json:"function"`
	Target           string   `json:"target"`
	Runs             int      `json:"runs"`
	Failed           int      `json:"failed"`
	Reused           int      `json:"reused"`
	Sizes            []int64  `json:"sizes"`    // those that worked
	MinSize          int64    `json:"min_size"` // of the model
	MaxSize          int64    `json:"max_size"`
	WallSeconds      float64  `json:"wall_seconds"`
	ColdStartSeconds float64  `json:"cold_start_seconds"`
	QueueWaitSeconds float64  `json:"queue_wait_seconds,omitempty"`
	Accuracy         float64  `json:"accuracy,omitempty"` // the model's error
	Stopped          string   `json:"stopped"`
	Simulated        string   `json:"simulated,omitempty"`
	Warnings         []string `json:"warnings,omitempty"`

	// A function of several parameters has these in place of Sizes, MinSize and MaxSize.
	Params datasets.Params `json:"params,omitempty"` // with the ends between which runs worked
	Points int             `json:"points,omitempty"` // at which one did

	Settings []datasets.Setting `json:"settings,omitempty"`

	Disturbance clean.Disturbance `json:"disturbance,omitzero"`

	Saturation []Saturation `json:"saturation,omitempty"` // at each size that was measured under load
}

// Saturation is the load on one instance past which more calls in flight only add waiting.
type Saturation struct {
	Size        int64   `json:"size"`
	Concurrency int     `json:"concurrency"`
	Throughput  float64 `json:"throughput"` // calls a second
	Seconds     float64 `json:"seconds"`    // of a call
	Reached     bool    `json:"reached"`    // if not, this is the most that was measured
}

// Summary describes the outcome, with the sizes and the error of its model if that is among the given ones.
func (o Outcome) Summary(models *model.Set) Summary {
	provenance := o.Setup.Provenance
	s := Summary{
		Function: o.Function, Target: o.Target, Runs: len(o.Samples), Reused: o.Reused,
		ColdStartSeconds: o.Setup.ColdStartSeconds, QueueWaitSeconds: provenance.QueueWaitSeconds,
		Stopped: provenance.Stopped, Simulated: provenance.Simulated, Warnings: o.Warnings, Settings: o.Setup.Settings,
	}
	if m, err := models.Find(o.Function, o.Target); err == nil {
		s.Accuracy, s.Disturbance = m.Error, m.Disturbance
		if o.Setup.Params == nil {
			s.MinSize, s.MaxSize = m.Working()
		}
		for i := 0; m.Load != nil && i < len(m.Load.Ladders); i++ {
			size := m.Load.Ladders[i].Size
			if full, reached := m.FullLoad(size); full.Throughput > 0 {
				s.Saturation = append(s.Saturation, Saturation{size, full.Concurrency, full.Throughput, full.Seconds, reached})
			}
		}
	}
	points := map[datasets.Point]bool{}
	for _, sample := range o.Samples {
		if sample.Status.Failed() {
			s.Failed++
		} else {
			points[sample.Point()] = true
		}
		if sample.Detail != nil {
			s.WallSeconds += sample.Detail.WallSeconds
		}
	}
	for _, load := range o.Loads {
		s.WallSeconds += load.Seconds
	}
	s.describeDomain(o.Setup.Params, slices.SortedFunc(maps.Keys(points), datasets.Point.Compare))
	return s
}

func (s *Summary) describeDomain(params datasets.Params, worked []datasets.Point) {
	for i, name := range params.Names() {
		values := list.Map(worked, func(p datasets.Point) int64 { return p[i] })
		switch {
		case len(values) == 0:
		case params == nil:
			s.Sizes = values
		default:
			s.Params = append(s.Params, datasets.Param{Name: name, Min: slices.Min(values), Max: slices.Max(values)})
			s.Sizes, s.Points = []int64{}, len(worked)
		}
	}
}
