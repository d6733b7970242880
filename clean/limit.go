package clean

import (
	"fmt"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// EdgeRatio is how near a size that worked must be to one that failed for the edge between them to count as found.
const EdgeRatio = 1.25

// Limit is a range of sizes at which no call finished. It reaches up to the
// nearest sizes that worked, since no time is known for those between.
type Limit struct {
	Min         int64           `json:"min"` // 1 when no smaller size worked
	Max         int64           `json:"max"` // units.MaxSize when no larger size worked
	FirstFailed int64           `json:"first_failed"`
	LastFailed  int64           `json:"last_failed"`
	Status      datasets.Status `json:"status"`                // of the failure nearest to a size that worked
	Unconfirmed bool            `json:"unconfirmed,omitempty"` // the failures are too few to rule out chance
}

// Proven returns the sizes that are known to fail, which are none if from is above to. It leaves
// out a wide gap next to a size that worked, where the edge could lie anywhere.
func (l Limit) Proven() (from, to int64) {
	if l.Unconfirmed {
		return l.Max + 1, l.Max
	}
	from, to = l.Min, l.Max
	if l.Min > 1 && float64(l.FirstFailed) > EdgeRatio*float64(l.Min) {
		from = l.FirstFailed
	}
	if l.Max < units.MaxSize && float64(l.Max) > EdgeRatio*float64(l.LastFailed) {
		to = l.LastFailed
	}
	return from, to
}

// Happened says how a call failed: "timed out".
func Happened(status datasets.Status) string {
	switch status {
	case datasets.Timeout:
		return "timed out"
	case datasets.OutOfMemory:
		return "ran out of memory"
	}
	return "failed"
}

// What says what happened and where: "timed out at size 8k".
func (l Limit) What() string {
	from, to := units.RoundingLike(l.FirstFailed, l.LastFailed).Range(l.FirstFailed, l.LastFailed)
	what := Happened(l.Status) + " at size " + from
	if l.LastFailed > l.FirstFailed {
		what += ".." + to
	}
	if l.Unconfirmed {
		what += ", perhaps by chance"
	}
	return what
}

// String adds the nearest sizes that worked: "timed out at size 8k; the largest size that worked is 4k".
func (l Limit) String() string {
	what := l.What()
	rounding := units.RoundingLike(l.FirstFailed, l.LastFailed)
	below, above := rounding.Down(l.Min-1), rounding.Up(l.Max+1)
	switch {
	case l.Min > 1 && l.Max < units.MaxSize:
		return fmt.Sprintf("%s; the nearest sizes that worked are %s and %s", what, below, above)
	case l.Min > 1:
		return fmt.Sprintf("%s; the largest size that worked is %s", what, below)
	case l.Max < units.MaxSize:
		return fmt.Sprintf("%s; the smallest size that worked is %s", what, above)
	}
	return what + "; no size worked"
}
