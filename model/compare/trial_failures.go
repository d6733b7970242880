package compare

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// pairedFailures is what a trial's failed runs show.
type pairedFailures struct {
	changes []Change
	open    []int64 // sizes whose failures need more pairs
	broken  []int64 // sizes at which a side has given no time
	sure    bool    // of a regression
}

// tally counts the runs of some pairs.
type tally struct {
	pairs        int
	failed, only [2]int // on each side, and while the other side did not
	timed        [2]int
	status       [2]datasets.Status // of the last failure
}

func (c *tally) add(pairs []runPair) {
	for _, p := range pairs {
		c.pairs++
		for side, run := range p.runs {
			if timed(run) {
				c.timed[side]++
			} else if run.Status.Failed() {
				c.failed[side], c.status[side] = c.failed[side]+1, run.Status
				if !p.runs[1-side].Status.Failed() {
					c.only[side]++
				}
			}
		}
	}
}

func (t *Trial) judgeFailures() (f pairedFailures) {
	// Where a side has never worked, so many more failures than the other's are no chance.
	const streak, giveUp = 6, 12
	var flaky tally
	var failing []int64
	for _, size := range t.Sizes {
		var c tally
		c.add(t.pairs[size])
		if c.pairs == 0 {
			continue
		}
		if min(c.timed[oldSide], c.timed[newSide]) > 0 {
			flaky.add(t.pairs[size])
			if c.failed != [2]int{} {
				failing = append(failing, size)
			}
			continue
		}
		f.broken = append(f.broken, size)
		// A time-out is costly to repeat, and neither it nor a lack of memory is likely to be a whim.
		exhausted := c.pairs > 1 && !slices.Contains(c.status[:], datasets.Error)
		settled := exhausted || max(c.only[oldSide], c.only[newSide]) >= streak || c.pairs >= giveUp
		if !settled {
			f.open = append(f.open, size)
		}
		for side, kind := range []Kind{oldSide: NowWorks, newSide: NowFails} {
			if c.failed[side] == c.pairs && c.timed[1-side] > 0 {
				f.addLimit(kind, size, c.status[side], t.Sizes)
				f.sure = f.sure || settled && kind == NowFails
			}
		}
	}
	if failing != nil {
		f.addRate(flaky, failing, max(1, t.Curves))
	}
	return f
}

// addLimit reports a size at which one side never worked, together with the size before if that is alike.
func (f *pairedFailures) addLimit(kind Kind, size int64, status datasets.Status, sizes []int64) {
	change := Change{Kind: kind, Range: Range{Min: size, Max: size}}
	at, _ := slices.BinarySearch(sizes, size)
	if last := len(f.changes) - 1; last >= 0 && f.changes[last].Kind == kind && f.changes[last].Max == sizes[at-1] {
		change.Min, f.changes = f.changes[last].Min, f.changes[:last]
	}
	change.Reason = clean.Limit{FirstFailed: change.Min, LastFailed: size, Status: status}.What()
	f.changes = append(f.changes, change)
}

// addRate compares the failure rates by a sequential sign test on the pairs in which only one side failed: the
// likelihood ratio of a uniform prior against even odds (Robbins, 1970).
func (f *pairedFailures) addRate(c tally, sizes []int64, curves int) {
	const enough = 40 // such pairs, after which the rates are near enough
	worse, better := float64(c.only[newSide]), float64(c.only[oldSide])
	sure := mathext.Lbeta(worse+1, better+1)+(worse+better)*math.Ln2 >= math.Log(float64(curves)/(1-leastConfidence))
	if !sure && worse > better && worse+better < enough {
		f.open = append(f.open, sizes...)
	}
	kind := FailsMore
	if worse < better {
		kind = FailsLess
	}
	if sure || c.failed[oldSide] == 0 { // as for two profiles, failing where it never did needs no test
		now := clean.Failures{Calls: c.pairs, Failed: c.failed[newSide]}
		f.changes = append(f.changes, Change{Kind: kind, Range: Range{Min: sizes[0], Max: sizes[len(sizes)-1]},
			Reason: ratesText(now, clean.Failures{Calls: c.pairs, Failed: c.failed[oldSide]})})
		f.sure = f.sure || sure && kind == FailsMore
	}
}

func ratesText(now, before clean.Failures) string {
	return fmt.Sprintf("failed %s of calls (%d of %d), and before %s (%d of %d)",
		units.Percent(now.Rate()), now.Failed, now.Calls, units.Percent(before.Rate()), before.Failed, before.Calls)
}
