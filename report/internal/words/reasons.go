package words

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// Reasons follow the [Plan.Advice]: why it is so, what it promises, costs and saves, and how sure that is.
func (p Plan) Reasons() []Note {
	notes := []Note{{"Why", p.why()}}
	if p.Serves() {
		notes = append(notes, Note{"Settings", p.settings()}, Note{"Deadline", p.deadline()}, Note{"Cost", p.cost()},
			Note{"Saving", p.saving()}, Note{"Instances", p.instances()})
	}
	return said(append(notes, Note{"How sure", p.howSure()}))
}

// Fitted returns what the plan does with its traffic, or nils if it was not made for any.
func (p Plan) Fitted() (*provision.Result, *provision.Function) {
	for _, r := range p.Traffic {
		if at := slices.IndexFunc(r.Functions, func(f provision.Function) bool { return f.Name == p.Name }); at >= 0 {
			return r, &r.Functions[at]
		}
	}
	return nil, nil
}

func (p Plan) used() []*segment.PricedTarget {
	return list.Where(p.Targets, func(t *segment.PricedTarget) bool { return t.Candidate })
}

// Billed is what the costs of some models are for: "calls", or "requests" where a call serves several.
func Billed(models []*model.Model) string {
	if slices.ContainsFunc(models, func(m *model.Model) bool { return m.Setup.Items > 1 || m.Setup.ItemsParam != "" }) {
		return "requests"
	}
	return "calls"
}

// Billed is [Billed] for the plan's targets.
func (p Plan) Billed() string {
	return Billed(list.Map(p.Targets, func(t *segment.PricedTarget) *model.Model { return t.Model }))
}

// settings spells out the options that a target's name does not show.
func (p Plan) settings() string {
	var sentences []string
	for _, t := range p.used() {
		unnamed := func(s datasets.Setting) bool {
			return s.Name != "cpus" && s.Name != "memory" && !strings.Contains(t.Name, s.Value)
		}
		if settings := t.Model.Setup.Settings; slices.ContainsFunc(settings, unnamed) {
			pairs := list.Map(settings, func(s datasets.Setting) string { return s.Name + "=" + s.Value })
			sentences = append(sentences, p.Label(t.Name)+" is "+strings.Join(pairs, ", ")+".")
		}
	}
	return strings.Join(sentences, " ")
}

func (p Plan) deadline() (text string) {
	objective := units.Seconds(p.ObjectiveSeconds)
	switch _, chosen := p.Fitted(); {
	case p.Untimed:
		return ""
	case chosen == nil:
		text = fmt.Sprintf("At least %g%% of calls finish within %s.", p.Percentile, objective)
		if !p.Feasible() {
			text = strings.TrimSuffix(text, ".") + ", wherever there is a target."
		}
	default:
		text = p.onTime(chosen)
	}
	if p.Billed() != "calls" {
		text += " A call serves a batch of requests, and the wait to fill it is not counted."
	}
	return text
}

func (p Plan) onTime(chosen *provision.Function) string {
	text := fmt.Sprintf("In a simulation, %s of requests finish within %s",
		OnTime(chosen.OnTime, p.Percentile), units.Seconds(p.ObjectiveSeconds))
	startsAtOnce := func(t *segment.PricedTarget) bool { return t.ColdStartSeconds == 0 }
	if chosen.ColdStarts > 0 && slices.ContainsFunc(p.used(), startsAtOnce) {
		text += ", if instances start in no time"
	}
	if chosen.Met {
		text += fmt.Sprintf(". The goal is %g%%.", p.Percentile)
	} else {
		text += fmt.Sprintf(". That misses the goal of %g%%, and no plan that was tried comes closer.", p.Percentile)
	}
	if chosen.Unplanned > 0 {
		text += fmt.Sprintf(" The plan has no target for %s, counted as late.", Count(int(chosen.Unplanned), "request"))
	}
	return text
}

// OnTime gives a share of requests. It rounds down, with the digits that tell it from the percentile.
func OnTime(share, percentile float64) string {
	digits := max(1, int(math.Ceil(-math.Log10(100-percentile)-1e-9))+1)
	scale := math.Pow(10, float64(digits))
	return strconv.FormatFloat(math.Floor(100*share*scale+1e-6)/scale, 'f', -1, 64) + "%"
}

// PerHour gives a price.
func PerHour(usd float64) string { return units.Dollars(usd) + "/h" }

// Spread is what means and shares assume where there is no traffic.
func (p Plan) Spread() string {
	if p.Params != nil {
		return "each doubling of a parameter is equally common"
	}
	return "each doubling of the size is equally common"
}

func (p Plan) cost() string {
	switch traffic, chosen := p.Fitted(); {
	case chosen != nil && traffic.Poisson:
		return fmt.Sprintf("%s, idle time included, for requests that come at random at %s.",
			PerHour(chosen.USDPerHour), units.Rate(traffic.Rate))
	case chosen != nil:
		return fmt.Sprintf("%s, idle time included, for a trace of %s in %s.",
			PerHour(chosen.USDPerHour), Count(traffic.Requests, "request"), units.Seconds(traffic.Seconds))
	case !p.Priced && len(p.Targets) > 1:
		return "There are no prices, so the fastest target wins. Add them to the spec, or give a price list."
	case !p.Priced:
		return ""
	}
	text := PerMillion(p.Summary.MeanUSD) + " per million " + p.Billed() + " plus idle time"
	if !p.OneSize() {
		text += ", if " + p.Spread()
	}
	if p.Shares() {
		return text + ". Calls in flight share an instance's price, so this holds while traffic keeps it full."
	}
	return text + "."
}

