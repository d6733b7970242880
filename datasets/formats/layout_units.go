package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// checkTimes finds all else that it takes to turn the columns' numbers into the seconds of one call.
func (l *layout) checkTimes() error {
	t := l.table
	var bare, rates []*table.Column
	for _, column := range l.times {
		for _, c := range column.parts {
			switch {
			case column.rate && len(column.parts) > 1:
				return t.Errorf("%q holds rates, which do not add up to a time", c.Title)
			case column.rate:
				rates = append(rates, c)
			case c.TimeUnit() == 0 && !c.HasUnits() && !c.IsEmpty():
				bare = append(bare, c)
			}
		}
	}
	if len(rates) > 0 {
		if len(bare) == 0 && l.opts.Unit != 0 {
			return t.Errorf("%q holds rates, so a unit of time does not apply to it", rates[0].Title)
		}
		if err := l.takeWork(rates); err != nil {
			return err
		}
	}
	if len(bare) > 0 {
		if err := l.takeUnit(bare); err != nil {
			return err
		}
	}
	return l.takeIterations()
}

// takeUnit finds the unit of bare times: in a column, the options or the caption.
func (l *layout) takeUnit(bare []*table.Column) error {
	t := l.table
	if c := t.Lookup(table.Unit); c != nil && (c.Chosen || l.opts.Unit == 0 || holdsUnits(t, c)) {
		l.unit = t.Take(table.Unit)
		return nil
	}
	switch caption := t.CaptionUnit(); {
	case l.times[0].size > 0 && t.CaptionSaysRates(l.opts.Unit != 0):
		return t.Errorf("the text above the table says that it holds rates, not times: " +
			"give it a row for each size, or convert them to times")
	case l.opts.Unit != 0:
	case caption != "":
		for _, c := range bare {
			c.Unit = caption
		}
		t.Remarks = append(t.Remarks, fmt.Sprintf("times in %s, as the text above the table says", caption))
	default:
		doubt := table.Doubtf("the column %q states no unit of time", bare[0].Title)
		doubt.OfferUnits(bare)
		if len(bare) > 1 && l.times[0].size == 0 {
			unchosen := list.Where(bare, func(c *table.Column) bool { return !c.Chosen })
			doubt.OfferEach("if only %q holds times", timeRole, unchosen)
		}
		return t.Errorf("%w", doubt)
	}
	return nil
}

func holdsUnits(t *table.Table, c *table.Column) bool {
	return slices.ContainsFunc(t.Head(), func(row table.Row) bool {
		_, err := units.ParseTimeUnit(row.Text(c))
		return err == nil || strings.Contains(row.Text(c), "/")
	})
}

// isWorkOf reports whether c counts what the rates do, as "bytes" does for MB/s.
func isWorkOf(c, rates *table.Column) bool {
	work, _ := rates.RateUnit()
	return c != nil && (hasWord(c, work, work+"s") || work == table.ByteWork && c.Holds(table.Bytes) && !c.Guessed)
}

// takeWork finds what the rates are rates of: a time is the work of one call over the rate.
func (l *layout) takeWork(rates []*table.Column) error {
	t := l.table
	for _, c := range rates {
		if _, scale := c.RateUnit(); scale == 0 {
			return t.Errorf("%w", table.RateDoubt(rates...))
		}
	}
	work, _ := rates[0].RateUnit()
	ofCalls := work != table.ByteWork && work != table.FlopWork
	l.work = t.Column(table.Work)
	if l.work != nil || ofCalls && rates[0].Chosen {
		return nil
	}
	names := func(c *table.Column) bool { return isWorkOf(c, rates[0]) }
	if names(l.size) {
		l.work = l.size
		t.Give(table.Work, l.work)
		return nil
	}
	doubt := table.Doubtf("%q holds rates, not times, and no column is known to hold the work of one call",
		rates[0].Title)
	if ofCalls {
		doubt.Offer("if it counts calls, made one after another: a call takes 1 / rate", table.Rate.Of(rates...)...)
	}
	counted := map[bool]string{false: work + "s", true: "work"}[work == "1"]
	for _, c := range append(list.Where(t.Free(amounts), names), l.size) {
		if c != l.size || c != nil && work != table.FlopWork {
			meaning := fmt.Sprintf("if %q is the %s of one call, which then takes that / rate", c.Title, counted)
			doubt.Offer(meaning, table.Work.Of(c)...)
		}
	}
	if doubt.Alternatives == nil {
		doubt.Cause += fmt.Sprintf(": add one called %q", cmp.Or(strings.TrimPrefix(work, "1"), "work"))
	}
	return t.Errorf("%w", doubt)
}

