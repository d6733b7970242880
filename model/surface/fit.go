package surface

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/tuning"
)

// Observation is the quantity as it was measured at one point.
type Observation struct {
	At       datasets.Point
	Value    float64 // positive
	Variance float64 // of its log, as far as repeats tell
}

// Past these numbers of sites, neighbours stand in for each other, so the time of a fit grows only linearly.
const (
	mostRows      = 256  // that a process sees; beyond that a row is the mean of a cell
	mostToTune    = 160  // that choose a kernel, and that describe a consensus
	mostForTrend  = 512  // that sums are fitted to
	mostToCompare = 2048 // that check the doubt
)

type site struct {
	place
	log, noise float64
}

// fit is a model in the making.
type fit struct {
	*Model
	sites []site
}

// Fit makes a model for each of a function's targets, which learn from each other.
// Each needs an observation, and at most one at a point.
func Fit(params int, targets ...[]Observation) ([]*Model, error) {
	fits := make([]fit, len(targets))
	parallel.For(len(fits), func(i int) {
		fits[i] = newFit(params, list.Map(targets[i], func(o Observation) site {
			return site{placeOf(o.At), math.Log(o.Value), o.Variance}
		}), 2)
	})
	pool(fits, 0)
	pool(fits, 1)
	err := borrow(params, fits)
	if err == nil {
		err = parallel.Try(len(fits), func(i int) error { return fits[i].weigh() })
	}
	if err != nil {
		return nil, err
	}
	parallel.For(len(fits), func(i int) { fits[i].calibrate() })
	return list.Map(fits, func(f fit) *Model { return f.Model }), nil
}

// newFit makes the part with a trend and, if there are to be two, the plane.
func newFit(params int, sites []site, parts int) fit {
	f := fit{&Model{Centre: make([]float64, params+1), Parts: make([]*Part, parts), Widen: 1}, sites}
	for i := range sites {
		floats.Add(f.Centre[:params], sites[i].logs[:params])
		f.Centre[params] += sites[i].log
	}
	f.Centre = list.Map(f.Centre, func(sum float64) float64 { return stored(sum / float64(len(sites))) })
	parallel.For(parts, func(i int) {
		f.Parts[i] = &Part{}
		if i == 0 {
			f.Parts[i].Trend, f.Formula = fitTrend(thin(sites, mostForTrend), params)
		}
		f.learn(f.Parts[i])
	})
	return f
}

// learn gives a part, which has its guess, the rows and the kernel of its process.
func (f fit) learn(part *Part) {
	const (
		planeLevel, planeJitter = 5, 0.05 // a plane's level, signal and slope know no scale but that of logs
		trendLevel              = 0.1
	)
	few := slices.Collect(slices.Chunk(thin(f.sites, mostToTune), 1))
	values := func(rows []Row) []float64 { return list.Map(rows, func(r Row) float64 { return r.Value }) }
	if part.Trend == nil {
		part.Offset = stored(stat.Mean(values(f.rows(part, few)), nil))
	}
	rows, params := f.rows(part, few), len(f.Centre)-1
	prior := Kernel{slices.Repeat([]float64{tuning.PlaneLength}, params), 1, planeJitter, planeLevel, 1}
	if part.Trend != nil || part.Consensus != nil {
		spread := stored(max(stat.PopStdDev(values(rows), nil), exact))
		lengths := append(slices.Repeat([]float64{tuning.ParamLength}, params), tuning.TrendLength)
		prior = Kernel{lengths, spread, tuning.SurfaceJitter * spread, min(spread, trendLevel), spread}
	}
	part.Kernel, part.Rows = prior.tune(rows), rows
	if len(f.sites) > len(rows) {
		part.Rows = f.rows(part, cells(f.sites, mostRows))
	}
}

// rows returns the mean of what a part's guess leaves in each cell.
func (f fit) rows(part *Part, cells [][]site) []Row {
	const enough = 64 // sites, to know a cell's mean better than a process can use
	return list.Map(cells, func(cell []site) (row Row) {
		for i := 0; i < len(cell); i += 1 + len(cell)/enough {
			at, guess, _ := f.see(part, &cell[i].place)
			floats.Add(row.At[:], at[:])
			row.Value, row.Noise, row.Count = row.Value+cell[i].log-guess, row.Noise+cell[i].noise, row.Count+1
		}
		for i, sum := range row.At {
			row.At[i] = stored(sum / row.Count)
		}
		row.Value, row.Noise = stored(row.Value/row.Count), stored(row.Noise/square(row.Count))
		return row
	})
}