// Saving returns the share of the best single target's cost, or of its time if it is free, that the plan saves.
// The target is empty if there is nothing to compare.
func (p Plan) Saving() (target, what string, share float64) {
	switch _, chosen := p.Fitted(); {
	case chosen != nil && (chosen.Single == nil || chosen.Saving == 0):
	case chosen != nil:
		for name := range chosen.Single.MinInstances { // it has one
			return p.Label(name), "cost", chosen.Saving
		}
	case len(p.used()) < 2 || p.Summary.BestSingle == nil:
	case p.Summary.BestSingle.MeanUSD == 0:
		return p.Label(p.Summary.BestSingle.Target), "time", p.Summary.BestSingle.Saving
	default:
		return p.Label(p.Summary.BestSingle.Target), "cost", p.Summary.BestSingle.NetSaving
	}
	return "", "", 0
}

func (p Plan) saving() string {
	target, what, share := p.Saving()
	_, chosen := p.Fitted()
	single := p.Summary.BestSingle
	switch {
	case chosen != nil && chosen.Single == nil && len(p.used()) > 1:
		return "There is nothing to compare with: no one target finishes enough of the requests in time."
	case chosen == nil && target == "" && len(p.used()) > 1:
		return "There is nothing to compare with: no one target meets the deadline wherever the plan does."
	case target == "":
		return p.runnerUp()
	case what == "time":
		return fmt.Sprintf("It takes %s time than %s alone, if %s.", LessOrMore(share), target, p.Spread())
	case chosen != nil && share < 0:
		return fmt.Sprintf("None: it costs %s than %s alone (%s). But %[2]s is always late for some rare inputs.",
			LessOrMore(share), target, PerHour(chosen.Single.USDPerHour))
	case chosen != nil:
		return fmt.Sprintf("%s against the best single target, %s, which would cost %s.",
			units.Percent(share), target, PerHour(chosen.Single.USDPerHour))
	case share < 0 && single.Saving > 0:
		return fmt.Sprintf("None in total. The calls cost %s than on %s alone, but counting the extra instances that are "+
			"kept running, the plan costs %s.",
			LessOrMore(single.Saving), target, LessOrMore(share))
	case share < 0:
		return fmt.Sprintf("None: the plan costs %s than the best single target, %s.", LessOrMore(share), target)
	case units.Percent(share) == units.Percent(single.Saving):
		return fmt.Sprintf("%s against the best single target, %s.", units.Percent(share), target)
	}
	return fmt.Sprintf("%s against the best single target, %s, counting the instances that are kept running. "+
		"The calls alone cost %s.", units.Percent(share), target, LessOrMore(single.Saving))
}

// runnerUp compares the target of a function of one size with the next cheapest that is in time.
func (p Plan) runnerUp() string {
	if !p.OneSize() || !p.Priced || p.Shares() || p.Traffic != nil {
		return ""
	}
	s := p.Segments[0]
	offer := func(t *segment.PricedTarget) segment.Offer { return p.OfferAt(t, s.Hardest()) }
	others := list.Where(p.Targets, func(t *segment.PricedTarget) bool { return !t.Candidate && offer(t).Qualifies })
	if others == nil {
		return ""
	}
	next := slices.MinFunc(others, func(a, b *segment.PricedTarget) int { return cmp.Compare(offer(a).USD, offer(b).USD) })
	if offer(next).USD <= s.USD {
		return ""
	}
	return fmt.Sprintf("%s against the next cheapest target that is in time, %s.",
		units.Percent(1-s.USD/offer(next).USD), p.Label(next.Name))
}

// Kept gives "2 × cpu" for each target of which the plan keeps instances running.
func (p Plan) Kept() []string {
	kept := list.Where(p.used(), func(t *segment.PricedTarget) bool { return t.MinInstances > 0 })
	return list.Map(kept, func(t *segment.PricedTarget) string {
		return fmt.Sprintf("%d × %s", t.MinInstances, p.Label(t.Name))
	})
}

func (p Plan) instances() string {
	price := 0.0
	for _, t := range p.used() {
		price += float64(t.MinInstances) * t.USDPerHour
	}
	switch kept := Listed(p.Kept()); {
	case !p.Priced:
		return ""
	case kept == "":
		return "Keep none running: start each when a request needs it."
	default:
		return fmt.Sprintf("Keep %s running (%s), and start more when requests need them.", kept, PerHour(price))
	}
}

func (p Plan) howSure() string {
	targets := p.used()
	if targets == nil {
		targets = p.Targets
	}
	var sentences []string
	known := list.Where(targets, func(t *segment.PricedTarget) bool { return t.Model.Error > 0 })
	errors := list.Map(known, func(t *segment.PricedTarget) string {
		return units.Percent(t.Model.Error) + " on " + p.Label(t.Name)
	})
	if known != nil {
		sentences = []string{"Predicted times are typically off by " + Listed(errors) + ", and the plan allows for that."}
	}
	if slices.ContainsFunc(targets, func(t *segment.PricedTarget) bool { return t.Model.Disturbance.Busy() }) {
		sentences = append(sentences, "The machine was busy: an idle one gives tighter figures.")
	}
	for _, t := range p.used() {
		if standIn := t.Model.Setup.Provenance.Simulated; standIn != "" {
			sentences = append(sentences,
				fmt.Sprintf("The times of %s are simulated (%s), not those of real hardware.", t.Name, standIn))
		}
	}
	return strings.Join(sentences, " ")
}