// takeIterations asks whether a total is that of several calls.
func (l *layout) takeIterations() error {
	t := l.table
	l.iterations = t.Column(table.Iterations)
	if l.iterations != nil && l.times[0].rate {
		return t.Errorf("a rate is not divided by %q: leave out its role", l.iterations.Title)
	}
	total, counts := l.times[0].parts[0], t.Candidates(table.Iterations)
	if l.iterations != nil || l.times[0].rate || !hasWord(total, "total") || len(counts) == 0 {
		return nil
	}
	doubt := table.Doubtf("%q may be the time of one call, or of as many as %q counts", total.Title, counts[0].Title)
	doubt.Offer("if it is the time of that many calls", table.Iterations.Of(counts[0])...)
	doubt.Offer("if it is the time of one call", table.Ignore.Of(counts...)...)
	return t.Errorf("%w", doubt)
}

var (
	callsInTitle = lazy.Regexp(`(?i)(?:^|[^\pL\pN.])(\d+(?:[,_ ]\d{3})*(?:e\d|\^\d+|[km])?)[ _-]?` +
		`(?:calls|invocations|executions|iterations|iters|loops|ops|operations|requests|reps|repeats|repetitions|runs)` +
		`(?:$|\PL)`)
	// ofOneCall matches "mean of 10 runs" and "ms per call", which settle it.
	ofOneCall = lazy.Regexp(`(?i)(?:mean|avg|average|averaged|median|best|min)[ _](?:of|over)[ _]\d|` +
		`(?:/|per[ _])(?:op|call|run|request|iter|iteration|loop)(?:$|\PL)`)
)

// takeCalls asks whether a time is the total of as many calls as its title counts, as in "time for 1000 calls".
func (l *layout) takeCalls() error {
	var counting []*table.Column
	var totals, singles []table.Choice
	for i, column := range l.times {
		l.times[i].calls = float64(max(column.parts[0].Calls, 1))
		for _, c := range column.parts {
			calls := cmp.Or(c.Calls, callsIn(c.Title))
			if c.Calls == 0 && calls > 1 && !column.rate && l.iterations == nil {
				counting = append(counting, c)
			} else if c.Calls > 1 && column.rate || max(c.Calls, 1) != max(column.parts[0].Calls, 1) {
				return l.table.Errorf("%q cannot be divided by its calls: it is a rate, or its sum's parts differ", c.Title)
			}
			totals = append(totals, timeRole.PerCalls(calls, c))
			singles = append(singles, timeRole.PerCalls(cmp.Or(c.Calls, 1), c))
		}
	}
	if counting == nil {
		return nil
	}
	doubt := table.Doubtf("%s may hold the total time of that many calls, or the time of one", table.Titles(counting))
	doubt.Offer("if it is their total", totals...)
	doubt.Offer("if it is the time of one call", singles...)
	return l.table.Errorf("%w", doubt)
}

func callsIn(title string) int64 {
	match := callsInTitle().FindStringSubmatch(title)
	if match == nil || ofOneCall().MatchString(title) {
		return 1
	}
	calls, _ := units.ParseSize(strings.ToUpper(strings.NewReplacer(",", "", " ", "").Replace(match[1])))
	return max(calls, 1)
}
