package profile

import (
	"maps"
	"slices"

	"github.com/perfkit/perfkit/model"
)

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
}

// Summary describes the outcome, with the sizes and the error of its model if that is among the given ones.
func (o Outcome) Summary(models *model.Set) Summary {
	provenance := o.Setup.Provenance
	s := Summary{
		Function: o.Function, Target: o.Target, Runs: len(o.Samples), Reused: o.Reused,
		ColdStartSeconds: o.Setup.ColdStartSeconds, QueueWaitSeconds: provenance.QueueWaitSeconds,
		Stopped: provenance.Stopped, Simulated: provenance.Simulated, Warnings: o.Warnings,
	}
	if m, err := models.Find(o.Function, o.Target); err == nil {
		s.Accuracy = m.Error
		s.MinSize, s.MaxSize = m.Working()
	}
	sizes := map[int64]bool{}
	for _, sample := range o.Samples {
		if sample.Status.Failed() {
			s.Failed++
		} else {
			sizes[sample.Size] = true
		}
		if sample.Detail != nil {
			s.WallSeconds += sample.Detail.WallSeconds
		}
	}
	s.Sizes = slices.Sorted(maps.Keys(sizes))
	return s
}
