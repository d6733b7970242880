package formats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// merger joins the curves of several files.
type merger struct {
	curves    []datasets.Curve
	from      []string // the first file of each curve
	at        map[datasets.Key]int
	first     map[string]int // the first curve of each function
	oneTarget bool           // the user has named the target, so machines that differ stand for the same one
}

func (m *merger) add(r *reading) error {
	for _, curve := range r.curves {
		if err := m.alignParams(&curve, r); err != nil {
			return err
		}
		at, known := m.at[curve.Key()]
		if !known {
			m.at[curve.Key()] = len(m.curves)
			m.curves, m.from = append(m.curves, curve), append(m.from, r.Path)
			r.count(curve.Samples)
			continue
		}
		into := &m.curves[at]
		if what := m.conflict(into.Setup, curve.Setup); what != "" {
			return r.errorf(0, "%q on %q is also in %s, with another %s, so their runs are not one curve: "+
				"import one of the files with Options.Function or Options.Target to keep them apart",
				curve.Function, curve.Target, m.from[at], what)
		}
		fresh := withoutCopy(curve.Samples, into.Samples)
		if len(fresh) < len(curve.Samples) {
			r.warn("%s repeats runs that are in %s: they count once", r.Path, m.from[at])
		}
		const notable = 1.25
		if ratio := speedRatio(into.Samples, fresh); max(ratio, 1/ratio) > notable {
			r.warn("%q on %q takes %.2g times as long in %s as in %s, and both count as one curve: "+
				"if they are different machines or versions, import each with its own Options.Target",
				curve.Function, curve.Target, ratio, r.Path, m.from[at])
		}
		r.count(fresh)
		into.Samples = append(into.Samples, fresh...)
		into.Loads = mergeLoads(into.Loads, curve.Loads)
		into.Setup = mergeSetups(into.Setup, curve.Setup)
		loosen(into)
	}
	return nil
}

// loosen drops each step, and each list of values, that the runs of another file lie between.
func loosen(curve *datasets.Curve) {
	some := func(i int, test func(int64) bool) bool {
		return slices.ContainsFunc(curve.Samples, func(s datasets.Sample) bool { return test(s.Point()[i]) })
	}
	checkStep := func(i int, step *int64) {
		if *step > 1 && some(i, func(value int64) bool { return value%*step != 0 }) {
			*step = 0
		}
	}
	checkStep(0, &curve.Setup.Step)
	for i := range curve.Setup.Params {
		p := &curve.Setup.Params[i]
		checkStep(i, &p.Step)
		if p.Values != nil && some(i, func(value int64) bool { return !slices.Contains(p.Values, value) }) {
			p.Values = nil
		}
	}
}

func (r *reading) count(samples []datasets.Sample) {
	for i := range samples {
		if status := samples[i].Status; status == datasets.OK {
			r.Valid++
		} else if status.Failed() {
			r.Failed++
		}
	}
}

// withoutCopy returns the samples that are not known already, as they are when a file meets
// its own conversion, or a file that it was merged into.
func withoutCopy(samples, known []datasets.Sample) []datasets.Sample {
	if indexOfRun(known, samples) >= 0 {
		return nil
	}
	if at := indexOfRun(samples, known); at >= 0 {
		return slices.Concat(samples[:at], samples[at+len(known):])
	}
	return samples
}

// mergeLoads counts a window that both have once.
func mergeLoads(a, b []datasets.Load) []datasets.Load {
	inUTC := func(load datasets.Load) datasets.Load {
		load.Start = load.Start.UTC()
		return load
	}
	known := map[datasets.Load]bool{}
	for _, load := range a {
		known[inUTC(load)] = true
	}
	return append(slices.Clip(a), list.Where(b, func(load datasets.Load) bool { return !known[inUTC(load)] })...)
}

// speedRatio is how many times as long b takes as a, by their best runs at the sizes they share, if any.
func speedRatio(a, b []datasets.Sample) float64 {
	best := func(samples []datasets.Sample) map[datasets.Point]float64 {
		const enough = 1000
		bySize := map[datasets.Point]float64{}
		for i := 0; i < len(samples); i += 1 + len(samples)/enough {
			if s := samples[i]; s.Status == datasets.OK {
				bySize[s.Point()] = min(s.Seconds, cmp.Or(bySize[s.Point()], s.Seconds))
			}
		}
		return bySize
	}
	var sum, shared float64
	inA := best(a)
	for size, seconds := range best(b) {
		if inA[size] > 0 {
			sum, shared = sum+math.Log(seconds/inA[size]), shared+1
		}
	}
	return math.Exp(sum / max(shared, 1))
}

