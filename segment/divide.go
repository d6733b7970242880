package segment

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/segment/tree"
)

// divider grows the tree that routes a function of several parameters.
// A label is an index into used or, past its end, a shortfall.
type divider struct {
	*survey
	used   []int
	grower tree.Grower
	tree   tree.Tree
}

// planRegions fills in the tree, and a segment for each of its labels.
func (f *Function) planRegions() {
	// Each round looks for the tree's mistakes next to its own edges, ever closer to them.
	const mostLeaves, negligible = 1280, 2e-5
	d := divider{survey: newSurvey(f)}
	d.objective, d.grower.Directions = f.ObjectiveSeconds, d.directions
	d.used = d.needed()
	reaches, random := []float64{0.8, 0.3, 0.1, 0.03}, rand.New(rand.NewPCG(1, 1))
	for round, from := 0, 0; ; round++ {
		d.grower.Add(d.samples(from))
		d.grower.Grow(mostLeaves*(round+1)/(len(reaches)+1), negligible)
		d.tree, from = d.grower.Tree(), len(d.probes)
		if round == len(reaches) || len(d.tree) == 1 {
			break
		}
		d.addNearEdges(reaches[round], random)
		d.evaluate(from)
	}
	d.describe(f)
}

func (d *divider) samples(from int) []tree.Sample {
	const wrongReason = 0.25 // the loss, where refusing an input that could be served is 1
	samples := make([]tree.Sample, len(d.probes)-from)
	for i := range samples {
		p := &d.probes[from+i]
		best, losses := d.best(p, d.used, byCost), make([]float64, len(d.used))
		for label, t := range d.used {
			losses[label] = tree.Forbidden
			if p.bounds[t].High <= d.objective {
				losses[label] = 0.9 - 0.9/(1+p.extra(t, best)) // however dear, it is better than a refusal
			}
		}
		refusal := wrongReason
		if best >= 0 {
			refusal = 1
		}
		losses = append(losses, slices.Repeat([]float64{refusal}, int(unmeasured)+1)...)
		if best < 0 {
			losses[len(d.used)+int(d.why(p))] = 0
		} else { // it would be refused for lying near to where it is late
			losses[len(d.used)+int(tooSlow)] = 0.99
		}
		samples[i] = tree.Sample{Logs: tree.Logs(p.at), Weight: max(p.share, 1.0/evenProbes), Losses: losses, ID: from + i}
	}
	return samples
}

// directions adds to the plain products those along which the two leading targets' upper bounds, and the ratio of their
// costs, change fastest among the samples. In a small cell these are square to the true edge.
func (d *divider) directions(samples []tree.Sample, losses []float64) []tree.Vector {
	all, labels := tree.Products(len(d.params)), make([]int, len(d.used))
	for label := range labels {
		labels[label] = label
	}
	slices.SortFunc(labels, func(a, b int) int { return cmp.Compare(losses[a], losses[b]) })
	leading := list.Map(labels[:min(len(labels), 2)], func(label int) int { return d.used[label] })
	for _, t := range leading {
		all = append(all, d.slope(samples, func(b []bounds) float64 { return b[t].High }))
	}
	if len(leading) == 2 {
		all = append(all, d.slope(samples, func(b []bounds) float64 { return b[leading[0]].held / b[leading[1]].held }))
	}
	return all
}

// slope returns the powers of the product that follows a positive quantity best, by least squares in logs.
func (d *divider) slope(samples []tree.Sample, of func([]bounds) float64) (powers tree.Vector) {
	const enough, ridge = 128, 1e-6
	n := len(d.params)
	normal, moments, row := mat.NewSymDense(n+1, nil), mat.NewVecDense(n+1, nil), mat.NewVecDense(n+1, nil)
	for i := 0; i < len(samples); i += 1 + len(samples)/enough {
		if log := math.Log(of(d.probes[samples[i].ID].bounds)); !math.IsInf(log, 0) && !math.IsNaN(log) {
			copy(row.RawVector().Data, samples[i].Logs[:n])
			row.SetVec(n, 1)
			normal.SymRankOne(normal, 1, row)
			moments.AddScaledVec(moments, log, row)
		}
	}
	for i := range n + 1 {
		normal.SetSym(i, i, normal.At(i, i)+ridge)
	}
	if row.SolveVec(normal, moments) == nil {
		for i := range n {
			powers[i] = math.Round(1000*min(max(row.AtVec(i), -1000), 1000)) / 1000
		}
	}
	return powers
}

