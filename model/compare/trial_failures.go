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
	open    []datasets.Point // sizes whose failures need more pairs
	broken  []datasets.Point // sizes at which a side has given no time
	sure    bool             // of a regression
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
	var failing []datasets.Point
	var never [2][]datasets.Point // at which only that side never worked
	statuses := map[datasets.Point]datasets.Status{}
	for _, p := range t.Inputs() {
		var c tally
		c.add(t.pairs[p])
		if c.pairs == 0 {
			continue
		}
		if min(c.timed[oldSide], c.timed[newSide]) > 0 {
			flaky.add(t.pairs[p])
			if c.failed != [2]int{} {
				failing = append(failing, p)
			}
			continue
		}
		f.broken = append(f.broken, p)
		// A time-out is costly to repeat, and neither it nor a lack of memory is likely to be a whim.
		exhausted := c.pairs > 1 && !slices.Contains(c.status[:], datasets.Error)
		settled := exhausted || max(c.only[oldSide], c.only[newSide]) >= streak || c.pairs >= giveUp
		if !settled {
			f.open = append(f.open, p)
		}
		for side := range never {
			if c.failed[side] == c.pairs && c.timed[1-side] > 0 {
				never[side], statuses[p] = append(never[side], p), c.status[side]
				f.sure = f.sure || settled && side == newSide
			}
		}
	}
	for side, kind := range []Kind{oldSide: NowWorks, newSide: NowFails} {
		for _, where := range t.rangesOf(never[side]) {
			f.changes = append(f.changes, limitChange(kind, where, statuses))
		}
	}
	if failing != nil {
		ranges := t.rangesOf(failing)
		f.addRate(flaky, failing, Range{Min: ranges[0].Min, Max: ranges[len(ranges)-1].Max, Region: ranges[0].Region},
			max(1, t.Curves))
	}
	return f
}

// limitChange reports inputs at which one side never worked.
func limitChange(kind Kind, where Sizes, statuses map[datasets.Point]datasets.Status) Change {
	change := Change{Kind: kind, Range: Range{Min: where.Min, Max: where.Max, Region: where.Region}}
	if r := where.Region; r != nil {
		change.Reason = clean.Happened(statuses[r.points[0]]) + " at " + r.Where
	} else {
		status := statuses[datasets.Point{where.Max}]
		change.Reason = clean.Limit{FirstFailed: where.Min, LastFailed: where.Max, Status: status}.What()
	}
	return change
}

// addRate compares the failure rates by a sequential sign test on the pairs in which only one side failed: the
// likelihood ratio of a uniform prior against even odds (Robbins, 1970).
func (f *pairedFailures) addRate(c tally, inputs []datasets.Point, where Range, curves int) {
	const enough = 40 // such pairs, after which the rates are near enough
	worse, better := float64(c.only[newSide]), float64(c.only[oldSide])
	sure := mathext.Lbeta(worse+1, better+1)+(worse+better)*math.Ln2 >= math.Log(float64(curves)/(1-leastConfidence))
	if !sure && worse > better && worse+better < enough {
		f.open = append(f.open, inputs...)
	}
	kind := FailsMore
	if worse < better {
		kind = FailsLess
	}
	if sure || c.failed[oldSide] == 0 { // as for two profiles, failing where it never did needs no test
		now := clean.Failures{Calls: c.pairs, Failed: c.failed[newSide]}
		f.changes = append(f.changes, Change{Kind: kind, Range: where,
			Reason: ratesText(now, clean.Failures{Calls: c.pairs, Failed: c.failed[oldSide]})})
		f.sure = f.sure || sure && kind == FailsMore
	}
}

func ratesText(now, before clean.Failures) string {
	return fmt.Sprintf("failed %s of calls (%d of %d), and before %s (%d of %d)",
		units.Percent(now.Rate()), now.Failed, now.Calls, units.Percent(before.Rate()), before.Failed, before.Calls)
}