// indexOfRun finds part as a stretch of whole, unless it is short enough to be there by chance.
func indexOfRun(whole, part []datasets.Sample) int {
	const fewest = 3
	if len(part) < fewest {
		return -1
	}
	same := func(a, b datasets.Sample) bool {
		return a.Seconds == b.Seconds && a.Point() == b.Point() && a.Status == b.Status
	}
	steps := 4 * len(whole) // bounds the search among times that are all alike
	for at := 0; at+len(part) <= len(whole) && steps > 0; at++ {
		n := 0
		for n < len(part) && same(whole[at+n], part[n]) {
			n++
		}
		if n == len(part) {
			return at
		}
		steps -= n
	}
	return -1
}

// conflict describes the first thing that both setups state, and state differently.
func (m *merger) conflict(a, b datasets.Setup) string {
	if m.oneTarget {
		b.Provenance.Machine, b.Provenance.Resources = "", ""
	}
	price := ""
	if a.USDPerHour != nil && b.USDPerHour != nil && *a.USDPerHour != *b.USDPerHour {
		price = fmt.Sprintf("price an hour (%g and %g)", *a.USDPerHour, *b.USDPerHour)
	}
	p, q := a.Provenance, b.Provenance
	if p.Command != "" && q.Command != "" { // both were profiled, so what they leave out is known too
		p.Simulated, q.Simulated = cmp.Or(p.Simulated, "real hardware"), cmp.Or(q.Simulated, "real hardware")
		a.Work.Power, b.Work.Power = cmp.Or(a.Work.Power, 1), cmp.Or(b.Work.Power, 1)
	}
	return cmp.Or(
		differ("machine", p.Machine, q.Machine), differ("device", p.Simulated, q.Simulated),
		differ("set of resources", p.Resources, q.Resources), differ("command", p.Command, q.Command),
		differ("image", p.Image, q.Image), differ("version of the function", p.Fingerprint, q.Fingerprint),
		differ("step", a.Step, b.Step), differ("work", a.Work, b.Work),
		differ("objective in seconds", a.ObjectiveSeconds, b.ObjectiveSeconds), price,
		differ("set of settings", describeSettings(a.Settings), describeSettings(b.Settings)),
		differ("memory limit in bytes", a.MemoryBytes, b.MemoryBytes),
		differ("number of items in a call", describeItems(a), describeItems(b)),
	)
}

func describeSettings(settings []datasets.Setting) string {
	return strings.Join(list.Map(settings, func(s datasets.Setting) string { return s.Name + "=" + s.Value }), ",")
}

func describeItems(s datasets.Setup) string {
	if s.Items == 0 {
		return s.ItemsParam
	}
	return strconv.FormatInt(s.Items, 10)
}

func differ[T comparable](what string, a, b T) string {
	var unknown T
	if a == b || a == unknown || b == unknown {
		return ""
	}
	return fmt.Sprintf("%s (%v and %v)", what, a, b)
}

// mergeSetups fills what a leaves unknown from b. Of two measured delays it keeps the longer.
func mergeSetups(a, b datasets.Setup) datasets.Setup {
	p, q := a.Provenance, b.Provenance
	a.Step, a.Work = cmp.Or(a.Step, b.Step), cmp.Or(a.Work, b.Work)
	a.ObjectiveSeconds = cmp.Or(a.ObjectiveSeconds, b.ObjectiveSeconds)
	a.Params, a.MemoryBytes = mergeParams(a.Params, b.Params), cmp.Or(a.MemoryBytes, b.MemoryBytes)
	a.Items, a.ItemsParam = cmp.Or(a.Items, b.Items), cmp.Or(a.ItemsParam, b.ItemsParam)
	if a.Settings == nil {
		a.Settings = b.Settings
	}
	a.USDPerHour = cmp.Or(a.USDPerHour, b.USDPerHour)
	a.ColdStartSeconds = max(a.ColdStartSeconds, b.ColdStartSeconds)
	a.MaxConcurrency = max(a.MaxConcurrency, b.MaxConcurrency)
	if p.Command == "" && q != (datasets.Provenance{}) {
		a.Provenance = q
	}
	a.Provenance.Simulated = cmp.Or(p.Simulated, q.Simulated)
	a.Provenance.QueueWaitSeconds = max(p.QueueWaitSeconds, q.QueueWaitSeconds)
	return a
}