// addNearEdges adds points that are within some distance in logs of where a target's inputs end.
func (d *divider) addNearEdges(reach float64, random *rand.Rand) {
	const wanted, mostTries, step = evenProbes / 2, 32 * evenProbes, 0.5
	label := func(p datasets.Point) int { return d.tree.Label(new(tree.Logs(p))) }
	move := func(p datasets.Point, by float64) datasets.Point {
		for i, value := range p.Values() {
			moved := math.Round(min(float64(value)*math.Exp(by*random.NormFloat64()), float64(d.box.Max[i])))
			p[i] = max(int64(moved), d.box.Min[i])
		}
		return p
	}
	before := len(d.probes)
	for try := 0; try < mostTries && len(d.probes) < before+wanted; try++ {
		p := move(d.probes[random.IntN(before)].at, step)
		if own, other := label(p), label(move(p, reach)); own != other && min(own, other) < len(d.used) {
			d.add(p, 0)
		}
	}
}

// describe gives a function the tree, with a segment for each label in it, and says what they come to.
func (d *divider) describe(f *Function) {
	labels := list.Map(d.probes, func(p probe) int { return d.tree.Label(new(tree.Logs(p.at))) })
	used := slices.Compact(slices.Sorted(slices.Values(labels)))
	targetOf, members := make([]int, len(labels)), make([][]probe, len(used))
	for i, label := range labels {
		targetOf[i] = -1
		if label < len(d.used) {
			targetOf[i] = d.used[label]
		}
		labels[i] = slices.Index(used, label)
		members[labels[i]] = append(members[labels[i]], d.probes[i])
	}
	for i, label := range used {
		f.Segments = append(f.Segments, d.segment(label, members[i]))
	}
	for i, n := range d.tree {
		if n.Above == 0 {
			d.tree[i].Label = slices.Index(used, n.Label)
		}
	}
	f.Tree, f.Summary = d.tree, d.summarize(targetOf)
	f.Outline = d.outline(f, labels)
}

func (d *divider) segment(label int, probes []probe) (s Segment) {
	part := &Part{}
	for _, p := range probes {
		part.Share, part.Box = part.Share+p.share, part.With(p.at)
	}
	byProduct := func(a, b probe) int { return cmp.Compare(a.at.Product(), b.at.Product()) }
	part.Smallest, part.Hardest = slices.MinFunc(probes, byProduct).at, slices.MaxFunc(probes, byProduct).at
	if label < len(d.used) {
		t := d.used[label]
		slowest := slices.MaxFunc(probes, func(a, b probe) int { return cmp.Compare(a.bounds[t].High, b.bounds[t].High) })
		s, part.Hardest = d.targets[t].segment(slowest.bounds[t]), slowest.at
		for _, p := range probes {
			part.MeanUSD += p.share * p.bounds[t].USD / cmp.Or(part.Share, 1)
		}
	} else {
		why := shortfall(label - len(d.used))
		s = d.refusal(why, func(why shortfall) string { return d.explain(probes, why) })
		if why == tooSlow || why == failsTooOften {
			s.Best = d.slowest(probes, byUpperBound)
		}
	}
	s.Part = part
	return s
}

// explain says what is known of the first few targets that have the given shortfall at some of the probes.
func (s *survey) explain(probes []probe, why shortfall) string {
	const few = 2
	var parts []string
	for t, target := range s.targets {
		at := slices.IndexFunc(probes, func(p probe) bool {
			return p.bounds[t].High > s.objective && p.bounds[t].shortfall(s.objective) == why
		})
		if at >= 0 {
			parts = append(parts, target.explain(probes[at].at, why))
		}
	}
	if len(parts) > few {
		parts = append(parts[:few], "and so on")
	}
	return strings.Join(parts, "; ")
}
