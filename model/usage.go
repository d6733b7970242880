package model

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/surface"
)

// Usage models what a call uses beside time: its peak of memory, or its energy. A nil Usage knows nothing.
type Usage struct {
	Formula string         `json:"formula"` // for people
	Noise   float64        `json:"noise"`   // standard deviation of the log of one run's
	Fit     *surface.Model `json:"fit"`
}

// Amount is how much one call is expected to use, and the most that 95% of calls do.
type Amount struct{ Expected, High float64 }

// At returns the amount at a point, or zeros if u is nil. It extrapolates.
func (u *Usage) At(p datasets.Point) Amount {
	if u == nil {
		return Amount{}
	}
	usual, doubt := u.Fit.At(p)
	expected := bounded(usual * math.Exp(square(u.Noise)/2))
	return Amount{expected, max(expected, u.quantile(usual, doubt, 1-tail))}
}

// Quantile returns the amount that a share q of calls at a point stay below.
func (u *Usage) Quantile(p datasets.Point, q float64) float64 {
	usual, doubt := u.Fit.At(p)
	return u.quantile(usual, doubt, q)
}

func (u *Usage) quantile(usual, doubt, q float64) float64 {
	return bounded(usual * math.Exp(distuv.UnitNormal.Quantile(q)*math.Hypot(doubt, u.Noise)))
}

// fitUsage models the memory and the energy of a curve whose runs tell them.
func (m *Model) fitUsage(curve datasets.Curve) (err error) {
	m.Memory, err = newUsage(curve, func(d *datasets.Detail) float64 { return float64(d.PeakBytes) }, units.Bytes)
	if err == nil {
		m.Energy, err = newUsage(curve, func(d *datasets.Detail) float64 { return d.Joules }, units.Joules)
	}
	if err != nil {
		return fmt.Errorf("fitting what %s uses: %w", m.Key(), err)
	}
	return nil
}

func newUsage(curve datasets.Curve, of func(*datasets.Detail) float64, text func(float64) string) (*Usage, error) {
	type run struct {
		at  datasets.Point
		log float64
	}
	var runs []run
	for i := range curve.Samples {
		s := &curve.Samples[i]
		if s.Detail != nil && !s.Status.Failed() && of(s.Detail) > 0 && !math.IsInf(of(s.Detail), 0) {
			runs = append(runs, run{s.Point(), math.Log(bounded(of(s.Detail)))})
		}
	}
	if runs == nil {
		return nil, nil
	}
	var scatter, freedom float64
	byPoint := list.GroupBy(runs, func(r run) datasets.Point { return r.at })
	observed := list.Map(byPoint, func(same []run) surface.Observation {
		mean, variance := stat.PopMeanVariance(list.Map(same, func(r run) float64 { return r.log }), nil)
		count := float64(len(same))
		scatter, freedom = scatter+count*max(0, variance), freedom+count-1
		return surface.Observation{At: same[0].at, Value: math.Exp(mean), Variance: 1 / count}
	})
	noise := math.Sqrt(scatter / max(1, freedom))
	for i := range observed {
		observed[i].Variance *= square(noise)
	}
	names := curve.Setup.Params.Names()
	fitted, err := surface.Fit(len(names), observed)
	if err != nil {
		return nil, err
	}
	return &Usage{fitted[0].Formula.Text(names, text), rounded(noise, spreadDigits), fitted[0]}, nil
}

func (u *Usage) restore(params int) error {
	if u == nil {
		return nil
	}
	return u.Fit.Restore(params)
}
