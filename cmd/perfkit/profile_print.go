package main

import (
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile"
)

type profileSummary struct {
	Output string          `json:"output"`
	Curves []profiledCurve `json:"curves"`
}

type profiledCurve struct {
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
}

func summarizeProfile(path string, outcomes []profile.Outcome, models *model.Set) profileSummary {
	summary := profileSummary{Output: path}
	for _, o := range outcomes {
		provenance := o.Setup.Provenance
		curve := profiledCurve{
			Function: o.Function, Target: o.Target, Runs: len(o.Samples), Reused: o.Reused,
			ColdStartSeconds: o.Setup.ColdStartSeconds, QueueWaitSeconds: provenance.QueueWaitSeconds,
			Stopped: provenance.Stopped, Simulated: provenance.Simulated, Warnings: o.Warnings,
		}
		if m, err := models.Find(o.Function, o.Target); err == nil {
			curve.Accuracy = m.Error
			curve.MinSize, curve.MaxSize = m.Working()
		}
		sizes := map[int64]bool{}
		for _, sample := range o.Samples {
			if sample.Status.Failed() {
				curve.Failed++
			} else {
				sizes[sample.Size] = true
			}
			if sample.Detail != nil {
				curve.WallSeconds += sample.Detail.WallSeconds
			}
		}
		curve.Sizes = slices.Sorted(maps.Keys(sizes))
		summary.Curves = append(summary.Curves, curve)
	}
	return summary
}

func printProfile(w io.Writer, summary profileSummary) error {
	table := terminal.NewTable("function", "target", "domain", "sizes", "runs", "took", "cold start", "error", "stopped")
	for _, c := range summary.Curves {
		domain := "-"
		if c.MaxSize > 0 {
			domain = units.Size(c.MinSize) + ".." + units.Size(c.MaxSize)
		}
		table.Add(c.Function, c.Target, domain, strconv.Itoa(len(c.Sizes)), strconv.Itoa(c.Runs),
			units.Seconds(c.WallSeconds), units.Seconds(c.ColdStartSeconds), accuracyText(c.Accuracy), c.Stopped)
	}
	err := table.Write(w)
	for _, c := range summary.Curves {
		if c.QueueWaitSeconds > 0 {
			say(w, "%s on %s waited %s in the queue.", c.Function, c.Target, units.Seconds(c.QueueWaitSeconds))
		}
		if c.Simulated != "" {
			say(w, "%s on %s is simulated: %s", c.Function, c.Target, c.Simulated)
		}
	}
	return err
}
