package eet

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
)

// distributionPoints is the number of equally likely times in a cell's distribution.
const distributionPoints = 100

// cellState says how far measurements stand behind a cell. Of several sizes, the highest counts.
type cellState int

const (
	measuredCell cellState = iota
	extrapolatedCell
	unmeasuredCell
	doubtfulCell
	failedCell
	absentCell // the function has no model on the target
)

// stateCaveats are said of a machine type and the task types whose cells on it are in a state.
var stateCaveats = [...]string{
	extrapolatedCell: "%s is extrapolated, not measured, for %s",
	unmeasuredCell: "%s is marked as unable to run %s, outside its measured sizes " +
		"(BuildOptions.Extrapolate would guess)",
	doubtfulCell: "%s is marked as unable to run %s, which is unmeasured: it failed nearby, or too seldom to be sure",
	failedCell:   "%s cannot run %s: it failed there when profiled",
	absentCell:   "%s is marked as unable to run %s: it was never profiled there",
}

type cell struct {
	state        cellState
	seconds      float64
	distribution []float64
	concurrency  int // 0 for one task at a time
}

// predict returns a model's estimate at a point, and whether that may be used.
func (b *builder) predict(m *model.Model, p datasets.Point) (e model.Estimate, _ cellState) {
	if m == nil {
		return e, absentCell
	}
	e = m.At(p)
	switch {
	case e.Reason != "" && e.Evidence == model.Unmeasured:
		return e, doubtfulCell
	case e.Reason != "":
		return e, failedCell
	case !e.Extrapolated:
		return e, measuredCell
	case b.Extrapolate:
		return e, extrapolatedCell
	}
	return e, unmeasuredCell
}

// cell times requests on one model. It can run only if all of them can.
func (b *builder) cell(m *model.Model, requests []Request) cell {
	var c cell
	total := totalCount(requests)
	for _, request := range requests {
		e, state := b.predict(m, request.At)
		if !b.Distribution { // failed calls hold a machine too
			e.Seconds = e.Failures.PerAnswer(e.Seconds, e.Failures.TimeoutSeconds)
		}
		c.seconds, c.state = c.seconds+e.Seconds*(request.Count/total), max(c.state, state)
	}
	switch {
	case c.state > extrapolatedCell:
		c.seconds = math.Inf(1)
	case b.Metric != Time:
		c.seconds = b.usage(m, requests)
	case b.Quantile > 0 && len(requests) == 1:
		c.seconds = m.At(requests[0].At).Quantile(b.Quantile)
	case b.Quantile > 0:
		c.seconds = stat.Quantile(b.Quantile, stat.Empirical, sampleRuns(m, requests), nil)
	case b.Distribution:
		for runs := range slices.Chunk(sampleRuns(m, requests), sampledRuns/distributionPoints) {
			c.distribution = append(c.distribution, stat.Mean(runs, nil))
		}
		// The sample misses the furthest tail, which the expected time includes.
		floats.Scale(c.seconds/stat.Mean(c.distribution, nil), c.distribution)
	}
	return c
}

const sampledRuns = 50 * distributionPoints

// sampleRuns returns rising times that stand for a run of one of the requests. They are
// a rank-1 lattice over size and probability (quasi-Monte Carlo), which errs far less than random draws.
func sampleRuns(m *model.Model, requests []Request) []float64 {
	const stride = 3091 // shares no factor with sampledRuns, and is near its golden section
	runs := make([]float64, sampledRuns)
	total, passed, e := totalCount(requests), 0.0, m.At(requests[0].At)
	for k := range runs {
		before := len(requests)
		for len(requests) > 1 && passed+requests[0].Count < (float64(k)+0.5)/sampledRuns*total {
			passed, requests = passed+requests[0].Count, requests[1:]
		}
		if len(requests) < before {
			e = m.At(requests[0].At)
		}
		runs[k] = e.Quantile((float64(k*stride%sampledRuns) + 0.5) / sampledRuns)
	}
	slices.Sort(runs)
	return runs
}
