package segment

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/segment/tree"
)

// Region is one line of a plan's outline: a part of the space that a person can read, and where most of it goes.
// The true edges are curved, so some inputs near them go elsewhere.
type Region struct {
	Where   string  `json:"where"`   // as in "m ≤ 64 and m·n·k > 2G"; empty for the whole space
	Share   float64 `json:"share"`   // of the inputs, spread evenly on a log scale
	Segment int     `json:"segment"` // the index of the one that takes most of them
	Purity  float64 `json:"purity"`  // the share of the region that it takes
	// Seconds and USD are the mean time and execution cost of the region's inputs that have a target.
	Seconds float64 `json:"seconds,omitempty"`
	USD     float64 `json:"usd,omitempty"`
}

// outline grows a small tree of plain products that follows the segment of each probe, and keeps the size of it
// after which a further region explains too little.
func (s *survey) outline(f *Function, segments []int) (regions []Region) {
	const mostRegions, worthARegion = 8, 0.01
	var samples []tree.Sample
	for i, p := range s.probes {
		if p.share > 0 {
			losses := slices.Repeat([]float64{1}, len(f.Segments))
			losses[segments[i]] = 0
			samples = append(samples, tree.Sample{Logs: tree.Logs(p.at), Weight: p.share, Losses: losses, ID: i})
		}
	}
	products := s.products()
	grower := tree.Grower{Directions: func([]tree.Sample, []float64) []tree.Vector { return products }}
	grower.Limit = tree.RoundLimit
	grower.Add(samples)
	lowest := 2.0
	for leaves := 1; leaves <= 2*mostRegions; leaves++ {
		grower.Grow(leaves, 0)
		tried := s.regions(f, grower.Tree(), samples, segments)
		cost := worthARegion * float64(len(tried))
		for _, r := range tried {
			cost += r.Share * (1 - r.Purity)
		}
		if cost < lowest && len(tried) <= mostRegions {
			regions, lowest = tried, cost
		}
	}
	return regions
}

// products adds the terms of the targets' formulas to the plain products.
func (s *survey) products() []tree.Vector {
	all := tree.Products(len(s.params))
	for _, t := range s.targets {
		if !t.Model.Fitted() {
			continue
		}
		for _, term := range t.Model.Surface.Seconds.Formula.Terms {
			powers := term.Powers()
			if floats.Sum(powers[:]) < 0 { // m·n is the same split as 1/m/n, and easier to read
				floats.Scale(-1, powers[:])
			}
			if len(term.Factors) > 1 {
				all = append(all, powers)
			}
		}
	}
	return list.Distinct(all, func(v tree.Vector) tree.Vector { return v })
}

func (s *survey) regions(f *Function, t tree.Tree, samples []tree.Sample, segments []int) []Region {
	leaves := t.Leaves(s.params.Names())
	regions, shares, served := make([]Region, len(leaves)), make([][]float64, len(leaves)), make([]float64, len(leaves))
	for i, leaf := range leaves {
		regions[i].Where, t[leaf.Node].Label, shares[i] = leaf.Where, i, make([]float64, len(f.Segments))
	}
	targets := list.Map(f.Segments, func(segment Segment) int {
		return slices.IndexFunc(s.targets, func(t *PricedTarget) bool { return t.Name == segment.Target })
	})
	for _, sample := range samples {
		i, segment := t.Label(&sample.Logs), segments[sample.ID]
		shares[i][segment] += sample.Weight
		if target := targets[segment]; target >= 0 {
			b, r := s.probes[sample.ID].bounds[target], &regions[i]
			r.Seconds, r.USD, served[i] = r.Seconds+sample.Weight*b.Seconds, r.USD+sample.Weight*b.USD, served[i]+sample.Weight
		}
	}
	for i := range regions {
		r := &regions[i]
		r.Share, r.Segment = floats.Sum(shares[i]), floats.MaxIdx(shares[i])
		r.Purity = shares[i][r.Segment] / cmp.Or(r.Share, 1)
		r.Seconds, r.USD = r.Seconds/cmp.Or(served[i], 1), r.USD/cmp.Or(served[i], 1)
	}
	return regions
}
