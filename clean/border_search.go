package clean

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
)

const mostTerms = 3

// formula is a demand as the search sees it. A term's weight is relative to the highest value
// that its product has at a site that worked, so that a weight of 1 is a good first guess.
type formula struct {
	powers [mostTerms + 1]Powers
	weight [mostTerms + 1]int8 // in eighths of a doubling
	terms  int
}

// shape is a formula that has been tried.
type shape struct {
	formula
	scales [mostTerms + 1]float64
	score  float64
	opened bool // its neighbours have been tried
}

// cost is the log odds against a formula before any run is seen.
func (f *formula) cost(params int) float64 {
	const term, each = 3.5, 0.5              // for a further term, and to make the odds of all products add up to 1
	costs := [...]float64{3, 0, 0.7, 2.5, 4} // of the powers from -1 to 3
	cost := each*float64(params) + term*float64(f.terms-1)
	for _, powers := range f.powers[:f.terms] {
		for _, power := range powers {
			cost += costs[power+1]
		}
	}
	return cost
}

// demand gives the first term a factor of 1, and leaves out a constant one, which only moves the cut.
func (s *shape) demand() (d Demand) {
	for i, powers := range s.powers[:s.terms] {
		if powers != (Powers{}) {
			d.Terms = append(d.Terms, Term{math.Exp2(float64(s.weight[i])/8) / s.scales[i], powers})
		}
	}
	slices.SortStableFunc(d.Terms, func(a, b Term) int { return cmp.Compare(a.Factor, b.Factor) })
	for i := len(d.Terms) - 1; i >= 0; i-- {
		d.Terms[i].Factor /= d.Terms[0].Factor
	}
	return d
}

// searcher tries formulas, best first.
type searcher struct {
	sites         []*site
	params, terms int
	score         func(demands []float64) float64
	columns       map[Powers]column
	tried         map[formula]bool
	shapes        []shape
	demands       []float64
}

// column is a product at every site, over its highest value at one that worked.
type column struct {
	values []float64
	scale  float64
}

// search returns the plausible formulas of at most so many terms, the best first. score gives the log odds
// of the demands at the sites. It starts from every plain product, and from the given shapes.
func search(sites []*site, params, terms int, from []shape, score func(demands []float64) float64) []shape {
	s := searcher{sites: sites, params: params, terms: terms, score: score,
		columns: map[Powers]column{}, tried: map[formula]bool{}, demands: make([]float64, len(sites))}
	for _, start := range from {
		s.try(start.formula)
	}
	products := plainProducts(params)
	for _, powers := range products[1:] {
		s.try(formula{powers: [mostTerms + 1]Powers{powers}, terms: 1})
	}
	const patience = 16 // formulas opened with no gain
	best := math.Inf(-1)
	for idle := 0; idle < patience; idle++ {
		var next *shape
		for i := range s.shapes {
			if other := &s.shapes[i]; !other.opened && (next == nil || other.score > next.score) {
				next = other
			}
		}
		if next == nil {
			break
		}
		next.opened = true
		if next.score > best {
			best, idle = next.score, 0
		}
		s.open(next.formula, products)
	}
	s.shapes = list.Where(s.shapes, func(other shape) bool { return other.score >= best-plausible })
	slices.SortStableFunc(s.shapes, func(a, b shape) int { return cmp.Compare(b.score, a.score) })
	return s.shapes
}

// plainProducts returns the constant, the products of any of the parameters, and each one's square and inverse.
func plainProducts(params int) (products []Powers) {
	for chosen := range 1 << params {
		var powers Powers
		for i := range params {
			powers[i] = int8(chosen >> i & 1)
		}
		products = append(products, powers)
	}
	for i := range params {
		var square, inverse Powers
		square[i], inverse[i] = 2, -1
		products = append(products, square, inverse)
	}
	return products
}

// open tries the formulas that differ from one in a power, a weight or a term.
func (s *searcher) open(f formula, products []Powers) {
	for term := range f.terms {
		for i := range s.params {
			for _, by := range []int8{-1, 1} {
				other := f
				other.powers[term][i] += by
				s.try(other)
			}
		}
		if f.terms == 1 {
			break
		}
		for _, by := range []int8{-16, -8, -3, -1, 1, 3, 8, 16} {
			other := f
			other.weight[term] += by
			s.try(other)
		}
		other := f
		other.terms--
		other.powers[term], other.weight[term] = f.powers[other.terms], f.weight[other.terms]
		s.try(other)
	}
	if f.terms == s.terms {
		return
	}
	for _, powers := range products {
		for _, weight := range []int8{0, -12, -32} {
			other := f
			other.powers[f.terms], other.weight[f.terms], other.terms = powers, weight, f.terms+1
			s.try(other)
		}
	}
}

// tidy gives equal formulas one form, and reports whether the formula is one that the search allows.
func (f *formula) tidy() bool {
	const lightest = -96
	clear(f.powers[f.terms:])
	clear(f.weight[f.terms:])
	heaviest := slices.Max(f.weight[:f.terms])
	for i := range f.terms {
		f.weight[i] -= heaviest
		if f.weight[i] < lightest || slices.Min(f.powers[i][:]) < -1 || slices.Max(f.powers[i][:]) > 3 {
			return false
		}
		for j := i; j > 0; j-- {
			switch slices.Compare(f.powers[j-1][:], f.powers[j][:]) {
			case 0:
				return false
			case -1:
				f.powers[j-1], f.powers[j] = f.powers[j], f.powers[j-1]
				f.weight[j-1], f.weight[j] = f.weight[j], f.weight[j-1]
			}
		}
	}
	return f.terms > 1 || f.powers[0] != Powers{}
}

func (s *searcher) try(f formula) {
	if !f.tidy() || s.tried[f] {
		return
	}
	s.tried[f] = true
	tried := shape{formula: f}
	clear(s.demands)
	for term := range f.terms {
		c, weight := s.column(f.powers[term]), math.Exp2(float64(f.weight[term])/8)
		tried.scales[term] = c.scale
		for i, value := range c.values {
			s.demands[i] += weight * value
		}
	}
	tried.score = s.score(s.demands) - f.cost(s.params)
	if tried.score > math.Inf(-1) {
		s.shapes = append(s.shapes, tried)
	}
}

func (s *searcher) column(powers Powers) column {
	c, known := s.columns[powers]
	if known {
		return c
	}
	c.values = list.Map(s.sites, func(at *site) float64 { return powers.of(&at.at) })
	for i, at := range s.sites {
		if at.works() {
			c.scale = max(c.scale, c.values[i])
		}
	}
	for i := range c.values {
		c.values[i] /= c.scale
	}
	s.columns[powers] = c
	return c
}
