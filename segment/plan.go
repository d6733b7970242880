// Package segment cuts each function's sizes into segments and gives each segment
// the cheapest target that meets the objective. It is the configuration stage of
// "Scheduling Hardware-Accelerated Cloud Functions" (SLATE).
//
// A target qualifies at a size when its upper bound, the time within which 95% of calls
// or another percentile finish, is within the objective. A failed call is late. A target
// costs its price times the expected, billed seconds, failed calls included. [Make] finds
// where the winner changes by bisection, so boundaries are exact to the step
// however large the domain is, and then merges segments that save less than the
// models can tell apart.
//
// The space of a function of several parameters is too large to search. It is probed at some thousand
// points, and divided by a decision tree that is then probed along its own edges.
//
// A [Plan] carries the models and prices that it was made from. A program needs
// only [Load] and [Function.Route] or [Function.RouteAt] to act on it.
package segment

import (
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/segment/tree"
)

// Plan says which target serves each size of each function. It is safe to read from many goroutines.
type Plan struct {
	Version   int         `json:"version"`
	Functions []*Function `json:"functions"`
	// GroupUSDPerHour is the price of the minimum instance group: all functions' minimum instances.
	GroupUSDPerHour float64 `json:"group_usd_per_hour"`
	// RequestShare is how much of one second of that group each request pays.
	RequestShare float64 `json:"request_share"`
	RequestUSD   float64 `json:"request_usd"`
}

// Function is the plan of one function.
type Function struct {
	Name             string  `json:"function"`
	ObjectiveSeconds float64 `json:"objective_seconds"`
	Percentile       float64 `json:"percentile"` // the share of calls, in percent, that the objective holds for
	Step             int64   `json:"step"`
	Priced           bool    `json:"priced"`                    // false: no target has a price, and the fastest wins
	MaxConcurrency   int     `json:"max_concurrency,omitempty"` // [Options.Concurrency]
	MemoryHeadroom   float64 `json:"memory_headroom,omitempty"` // the share of a target's memory limit that stays free
	// Segments ascend and leave out no multiple of Step between the first and the last.
	// With several parameters there is one for each target in use, and for each reason to have none.
	Segments []Segment       `json:"segments"`
	Aligned  []Aligned       `json:"aligned,omitempty"` // exceptions to Segments; the first that holds a size applies
	Summary  Summary         `json:"summary"`
	Targets  []*PricedTarget `json:"targets"` // all that were measured, chosen or not

	// These are set for a function of several parameters. Only the methods that take a point route it.
	Params  datasets.Params `json:"params,omitempty"`
	Outline []Region        `json:"outline,omitempty"`
	Tree    tree.Tree       `json:"tree,omitempty"` // its labels are indexes into Segments

	box datasets.Box
}

// Segment is a range of sizes with one target, or with none.
// With several parameters it has a Part in place of the range.
type Segment struct {
	Min    int64  `json:"min"`
	Max    int64  `json:"max"`    // included
	Target string `json:"target"` // empty, and null in JSON, if infeasible or unmeasured
	// Concurrency is the most calls that an instance has in flight with one of these. It is 0 for one at a time.
	Concurrency int `json:"concurrency,omitempty"`
	// Unmeasured is set if no target is known to meet the objective, but one that lacks measurements here might.
	Unmeasured bool `json:"unmeasured,omitempty"`
	// Seconds, High and USD are the expected time, its upper bound and the execution cost at Max,
	// or at the worst aligned size near it if alignment matters.
	Seconds float64     `json:"seconds,omitempty"`
	High    float64     `json:"high,omitempty"`
	USD     float64     `json:"usd,omitempty"`
	Reason  string      `json:"reason,omitempty"` // why it has no target
	Best    *BestEffort `json:"best,omitempty"`   // nil if it is feasible, or no target runs here
	Part    *Part       `json:"part,omitempty"`

	target *PricedTarget
}

// BestEffort is the best that any target does at the hardest size of an infeasible segment.
// An objective of High would make the whole segment feasible.
type BestEffort struct {
	Size    int64           `json:"size,omitempty"`
	At      *datasets.Point `json:"at,omitempty"` // in place of Size, with several parameters
	Target  string          `json:"target"`
	Seconds float64         `json:"seconds"`
	High    float64         `json:"high"`
}

