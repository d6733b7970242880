package segment

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// Summary describes a function's plan under requests spread evenly over the octaves of size.
type Summary struct {
	FeasibleShare float64 `json:"feasible_share"`
	// MeanSeconds and MeanUSD are the time and the execution cost of a feasible request.
	MeanSeconds float64 `json:"mean_seconds"`
	MeanUSD     float64 `json:"mean_usd"`
	// BestSingle is nil if no one target meets the objective wherever the plan does.
	BestSingle *Single `json:"best_single"`
}

// Single is the cheapest target that could take all of a plan's feasible sizes alone.
type Single struct {
	Target      string  `json:"target"`
	MeanSeconds float64 `json:"mean_seconds"`
	MeanUSD     float64 `json:"mean_usd"`
	// Saving is the share of the target's execution cost that the plan saves, or of its time if it is free.
	Saving float64 `json:"saving"`
	// NetSaving also counts the request cost, which is lower for a smaller group. It can be negative.
	NetSaving float64 `json:"net_saving"`
}

// requestCost is the fixed cost of a request to a minimum instance group of the given price.
func (p *Plan) requestCost(groupUSDPerHour float64) float64 {
	return p.RequestShare * groupUSDPerHour / units.SecondsPerHour
}

func (f *Function) groupUSDPerHour() float64 {
	total := 0.0
	for _, t := range f.Targets {
		total += float64(t.MinInstances) * t.USDPerHour
	}
	return total
}

// addNetSavings needs the request cost, and so all the functions.
func (p *Plan) addNetSavings() {
	for _, f := range p.Functions {
		single := f.Summary.BestSingle
		if single == nil {
			continue
		}
		t, _ := f.Target(single.Target)
		group := p.GroupUSDPerHour - f.groupUSDPerHour() + float64(f.singleInstances())*t.USDPerHour
		if total := single.MeanUSD + p.requestCost(group); total > 0 {
			single.NetSaving = 1 - (f.Summary.MeanUSD+p.RequestUSD)/total
		}
	}
}

func (p planner) summarize(pieces []piece) Summary {
	var feasible []piece
	octaves := 0.0
	for _, part := range pieces {
		if part.label.target != nil {
			feasible, octaves = append(feasible, part), octaves+part.octaves(p.step)
		}
	}
	if len(feasible) == 0 {
		return Summary{}
	}
	summary := Summary{FeasibleShare: 1}
	if len(feasible) < len(pieces) {
		summary.FeasibleShare = octaves / p.domain.octaves(p.step)
	}
	summary.MeanSeconds, summary.MeanUSD = p.means(feasible)
	return summary.against(p.singles(feasible))
}

// against compares a plan with the cheapest of the targets that could take all of its feasible inputs alone.
func (s Summary) against(singles []Single) Summary {
	if singles == nil {
		return s
	}
	single := slices.MinFunc(singles, func(a, b Single) int {
		return cmp.Or(cmp.Compare(a.MeanUSD, b.MeanUSD), cmp.Compare(a.MeanSeconds, b.MeanSeconds))
	})
	single.Saving = 1 - s.MeanSeconds/single.MeanSeconds
	if single.MeanUSD > 0 {
		single.Saving = 1 - s.MeanUSD/single.MeanUSD
	}
	s.BestSingle = &single
	return s
}

func (p planner) singles(feasible []piece) (singles []Single) {
	for _, same := range list.GroupBy(p.targets, func(t *PricedTarget) string { return t.Name }) {
		t := same[0]
		if slices.ContainsFunc(feasible, func(part piece) bool { return !p.qualifies(t, part.span) }) {
			continue
		}
		var pieces []piece
		for _, part := range feasible {
			pieces = append(pieces, p.divide(part.span, same, byCost)...)
		}
		seconds, usd := p.means(pieces)
		singles = append(singles, Single{Target: t.Name, MeanSeconds: seconds, MeanUSD: usd})
	}
	return singles
}

// means averages time and cost over the pieces.
func (p planner) means(pieces []piece) (seconds, usd float64) {
	total := 0.0
	for _, part := range pieces {
		for size, weight := range part.evenly(p.step) {
			at := p.bound(part.label.target, size)
			seconds, usd, total = seconds+at.Seconds*weight, usd+at.USD*weight, total+weight
		}
	}
	return seconds / total, usd / total
}
