package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
)

// timeColumn gives a time for each row. A table may have one for each target, repeat or size.
type timeColumn struct {
	parts  []*table.Column // whose sum it is; or one column of rates
	rate   bool
	target string
	size   int64
	calls  float64 // that each of its times is the total of
}

var (
	// repeatSuffix ends the title of one repeat. In capitals, T4 is a GPU.
	repeatSuffix = lazy.Regexp(`(?:^|[ _.-]+)(?:(?i:run|rep|repeat|repetition|trial|sample|iteration|time)|t)` +
		`[ _#-]*\d+$`)
	averageWord = lazy.Regexp(`(?i)^(?:mean|avg|average|median)[ _.-]+|[ _.-]+(?:mean|avg|average|median)$`)

	phaseWords = strings.Fields("h2d d2h htod dtoh transfer setup init teardown alloc compile upload download " +
		"overhead warmup queue wait user sys system preprocess postprocess ttft tpot")
	hardwareWords = strings.Fields("cpu gpu fpga tpu npu")
)

func hasWord(c *table.Column, list ...string) bool {
	return slices.ContainsFunc(c.Words(), func(word string) bool { return slices.Contains(list, word) })
}

// setTimes makes the columns the times. If they are several, each names a target, or is a repeat.
func (l *layout) setTimes(role table.Role, columns []*table.Column) {
	l.table.Give(role, columns...)
	for _, c := range columns {
		if c.AddedTo != nil {
			continue
		}
		parts := slices.Insert(list.Where(columns, func(part *table.Column) bool { return part.AddedTo == c }), 0, c)
		target := strings.Join(list.Map(parts, targetOf), "+")
		l.times = append(l.times, timeColumn{parts: parts, rate: c.Role == table.Rate.Name, target: target})
	}
	if len(l.times) == 1 {
		l.times[0].target = ""
	}
}

// targetOf names the target of a column of times: cpu for "cpu_mean_ms" and "cpu run 2".
func targetOf(c *table.Column) string {
	name, _ := c.Split()
	if c.TimeUnit() == 0 && !c.Holds(table.Times) && !c.IsRate() {
		name = c.Title
	}
	return strings.TrimSuffix(averageWord().ReplaceAllString(repeatSuffix().ReplaceAllString(name, ""), ""), "_total")
}

// takeStatedTimes finds the times by the user's word, by a title such as "elapsed", or by their units.
func (l *layout) takeStatedTimes() error {
	t := l.table
	if l.times != nil {
		return nil
	}
	if chosen := append(t.With(timeRole), t.With(table.Rate)...); len(chosen) > 0 {
		t.RatesByCaption(t.With(table.Rate), false)
		for _, c := range t.With(timeRole) {
			if c.Holds(table.Rates) { // a rate is never a time, and nobody has said that it counts calls
				c.Role, c.Chosen = table.Rate.Name, false
			}
		}
		l.setTimes(timeRole, chosen)
		return nil
	}
	stated := list.Where(t.Free(table.Times), func(c *table.Column) bool { return !c.Unsure })
	titled := t.Candidates(timeRole)
	if at := slices.IndexFunc(titled, func(c *table.Column) bool { return slices.Contains(stated, c) }); at >= 0 {
		l.setTimes(timeRole, titled[at:at+1])
		return nil
	}
	if len(titled) > 0 && !(titled[0].IsAverage() && t.CaptionSaysRates(l.opts.Unit != 0)) {
		return l.takeBareTime(titled[0], stated)
	}
	for _, c := range stated {
		c.Unsure = hasWord(c, "diff", "difference", "delta", "cumulative", "saved")
	}
	columns, err := t.SideBySide(table.Times)
	if err != nil || len(columns) == 0 {
		return err
	}
	subjects := list.Map(columns, (*table.Column).Subject)
	if slices.Contains(subjects, "start") && slices.Contains(subjects, "end") {
		return t.Errorf("%s say when runs started and ended: add a column of their difference, called duration",
			table.Titles(columns))
	}
	parameters := l.parameters()
	bare := list.Where(t.Free(table.Numbers), func(c *table.Column) bool {
		return !c.IsEmpty() && !slices.Contains(parameters, c)
	})
	if l.opts.Unit != 0 && l.firstInput() != nil && len(bare) > 0 {
		doubt := table.Doubtf("the unit that was given may be meant for %s, though others state theirs",
			table.Titles(bare))
		doubt.Offer("if only they hold the times", timeRole.Of(bare...)...)
		doubt.Offer("if they hold times too", timeRole.Of(append(columns, bare...)...)...)
		doubt.Offer("if they hold no times", table.Ignore.Of(bare...)...)
		return t.Errorf("%w", doubt)
	}
	return l.takeSideBySide(columns)
}

// takeBareTime takes a column such as "time" whose title states no unit. It may as well be the time of day.
func (l *layout) takeBareTime(c *table.Column, stated []*table.Column) error {
	ofDay := c.Unsure && isCalled(c.Title, "time", "t")
	if !ofDay && (len(stated) == 0 || l.opts.Unit != 0 || c.Unsure) {
		l.setTimes(timeRole, []*table.Column{c})
		return nil
	}
	doubt := table.Doubtf("%q may say how long a run took, or when it was made", c.Title)
	doubt.Offer("if it says how long", timeRole.Of(c)...)
	if len(stated) > 0 {
		doubt.Offer("if the times are in "+table.Titles(stated), table.Ignore.Of(c)...)
	}
	return l.table.Errorf("%w", doubt)
}

