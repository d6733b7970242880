package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/secret"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/internal/words"
)

// Models is the table of the function's models.
func (f *function) Models() *table {
	return newTable(list.Map(f.curves, func(c *curve) row {
		m, family, saturation, modelError := c.model, "never worked", "", ""
		if m.Family != model.NeverWorked {
			family, saturation, modelError = string(m.Family), "no", units.Percent(m.Error)
		}
		inputs, points := "Sizes", len(m.Points)
		if m.Surface != nil {
			inputs, points, saturation = "Points", m.Surface.Points, ""
		}
		if m.Saturation != nil {
			from := units.RoundingLike(m.Domain()).Up(m.Saturation.Size)
			saturation = fmt.Sprintf("at %s from size %s", perSecond(m.Saturation.Throughput), from)
		}
		return row{c.target, []cell{
			{"Target", c.Label(), targetName},
			{"Model", family, prose},
			{"Formula", m.Formula, code},
			{"Time", m.Growth, prose},
			{"Throughput levels off", saturation, prose},
			{"Typical error", modelError, number},
			{"Run-to-run noise", unlessZero(m.Noise, units.Percent), number},
			{inputs, grouped(points), number},
			{"Runs kept", grouped(c.keptRuns()), number},
		}}
	}))
}

// remark is a line about one target.
type remark struct {
	Target *target
	words.Note
}

// Remarks lists what there is to know about each model, and its warnings.
func (f *function) Remarks() (remarks []remark) {
	const most = 40 // of one model
	for _, c := range f.curves {
		for _, note := range evenly(words.Notes(c.model), most) {
			remarks = append(remarks, remark{c.target, note})
		}
		for _, warning := range c.model.Warnings {
			if warning != c.model.Disturbance.Warning() { // which the notes have said
				remarks = append(remarks, remark{c.target, words.Note{Topic: "warning", Text: warning}})
			}
		}
	}
	return remarks
}

// tally is what a curve's samples say about how it was measured.
type tally struct {
	calls, warmups, failed int
	first, last            time.Time
	peakBytes              int64
	timer                  datasets.Timer
}

func (c *curve) tally() tally {
	t := tally{calls: len(c.measured.Samples)}
	for i := range c.measured.Samples {
		s := &c.measured.Samples[i]
		if s.Status == datasets.Warmup {
			t.warmups++
		} else if s.Status.Failed() {
			t.failed++
		}
		if s.Detail == nil {
			continue
		}
		t.peakBytes = max(t.peakBytes, s.Detail.PeakBytes)
		if s.Status == datasets.OK {
			t.timer = s.Detail.Timer
		}
		if start := s.Detail.Start; !start.IsZero() {
			if t.first.IsZero() || start.Before(t.first) {
				t.first = start
			}
			if start.After(t.last) {
				t.last = start
			}
		}
	}
	return t
}

// provenance is the last section: how and where the curves were measured.
type provenance struct {
	Machines []string // each with the targets that ran on it
	Setups   *table   // nil when the input says nothing
	Runs     *table
}

func (r *Report) provenance() provenance {
	var machines []string
	machineOf := func(c *curve) string { return c.model.Setup.Provenance.Machine }
	for _, curves := range list.GroupBy(r.curves(), machineOf) {
		if machine := machineOf(curves[0]); machine != "" {
			machines = append(machines, listed(list.Distinct(curves, (*curve).Label))+" ran on "+machine)
		}
	}
	var setups, runs []row
	known := false
	for _, c := range r.curves() {
		who := []cell{{"Target", c.Label(), targetName}, {"Function", c.model.Function, prose}}
		setup := c.setupCells()
		known = known || slices.ContainsFunc(setup, func(c cell) bool { return c.Text != "" })
		setups = append(setups, row{c.target, slices.Concat(who, setup)})
		runs = append(runs, row{c.target, slices.Concat(who, c.runCells())})
	}
	if !known {
		setups = nil
	}
	return provenance{machines, newTable(setups), newTable(runs)}
}

func (c *curve) price() string {
	if c.terms == nil {
		return ""
	}
	return units.Dollars(c.terms.USDPerHour) + "/h"
}

func (c *curve) setupCells() []cell {
	setup := c.model.Setup
	return []cell{
		{"Command", secret.Mask(setup.Provenance.Command), code},
		{"Image", setup.Provenance.Image, code},
		{"Resources", setup.Provenance.Resources, prose},
		{"Stand-in", setup.Provenance.Simulated, prose},
		{"Price", c.price(), number},
		{"Cold start", unlessZero(setup.ColdStartSeconds, units.Seconds), number},
		{"Queue wait", unlessZero(setup.Provenance.QueueWaitSeconds, units.Seconds), number},
	}
}

func (c *curve) runCells() []cell {
	t := c.tally()
	memory := func(bytes int64) string { return units.Bytes(float64(bytes)) }
	sizes, parameters := words.SizesOf(c.model)(c.model.MinSize, c.model.MaxSize), ""
	if c.model.Surface != nil {
		sizes, parameters = "", words.Box(c.model.Setup.Params, c.model.Surface.Box)
	}
	minute := func(start time.Time) string { return start.UTC().Format("2006-01-02 15:04") }
	return []cell{
		{"Sizes", sizes, number},
		{"Parameters", parameters, prose},
		{"Calls", unlessZero(t.calls, grouped), number},
		{"Warm-ups", unlessZero(t.warmups, grouped), number},
		{"Failed", unlessZero(t.failed, grouped), number},
		{"Peak memory", unlessZero(t.peakBytes, memory), number},
		{"Timed by", string(t.timer), prose},
		{"Started, UTC", unlessZero(t.first, minute), number},
		{"Spread over", unlessZero(t.last.Sub(t.first).Seconds(), units.Seconds), number},
		{"Stopped because", c.model.Setup.Provenance.Stopped, prose},
	}
}
