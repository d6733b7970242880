// Package datasets holds measurements as plain values.
//
// A [Sample] is one call of a function. A [Curve] is every call of one function
// on one target, with the [Setup] it was measured under and any windows of [Load]. Package profile makes
// curves, package formats reads and writes them, package recorded bundles a few,
// and packages clean and model turn them into predictions.
package datasets

import (
	"slices"
	"strings"
	"time"
)

// Sample is one call. It is kept to five words because files hold millions.
type Sample struct {
	Size    int64   // 0 for a function of several parameters
	At      *Point  // their values, which repeats may share; nil for a function with one size
	Seconds float64 // 0 when the call gave no time
	Status  Status
	Detail  *Detail // nil when nothing more is known
}

// Point returns the input of the call, for either kind of function.
func (s *Sample) Point() Point {
	if s.At != nil {
		return *s.At
	}
	return Point{s.Size}
}

// Detail is what a harness saw beside the time. A zero field is unknown.
type Detail struct {
	Start       time.Time
	WallSeconds float64 // from request to reply, or from the start of the process to its end
	CPUSeconds  float64
	PeakBytes   int64
	Joules      float64 // as the function reported
	Timer       Timer
	Cause       string // why the call failed, with the end of its stderr

	// WaitedSeconds is the part of WallSeconds in which the function was ready to run and other work had its cores.
	// Where that was watched it is at least a nanosecond.
	WaitedSeconds float64
	StolenSeconds float64 // a further part, in which a hypervisor had them

	FirstByteSeconds float64 // from an HTTP request to the start of its reply
}

// Timer says who measured a sample's seconds.
type Timer string

// The timers.
const (
	TimedByHarness  Timer = "harness"
	TimedByFunction Timer = "function"
)

// Curve is every call of one function on one target, in the order made.
type Curve struct {
	Function string
	Target   string
	Setup    Setup
	Samples  []Sample // made one at a time
	Loads    []Load   // windows of calls made back to back, several at once
}

// Key names a curve, or its model.
type Key struct{ Function, Target string }

func (k Key) String() string { return k.Function + " on " + k.Target }

// Key returns the curve's name.
func (c Curve) Key() Key { return Key{c.Function, c.Target} }

// Setup is what is known about a curve beyond its samples. The zero value is
// valid: any whole size, work n, and no objective or price.
type Setup struct {
	Params           Params     `json:"params,omitempty"`   // in place of the three below
	MinSize          int64      `json:"min_size,omitempty"` // the sizes that were asked for; 0 when not known
	MaxSize          int64      `json:"max_size,omitempty"`
	Step             int64      `json:"step,omitempty"`            // sizes are multiples of this; 0 means 1
	MaxConcurrency   int        `json:"max_concurrency,omitempty"` // the most calls in flight that were asked for
	Work             Work       `json:"work,omitzero"`
	ObjectiveSeconds float64    `json:"objective_seconds,omitempty"`
	Percentile       float64    `json:"percentile,omitempty"`   // of calls, that the objective holds for
	USDPerHour       *float64   `json:"usd_per_hour,omitempty"` // nil when not given; 0 is free
	ColdStartSeconds float64    `json:"cold_start_seconds,omitempty"`
	StillWarmingUp   bool       `json:"still_warming_up,omitempty"` // when measuring ended
	Provenance       Provenance `json:"provenance,omitzero"`

	Settings    []Setting `json:"settings,omitempty"`     // of a target that is one of several combinations
	MemoryBytes int64     `json:"memory_bytes,omitempty"` // the target's limit; 0 when it has none that is known
	// Items is how many requests a call serves, where 0 means 1. If ItemsParam is set, that parameter says so instead.
	Items      int64  `json:"items,omitempty"`
	ItemsParam string `json:"items_param,omitempty"`
}

// ItemsAt returns how many requests a call at a point serves.
func (s *Setup) ItemsAt(p Point) int64 {
	if s.ItemsParam != "" {
		if at := slices.Index(s.Params.Names(), s.ItemsParam); at >= 0 {
			return p[at]
		}
	}
	return max(1, s.Items)
}

// BudgetPlaceholder stands for the budget in [Provenance.Invocation].
const BudgetPlaceholder = "BUDGET"

// Provenance says how and where a curve was measured. It never holds environment values.
type Provenance struct {
	Machine          string  `json:"machine,omitempty"` // processor, cores, memory and system
	Command          string  `json:"command,omitempty"`
	Image            string  `json:"image,omitempty"`     // the digest
	Resources        string  `json:"resources,omitempty"` // pinned cores, memory limit and devices
	Simulated        string  `json:"simulated,omitempty"` // what stood in for the device; empty for real hardware
	QueueWaitSeconds float64 `json:"queue_wait_seconds,omitempty"`
	Stopped          string  `json:"stopped,omitempty"`     // why sampling ended; empty if it was cut short
	Fingerprint      string  `json:"fingerprint,omitempty"` // changes when the function does
	Files            string  `json:"files,omitempty"`       // changes when a file that the function may read does

	// Invocation is the command line that would measure on, with [BudgetPlaceholder] for the budget.
	Invocation string `json:"invocation,omitempty"`

	// What sampling was asked for when it stopped.
	BudgetSeconds float64 `json:"budget_seconds,omitempty"`
	Accuracy      float64 `json:"accuracy,omitempty"`
}

// Beaten begins [Provenance.Stopped] for a combination of settings that others plainly beat.
const Beaten = "beaten"

// IsBeaten reports whether measuring stopped for that reason.
func (p Provenance) IsBeaten() bool { return strings.HasPrefix(p.Stopped, Beaten) }
