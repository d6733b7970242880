package segment

import "slices"

// Singles returns the names of all targets: the single-target groups that a plan can be set against.
func (p *Plan) Singles() []string {
	var names []string
	for _, f := range p.Functions {
		for _, t := range f.Targets {
			if !slices.Contains(names, t.Name) {
				names = append(names, t.Name)
			}
		}
	}
	return names
}

// Single returns the paper's homogeneous group: a plan that sends every feasible size to one
// target wherever that runs, in time or not. A function without the target keeps its segments.
// If a function has no feasible size, the target takes all that it can run, to show how far it falls short.
// The result is for comparison, and has no summaries.
func (p *Plan) Single(target string) *Plan {
	single := &Plan{Version: p.Version, RequestShare: p.RequestShare}
	for _, f := range p.Functions {
		if at := slices.IndexFunc(f.Targets, func(t *PricedTarget) bool { return t.Name == target }); at >= 0 {
			f = f.only(*f.Targets[at])
		}
		single.Functions = append(single.Functions, f)
		single.GroupUSDPerHour += f.groupUSDPerHour()
	}
	single.RequestUSD = single.requestCost(single.GroupUSDPerHour)
	return single
}

func (f *Function) only(t PricedTarget) *Function {
	t.Candidate, t.MinInstances = true, f.singleInstances()
	only := &Function{Name: f.Name, ObjectiveSeconds: f.ObjectiveSeconds, Step: f.Step,
		Priced: f.Priced, Targets: []*PricedTarget{&t}}
	only.Percentile = f.Percentile
	if f.Params != nil {
		return f.onlyRegions(only)
	}
	knots, hopeless := append(t.Model.Knots(), t.Model.Load.Sizes()...), !f.Serves()
	for _, s := range f.Segments {
		inFlight := func(size int64) int { // 0 where it does not serve
			switch {
			case s.Target == t.Name:
				return s.InFlight()
			case s.Target == "" && !hopeless || !t.works(size):
				return 0
			}
			if best, ok := t.Model.BestLoad(size, f.ObjectiveSeconds, f.Percentile/100, f.mostInFlight()); ok {
				return best.Concurrency
			}
			return 1
		}
		for _, r := range runs(span{s.Min, s.Max}.around(knots, f.Step), f.Step, inFlight) {
			part := Segment{Min: r.min, Max: r.max}
			if r.label > 0 {
				part.Target, part.Concurrency, part.target = t.Name, r.label, &t
			}
			only.Segments = append(only.Segments, part)
		}
	}
	for _, a := range f.Aligned {
		if sizes := (span{a.Segment.Min, a.Segment.Max}); f.covers(&t, sizes) {
			if a.Segment.Target != t.Name {
				a.Segment = Segment{Min: sizes.min, Max: sizes.max, Target: t.Name}
			}
			a.Segment.target = &t
			only.Aligned = append(only.Aligned, a)
		}
	}
	return only
}

// singleInstances is the minimum instances of a single-target group: as many as the plan keeps of any one.
func (f *Function) singleInstances() int {
	most := 0
	for _, t := range f.Targets {
		most = max(most, t.MinInstances)
	}
	return most
}