// PricedTarget is one resource configuration of a function, with its price and its model.
type PricedTarget struct {
	Name string `json:"target"`
	// Candidate is set if some segment uses the target: it is one of the paper's candidate types.
	Candidate          bool         `json:"candidate"`
	MinInstances       int          `json:"min_instances"` // kept running at all times
	USDPerHour         float64      `json:"usd_per_hour"`
	BillingStepSeconds float64      `json:"billing_step_seconds,omitempty"`
	ColdStartSeconds   float64      `json:"cold_start_seconds,omitempty"`
	Model              *model.Model `json:"model"`

	sharing
}

// Cost returns the execution cost of one call that takes the given time.
func (t *PricedTarget) Cost(seconds float64) float64 {
	return pricing.Billed(seconds, t.BillingStepSeconds) * t.USDPerHour / units.SecondsPerHour
}

// ExpectedCost returns the cost of one answer at a size, given the time of a call that finishes: that
// call, and its share of those that fail, over the requests that a call serves.
func (t *PricedTarget) ExpectedCost(size int64, seconds float64) float64 {
	return t.ExpectedCostAt(datasets.Point{size}, seconds)
}

// ExpectedCostAt is [PricedTarget.ExpectedCost] for a point.
func (t *PricedTarget) ExpectedCostAt(p datasets.Point, seconds float64) float64 {
	return t.perAnswer(t.Model.At(p).Failures, seconds) / float64(t.Model.Setup.ItemsAt(p))
}

func (t *PricedTarget) perAnswer(f clean.Failures, seconds float64) float64 {
	return f.PerAnswer(t.Cost(seconds), t.Cost(f.TimeoutSeconds))
}

// Route returns the target for a size, or nil if the size is outside the plan, infeasible or unmeasured.
// A size between two multiples of the step goes where the larger one goes. It does not allocate.
func (f *Function) Route(size int64) *PricedTarget {
	if segment := f.Segment(size); segment != nil {
		return segment.target
	}
	return nil
}

// Segment returns the segment by which a size is routed, or nil if the size is outside the plan.
func (f *Function) Segment(size int64) *Segment {
	if s := f.exception(size); s != nil || f.Params != nil {
		return s
	}
	segments := f.Segments
	low, high := 0, len(segments)-1
	if size < segments[low].Min || size > segments[high].Max {
		return nil
	}
	for low < high { // slices.BinarySearchFunc would copy a Segment at each step
		if middle := (low + high) / 2; segments[middle].Max < size {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return &segments[low]
}

// Domain returns the smallest and the largest size of the plan, feasible or not.
func (f *Function) Domain() (lowest, highest int64) {
	return f.Segments[0].Min, f.Segments[len(f.Segments)-1].Max
}

// RoundUp returns the multiple of the step that stands for a size in the plan.
func (f *Function) RoundUp(size int64) int64 { return roundUp(size, f.Step) }

func (t *PricedTarget) works(size int64) bool { return t.Model.Evidence(size) == model.Works }

// Serves reports whether any size has a target.
func (f *Function) Serves() bool {
	return slices.ContainsFunc(f.Segments, func(s Segment) bool { return s.Target != "" })
}

// Feasible reports whether every size has a target.
func (f *Function) Feasible() bool {
	return !slices.ContainsFunc(f.Segments, func(s Segment) bool { return s.Target == "" })
}

// Feasible reports whether every size of every function has a target.
func (p *Plan) Feasible() bool {
	return !slices.ContainsFunc(p.Functions, func(f *Function) bool { return !f.Feasible() })
}

// Function returns the function with the given name. The error suggests a near one.
func (p *Plan) Function(name string) (*Function, error) {
	return input.Find("function", name, p.Functions, func(f *Function) string { return f.Name })
}

// Target returns the target with the given name. The error suggests a near one.
func (f *Function) Target(name string) (*PricedTarget, error) {
	return input.Find("target", name, f.Targets, func(t *PricedTarget) string { return t.Name })
}

// Models returns the models of all functions' targets.
func (p *Plan) Models() (models []*model.Model) {
	for _, f := range p.Functions {
		for _, t := range f.Targets {
			models = append(models, t.Model)
		}
	}
	return models
}

// Prices returns the prices that the plan was made with. File is for messages.
func (p *Plan) Prices(file string) (*pricing.List, error) {
	var prices []pricing.Price
	for _, f := range p.Functions {
		for _, t := range f.Targets {
			if f.Priced {
				prices = append(prices, pricing.Price{Name: t.Name, USDPerHour: t.USDPerHour})
			}
		}
	}
	return pricing.Merge(file, prices)
}