// takeSideBySide takes columns of times that are targets or repeats, and tells them from the phases of a total.
func (l *layout) takeSideBySide(all []*table.Column) error {
	columns := list.Where(all, func(c *table.Column) bool {
		return !slices.ContainsFunc(all, func(other *table.Column) bool { return other != c && standsFor(other, c) })
	})
	repeats := !slices.ContainsFunc(columns, func(c *table.Column) bool { return targetOf(c) != "" })
	phases := list.Where(columns, func(c *table.Column) bool { return hasWord(c, phaseWords...) })
	machines := list.Where(all, func(c *table.Column) bool { return hasWord(c, hardwareWords...) })
	switch {
	case len(columns) == 1 && columns[0].Subject() == "" && len(all) > 2 && len(machines) == len(all)-1:
		doubt := table.Doubtf("%s may be machines, or the parts of %q", table.Titles(machines), columns[0].Title)
		doubt.Offer("if they are machines", timeRole.Of(machines...)...)
		doubt.Offer("if they are its parts", timeRole.Of(columns[0])...)
		return l.table.Errorf("%w", doubt)
	case len(columns) == 1 || repeats || l.target == nil && len(phases) == 0:
		l.setTimes(timeRole, columns)
		return nil
	}
	doubt := table.Doubtf("%s all hold times, and may be the phases of one run", table.Titles(columns))
	titles := list.Map(timeRole.Of(columns...), func(choice table.Choice) string { return choice.Title })
	doubt.Offer("if a run takes their sum", table.Choice{Role: timeRole.Name, Title: strings.Join(titles, "+")})
	doubt.Offer("if each is a target", timeRole.Of(columns...)...)
	doubt.OfferEach("if only %q counts", timeRole, columns)
	return l.table.Errorf("%w", doubt)
}

// standsFor reports whether a leaves nothing for b to say: a total does for its phases, and a mean for a median.
func standsFor(a, b *table.Column) bool {
	if hasWord(a, "total") && !hasWord(b, "total") {
		return strings.HasPrefix(b.Subject()+" ", a.Subject()+" ") || a.Subject() == ""
	}
	return hasWord(b, "median", "p50") && !hasWord(a, "median", "p50") && a.Subject() == b.Subject()
}

// takeOtherTimes falls back on bare numbers in the user's unit, then a minimum or a percentile, then rates.
func (l *layout) takeOtherTimes() error {
	t := l.table
	if l.times != nil {
		return nil
	}
	extremes := list.Where(t.Free(table.Quantiles), func(c *table.Column) bool { return c.TitleTimeUnit() != 0 })
	t.Give(table.By, l.parameters()...)
	if len(t.Free(table.Rates)) == 0 {
		t.RatesByCaption(t.Free(table.Numbers), l.opts.Unit != 0)
	}
	rates := t.Free(table.Rates)
	bare, err := t.SideBySide(table.Numbers)
	bare = list.Where(bare, func(c *table.Column) bool { return !c.IsEmpty() })
	unlikely := list.Where(t.Free(table.Quantiles|table.Others|table.Money), func(c *table.Column) bool {
		return c.Guessed || isCalled(c.Title, "cost") // as "min" and "score" are
	})
	switch {
	case l.opts.Unit != 0 && err != nil:
		return err
	case l.opts.Unit != 0 && len(bare) > 0 && !t.IsNumbered():
		return l.takeSideBySide(bare)
	case len(extremes) == 1 && !slices.ContainsFunc(rates, func(c *table.Column) bool { return isWorkOf(l.size, c) }):
		l.setTimes(timeRole, extremes)
	case len(extremes) > 0:
		return l.whichTime(append(extremes, rates...))
	case len(rates) > 0:
		return l.takeRates(rates)
	case err != nil:
		return err
	case l.opts.Unit != 0 && len(bare) == 0 && len(unlikely) == 1:
		l.setTimes(timeRole, unlikely)
	case len(bare) == 0 || len(bare) > 1 && t.IsNumbered():
		return l.whichTime(append(bare, unlikely...))
	default:
		return l.takeSideBySide(bare)
	}
	return nil
}

func (l *layout) whichTime(columns []*table.Column) error {
	cause := `no column is called "seconds" or "time (ms)": the header has ` + table.Titles(l.table.Columns)
	if others := l.table.Free(table.Others); len(others) > 0 && !others[0].Guessed {
		cause += fmt.Sprintf(", and %q is not in the unit of one call's time", others[0].Title)
	}
	return l.which(timeRole, cause, columns)
}

// takeRates takes rates in one unit as those of several targets. Rates in several units measure the same runs.
func (l *layout) takeRates(rates []*table.Column) error {
	work, scale := rates[0].RateUnit()
	differs := func(c *table.Column) bool {
		ownWork, ownScale := c.RateUnit()
		return ownWork != work || ownScale != scale
	}
	if !slices.ContainsFunc(rates, differs) {
		l.setTimes(table.Rate, rates)
		return nil
	}
	doubt := table.Doubtf("%s hold rates, and no column holds times", table.Titles(rates))
	doubt.OfferEach("to work out the times from %q", table.Rate, rates)
	return l.table.Errorf("%w", doubt)
}