func pool(fits []fit, part int) {
	poolKernels(list.Map(fits, func(f fit) *Kernel { return &f.Parts[part].Kernel }))
}

// borrow gives each target a part that starts from the mean of the well-measured targets' models.
func borrow(params int, fits []fit) error {
	const plenty = 64
	most := len(slices.MaxFunc(fits, func(a, b fit) int { return cmp.Compare(len(a.sites), len(b.sites)) }).sites)
	donors := list.Where(fits, func(f fit) bool { return 2*len(f.sites) >= min(most, plenty) })
	takers := list.Where(fits, func(f fit) bool { return len(donors) > 1 || f.Model != donors[0].Model })
	if len(takers) == 0 {
		return nil
	}
	var sites []site
	for _, d := range donors {
		sites = append(sites, list.Map(thin(d.sites, mostToTune), func(s site) site { return site{place: s.place} })...)
	}
	sites = slices.Clone(thin(list.Distinct(sites, func(s site) site { return s }), mostToTune))
	logs := make([][]float64, len(donors))
	err := parallel.Try(len(donors), func(i int) error {
		d := fit{Model: new(*donors[i].Model)} // a copy, since weighing changes the parts
		d.Parts = list.Map(d.Parts, func(p *Part) *Part { return new(*p) })
		if err := d.weigh(); err != nil {
			return err
		}
		logs[i] = list.Map(sites, func(s site) float64 { log, _ := d.at(&s.place, false); return log })
		return nil
	})
	if err != nil {
		return err
	}
	for _, own := range logs {
		for i := range sites {
			sites[i].log += own[i] / float64(len(donors))
		}
	}
	consensus := newFit(params, sites, 1)
	consensus.Formula = Formula{}
	if err := consensus.weigh(); err != nil {
		return err
	}
	parallel.For(len(takers), func(i int) {
		part := &Part{Consensus: consensus.Model}
		takers[i].learn(part)
		takers[i].Parts = append(takers[i].Parts, part)
	})
	pool(takers, 2)
	return nil
}

// weigh completes the parts, and weighs each by the inverse square of its error on rows left out.
func (f fit) weigh() error {
	weights := []float64{1, tuning.PlaneWeight, 1}[:len(f.Parts)]
	misses, deviations := make([][]float64, len(f.Parts)), make([][]float64, len(f.Parts))
	err := parallel.Try(len(f.Parts), func(i int) (err error) {
		misses[i], deviations[i], err = f.Parts[i].settle(tuning.OddPoint)
		weights[i] /= square(max(floats.Norm(misses[i], 1)/float64(len(misses[i])), exact))
		return err
	})
	if err != nil {
		return err
	}
	// The consensus has seen this target's rows, so its misses would flatter the model.
	own, together := weights[:min(len(weights), 2)], make([]float64, len(misses[0]))
	for i, weight := range own {
		floats.AddScaled(together, weight/floats.Sum(own), misses[i])
	}
	for i, miss := range together {
		f.Parts[0].Rows[i].Surprise = stored(math.Abs(miss) / deviations[0][i] / meanAbsolute)
	}
	for i, part := range f.Parts {
		part.Weight = weights[i] / floats.Sum(weights)
	}
	f.survey()
	return nil
}

// calibrate corrects the doubt where the process misjudges it: with few sites, which a trend can follow closely by
// chance, and with so many that the process sees only their means.
func (f fit) calibrate() {
	const share, few = 0.9, 3
	n, params := float64(len(f.sites)), float64(len(f.Centre)-1)
	if len(f.sites) <= mostRows {
		free := max(1, n-f.Parts[0].Trend.terms()-params) // degrees of freedom
		f.Widen, f.Floor = stored(math.Hypot(1, 4*few/(free+2*few))), stored(math.Exp(-free/few)/few)
		return
	}
	var deviations []float64
	for i := 0; i < len(f.sites); i += 1 + len(f.sites)/mostToCompare {
		s := &f.sites[i]
		log, doubt := f.at(&s.place, true)
		// The factor on the doubt at which this site, with its noise, would be just inside the interval.
		needed := square((s.log-log)/distuv.UnitNormal.Quantile((1+share)/2)) - s.noise
		deviations = append(deviations, math.Sqrt(max(0, needed))/doubt)
	}
	slices.Sort(deviations)
	// The process has seen these sites, and the fewer there are in a cell the closer it follows them.
	seen := mostRows / n
	f.Widen = stored(max(seen+(1-seen)*stat.Quantile(share, stat.Empirical, deviations, nil)/(1-seen/2), 0.5))
}
