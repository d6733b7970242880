package sampling

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// What a zero option means.
const (
	DefaultAccuracy      = 0.03
	DefaultBudgetSeconds = 600
)

// MaxListedSizes is the longest list of sizes.
const MaxListedSizes = 10_000

// Options says which sizes a function takes and when it has been measured well enough.
type Options struct {
	Sizes            []int64         // measured as given; when empty, sizes are chosen from Min to Max
	Min, Max         int64           // both included
	Step             int64           // sizes are multiples of this; 0 means 1
	Params           datasets.Params // in place of those four, for a function of several parameters
	Work             datasets.Work
	ObjectiveSeconds float64 // when given, sizes where a plan would change target are refined
	Percentile       float64 // the share of calls, in percent, that the objective holds for
	Accuracy         float64 // the mean relative error to stop at
	BudgetSeconds    float64 // wall time for each target
	Method           Method
	Seed             uint64
}

// Target is what the sampler needs to know about one target.
type Target struct {
	USDPerHour     *float64 // nil when not given
	TimeoutSeconds float64  // 0 for none
	Resident       bool     // the function stays up between calls, so it may go on warming up for long
	Restartable    bool     // the runner will heed [Sampler.Restart]
	Warmup         *Warmup  // nil to find it from the runs
	KeptShare      float64  // of the budget, that the runner keeps for measuring under load

	// Group names the settings that the target is one combination of. One that is plainly beaten everywhere
	// is measured no further. A target without a group is always measured in full.
	Name, Group string
	Items       int64 // as in a [datasets.Setup], like the two below
	ItemsParam  string
	MemoryBytes int64
}

// Warmup is how long a function warms up after each start: until both the calls and the time have passed.
type Warmup struct {
	Calls   int
	Seconds float64
}

// ParseWarmup reads a count of calls such as 5000 or 5k, or a time such as 10s. A count of 0 turns warm-up off.
func ParseWarmup(text string) (*Warmup, error) {
	text = strings.TrimSpace(text)
	if text == "0" {
		return &Warmup{}, nil
	}
	if calls, err := units.ParseSize(text); err == nil && !strings.HasSuffix(text, "m") && calls <= MaxRuns/2 {
		return &Warmup{Calls: int(calls)}, nil
	}
	if seconds, err := units.ParsePositiveSeconds(text); err == nil && strings.ContainsFunc(text, unicode.IsLetter) {
		return &Warmup{Seconds: seconds}, nil
	}
	return nil, input.Errorf("%q is neither a count of calls up to %d nor a time such as 10s", text, MaxRuns/2)
}

// Method is a way to choose sizes from a range.
type Method uint8

// The methods.
const (
	Auto  Method = iota // wherever a run buys the most accuracy for its cost
	Slate               // a step that grows as throughput levels off, three runs a size
)

var methodNames = []string{"auto", "slate"}

func (m Method) String() string { return methodNames[m] }

// ParseMethod reads "auto" or "slate".
func ParseMethod(name string) (Method, error) {
	at := slices.Index(methodNames, strings.ToLower(name))
	if at < 0 {
		return Auto, input.Unknown("method", name, methodNames)
	}
	return Method(at), nil
}

// resolved fills in the defaults and checks the domain.
func (o Options) resolved() (Options, error) {
	if !(o.Accuracy >= 0 && o.Accuracy < 1) {
		return o, input.Errorf("the accuracy must be above 0 and below 100%%")
	}
	if !(o.BudgetSeconds >= 0 && o.ObjectiveSeconds >= 0) || o.Step < 0 {
		return o, input.Errorf("the budget, the objective and the step cannot be negative")
	}
	o.Accuracy = cmp.Or(o.Accuracy, DefaultAccuracy)
	o.BudgetSeconds = cmp.Or(o.BudgetSeconds, DefaultBudgetSeconds)
	o.Step = cmp.Or(o.Step, 1)
	o.Percentile = cmp.Or(o.Percentile, model.DefaultPercentile)
	if o.Params == nil {
		return o.withDomain()
	}
	if err := o.Params.Check(); err != nil {
		return o, input.Errorf("%w", err)
	}
	if o.Method == Slate {
		return o, input.Errorf("the method slate steps along one size, and this function has several parameters")
	}
	o.Params = slices.Clone(o.Params)
	for i, p := range o.Params {
		axis, err := axisOf(p).withDomain()
		if err != nil {
			return o, input.Errorf("parameter %s: %w", p.Name, err)
		}
		if axis.Min == axis.Max {
			return o, input.Errorf("parameter %s is always %d: give it a range, or write the value in its place",
				p.Name, axis.Min)
		}
		o.Params[i].Min, o.Params[i].Max, o.Params[i].Values = axis.Min, axis.Max, axis.Sizes
	}
	return o, nil
}

// axisOf returns the options that one parameter would have as the only one.
func axisOf(p datasets.Param) Options {
	return Options{Sizes: p.Values, Min: p.Min, Max: p.Max, Step: cmp.Or(p.Step, 1)}
}

// withDomain sorts the list, and moves Min and Max onto sizes that can be measured.
func (o Options) withDomain() (Options, error) {
	if len(o.Sizes) > 0 {
		o.Sizes = slices.Compact(slices.Sorted(slices.Values(o.Sizes)))
		o.Min, o.Max = o.Sizes[0], o.Sizes[len(o.Sizes)-1]
	}
	if o.Min < 1 || o.Max < o.Min || o.Max > units.MaxSize {
		return o, input.Errorf("sizes %d..%d must ascend from at least 1 to at most 2^53", o.Min, o.Max)
	}
	if len(o.Sizes) > MaxListedSizes {
		return o, input.Errorf("%d sizes are listed, above the limit of %d: give a range", len(o.Sizes), MaxListedSizes)
	}
	for _, size := range o.Sizes {
		if size%o.Step != 0 {
			return o, input.Errorf("size %d is not a multiple of the step, %d", size, o.Step)
		}
	}
	largest := o.Max / o.Step * o.Step
	if largest < o.Min {
		return o, input.Errorf("no size in %d..%d is a multiple of the step, %d", o.Min, o.Max, o.Step)
	}
	o.Min, o.Max = (o.Min+o.Step-1)/o.Step*o.Step, largest
	return o, nil
}
