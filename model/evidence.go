package model

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// Evidence is what the measurements show at a size.
type Evidence uint8

// The kinds of evidence.
const (
	Unmeasured Evidence = iota // nothing: the size was not reached, or failed too seldom to tell
	Works                      // calls finish, at least some
	Fails                      // no call finishes
)

// Evidence says what the measurements show at a size.
func (m *Model) Evidence(size int64) Evidence {
	limit := m.limitAt(size)
	switch {
	case limit != nil:
		from, to := limit.Proven()
		if m.Family == Exponential && limit.Min > 1 && limit.FirstFailed > from+from/20 {
			from = limit.FirstFailed // a few sizes more can take many times as long
		}
		if from <= size && size <= to {
			return Fails
		}
	case len(m.Table) > 0 && m.MinSize <= size && size <= m.MaxSize:
		return Works
	}
	return Unmeasured
}

// WhyUnmeasured completes a sentence about the target, for a point at which it is [Estimate.Extrapolated].
func (m *Model) WhyUnmeasured(p datasets.Point) string {
	measured := datasets.Box{Min: datasets.Point{m.MinSize}, Max: datasets.Point{m.MaxSize}}
	if m.Surface != nil {
		measured = m.Surface.Box
	}
	for i, name := range m.Setup.Params.Names() {
		if p[i] < measured.Min[i] {
			return "was measured only from " + name + " " + units.Size(measured.Min[i])
		} else if p[i] > measured.Max[i] {
			return "was measured only up to " + name + " " + units.Size(measured.Max[i])
		}
	}
	if m.Surface != nil && !m.Surface.cloud.holds(p) {
		return "was measured at no such mix of the parameters"
	}
	return "was measured only in calls of up to " + units.Seconds(m.Longest())
}

// Domain returns the sizes that were asked for, measured or not. Where that is not known, it is those measured.
func (m *Model) Domain() (lowest, highest int64) {
	return min(cmp.Or(m.Setup.MinSize, m.MinSize), m.MinSize), max(m.Setup.MaxSize, m.MaxSize)
}

// Box is [Model.Domain] for any number of parameters.
func (m *Model) Box() (box datasets.Box) {
	if m.Surface == nil {
		box.Min[0], box.Max[0] = m.Domain()
		return box
	}
	box = m.Surface.Box
	for i, p := range m.Setup.Params {
		box.Min[i], box.Max[i] = min(cmp.Or(p.Min, box.Min[i]), cmp.Or(box.Min[i], p.Min)), max(p.Max, box.Max[i])
	}
	return box
}

// Working returns the smallest and the largest size at which the model has a time, or zeros if it has none.
func (m *Model) Working() (lowest, highest int64) {
	for _, size := range m.Knots() {
		if m.Evidence(size) == Works {
			lowest, highest = cmp.Or(lowest, size), size
		}
	}
	return lowest, highest
}

func (m *Model) limitAt(size int64) *clean.Limit {
	i := sort.Search(len(m.Limits), func(i int) bool { return m.Limits[i].Max >= size })
	if i < len(m.Limits) && m.Limits[i].Min <= size {
		return &m.Limits[i]
	}
	return nil
}

// FailuresAt returns the counts that give the failure rate at a size.
func (m *Model) FailuresAt(size int64) clean.Failures {
	return clean.FailuresAt(m.Failures, size)
}

// FailureText describes the calls that failed at sizes that work, or is empty if there are none.
func (m *Model) FailureText() string {
	var text, separator string
	all, longest := m.Failures, map[int64]float64{}
	if m.Surface != nil {
		for _, b := range m.Surface.Bands {
			all, longest[b.Failures.Max] = append(all, b.Failures), b.Runs.Seconds
		}
		all = slices.Compact(all)
	}
	for _, f := range all {
		if f.Failed == 0 {
			continue
		}
		text += fmt.Sprintf("%s%s of calls failed (%d of %d)", separator, units.Percent(f.Rate()), f.Failed, f.Calls)
		if len(all) > 1 && m.Surface != nil {
			text += " among those of up to " + units.Seconds(longest[f.Max])
		} else if len(all) > 1 {
			text += " at " + sizesText(f.Min, f.Max)
		}
		separator = "; "
	}
	return text
}

func sizesText(lowest, highest int64) string {
	if lowest == highest {
		return "size " + units.Size(lowest)
	}
	return "sizes " + units.Size(lowest) + ".." + units.Size(highest)
}
