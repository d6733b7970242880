package surface

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/tuning"
)

// exact is a log error that no measurement beats.
const exact = 1e-4

// design has a column for each term: its value over the measured one at each site, to the power of a sharpness.
// Those rows have unit length together. One more row penalises the term's unusual factors.
type design struct {
	catalogue
	sites, params int
	sharpness     float64
	columns       [][]float64
	logScales     []float64 // what each was divided by
}

// fitTrend fits a sum of each family at each sharpness. It also returns a short plain sum, for people.
func fitTrend(sites []site, params int) (Trend, Formula) {
	const sharpest = 4
	d := newDesign(sites, params)
	candidates := d.fitFamilies()
	formula := d.plainest(candidates)
	for d.sharpness < sharpest {
		d.sharpen()
		candidates = append(candidates, d.fitFamilies()...)
	}
	return newTrend(candidates), formula
}

func newDesign(sites []site, params int) *design {
	n := len(sites)
	d := &design{catalogue: catalogues[params](), sites: n, params: params, sharpness: 1}
	d.columns, d.logScales = make([][]float64, len(d.terms)), make([]float64, len(d.terms))
	room := make([]float64, len(d.terms)*(n+1))
	for j := range d.terms {
		d.columns[j] = room[j*(n+1) : (j+1)*(n+1)]
		column := d.columns[j][:n]
		for i := range sites {
			column[i] = d.terms[j].logAt(&sites[i].place) - sites[i].log
		}
		d.logScales[j] = floats.Max(column)
		for i := range column {
			column[i] = math.Exp(column[i] - d.logScales[j])
		}
		d.normalise(j)
	}
	return d
}

func (d *design) sharpen() {
	const negligible = 1e-30 // its powers would be subnormal numbers, which are slow
	d.sharpness *= 2
	for j, column := range d.columns {
		for i, value := range column[:d.sites] {
			if value < negligible {
				value = 0
			}
			column[i] = value * value
		}
		d.logScales[j] *= 2
		d.normalise(j)
	}
}

func (d *design) normalise(j int) {
	column := d.columns[j][:d.sites]
	length := math.Sqrt(floats.Dot(column, column))
	floats.Scale(1/length, column)
	d.logScales[j] += math.Log(length)
	d.columns[j][d.sites] = d.sharpness * float64(d.terms[j].unusual())
}

func (d *design) fitFamilies() (candidates []candidate) {
	for i, members := range d.families {
		c := d.fit(members, tuning.MostPenalty)
		c.score += 2 * float64(d.params) * math.Log(float64(2+len(families[i]))) // for the choice among its terms
		candidates = append(candidates, c)
	}
	return candidates
}

// fit minimises the squared log error, with less weight on outliers, by damped Gauss-Newton steps from the least
// relative error. The penalty shrinks with the error, so that it does not bend a formula that is exact.
func (d *design) fit(members []int, mostPenalty float64) candidate {
	const (
		steps, sitesPerTerm  = 2, 3
		down, up, leastRatio = 0.7, 1.5, 0.05 // bounds on one step
	)
	n := d.sites
	room := make([]float64, 5*(n+1))
	row := func(i int) []float64 { return room[i*(n+1) : (i+1)*(n+1)] }
	target, weights, misses := row(0), row(1), row(2)[:n]
	s := nnls{columns: d.columns, members: members, fitted: row(3), scratch: row(4)}
	s.most = min(mostTerms, max(2, n/sitesPerTerm))
	floats.AddConst(1, target[:n])
	floats.AddConst(1, weights[:n])
	for step, spread := 0, math.Inf(1); ; step++ {
		weights[n] = square(min(tuning.SurfacePenalty*spread, mostPenalty))
		s.solve(target, weights)
		for i := range misses {
			s.fitted[i] = max(s.fitted[i], 1e-30)
			misses[i] = math.Log(s.fitted[i]) / d.sharpness
		}
		before := spread
		spread = max(floats.Norm(misses, 1)/float64(n), exact)
		if step >= steps && spread > 0.7*before {
			return d.candidate(&s, spread)
		}
		for i, miss := range misses {
			ratio := max(s.fitted[i], leastRatio)
			target[i] = ratio * (1 + max(-down, min(up, -miss*d.sharpness)))
			weights[i] = 1 / (ratio * ratio) / math.Sqrt(1+square(miss/spread))
		}
	}
}

// matters is the share of some site that a term must supply to count as a parameter, or to be shown.
const matters = 0.1

func (d *design) candidate(s *nnls, miss float64) candidate {
	const negligible = 1e-3
	n := float64(d.sites)
	c := candidate{Sum: Sum{Sharpness: d.sharpness}, miss: miss, score: 2 * n * math.Log(miss)}
	for k, j := range s.active {
		share := s.coefficients[k] * floats.Max(floats.DivTo(s.scratch, d.columns[j], s.fitted)[:d.sites])
		if share > matters {
			c.score += math.Log(n)
		}
		if share > negligible {
			log := (math.Log(s.coefficients[k]) - d.logScales[j]) / d.sharpness
			c.Terms = append(c.Terms, Term{stored(log), d.terms[j].Factors})
			c.columns, c.shares = append(c.columns, j), append(c.shares, share)
		}
	}
	return c
}

// plainest shortens the candidates, and chooses among them. A person takes an odd power for a finding,
// so each must lower the error by a tenth.
func (d *design) plainest(candidates []candidate) (best Formula) {
	const perOddity = 1.1
	lowest := math.Inf(1)
	for _, c := range candidates {
		if c.miss >= lowest {
			continue
		}
		f := d.shorten(c)
		cost := f.Error
		for _, t := range f.Terms {
			for _, factor := range t.Factors {
				if factor.Power != 1 || factor.Log {
					cost *= math.Pow(perOddity, max(1, factor.Power-1))
				}
			}
		}
		if cost < lowest {
			best, lowest = f, cost
		}
	}
	return best
}

// shorten drops the weakest term, until few are left and the next would plainly be missed.
func (d *design) shorten(c candidate) Formula {
	const most, plainly = 4, 1.15
	c = d.fit(c.columns, 0)
	for len(c.columns) > 1 {
		weakest := floats.MinIdx(c.shares)
		shorter := d.fit(slices.Delete(slices.Clone(c.columns), weakest, weakest+1), 0)
		if len(c.columns) <= most && shorter.miss > plainly*c.miss {
			break
		}
		c = shorter
	}
	degree := func(t Term) (sum float64) {
		for _, f := range t.Factors {
			sum += math.Abs(f.Power)
		}
		return sum
	}
	slices.SortStableFunc(c.Terms, func(a, b Term) int { return cmp.Compare(degree(a), degree(b)) })
	return Formula{c.Terms, stored(c.miss)}
}

func square(x float64) float64 { return x * x }
