package clean

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/internal/tuning"
)

// slowRun is a run that took longer than the usual ones of its size.
type slowRun struct {
	of           *runs
	delay, usual float64 // seconds
}

// scale is what a delay is measured in.
type scale bool

const (
	inSeconds   scale = false // as for a pause, which knows nothing of sizes
	inUsualRuns scale = true  // as for work that is done again, or at a lower speed
)

func (s scale) unit(usual float64) float64 {
	if s == inUsualRuns {
		return usual
	}
	return 1
}

// order sorts slow runs on the scale on which they are most alike, and returns it with the logs of their delays.
func order(slow []slowRun) (scale, []float64) {
	sorted := func(s scale) (logs []float64, spread float64) {
		for _, r := range slow {
			logs = append(logs, math.Log(r.delay/s.unit(r.usual)))
		}
		slices.Sort(logs)
		for _, log := range logs {
			spread += math.Abs(log - logs[len(logs)/2])
		}
		return logs, spread
	}
	best := inSeconds
	logs, spread := sorted(inSeconds)
	if factors, factorSpread := sorted(inUsualRuns); factorSpread < spread {
		best, logs = inUsualRuns, factors
	}
	slices.SortFunc(slow, func(a, b slowRun) int {
		return cmp.Compare(a.delay/best.unit(a.usual), b.delay/best.unit(b.usual))
	})
	return best, logs
}

// fitSlowModes explains the slow runs by up to two modes in each stretch of sizes that has one share
// of them. The runs that no mode explains are left as spikes, unless they are only a little slow.
func fitSlowModes(sizes []runs) {
	counts := make([]count, len(sizes))
	for i := range sizes {
		counts[i] = count{len(sizes[i].slow), int(sizes[i].usual.count) + len(sizes[i].slow)}
	}
	for _, s := range pool(counts) {
		if s.hits > 1 {
			fitStretch(sizes[s.from:s.to], s.total)
		}
	}
	for i := range sizes {
		r := &sizes[i]
		r.slow = r.keepBelow(tuning.DropFactor*r.usual.mean(), r.slow)
		if i > 0 && r.modes.Share() == 0 {
			r.inheritPauses(&sizes[i-1])
		}
	}
}

// inheritPauses keeps a smaller size's modes where their delay would be lost in this size's noise.
// No slow runs were seen here, and none could have been.
func (r *runs) inheritPauses(smaller *runs) {
	for kind, mode := range smaller.modes {
		extra := (mode.Factor - 1) * smaller.usual.mean() / r.usual.mean()
		if mode.Share > 0 && math.Log1p(extra) < r.margin {
			r.modes[kind] = SlowMode{Share: mode.Share, Factor: 1 + extra}
			r.usual.sum /= 1 + mode.Share*extra // they are already in its mean
		}
	}
}

func fitStretch(sizes []runs, total int) {
	var slow []slowRun
	for i := range sizes {
		r := &sizes[i]
		for _, seconds := range r.slow {
			slow = append(slow, slowRun{r, seconds - r.usual.mean(), r.usual.mean()})
		}
	}
	_, logs := order(slow)
	if !recur(slow, logs, total) {
		return
	}
	for i := range sizes {
		sizes[i].slow = nil
	}
	if last := len(slow) - 1; last > 1 && logs[last]-logs[last-1] > math.Log(tuning.ModesApart) {
		spike := slow[last]
		spike.of.slow = []float64{spike.usual + spike.delay}
		slow, logs, total = slow[:last], logs[:last], total-1
	}
	cut := twoMeans(logs)
	if stat.Mean(logs[cut:], nil)-stat.Mean(logs[:cut], nil) < math.Log(tuning.ModesApart) {
		cut = len(slow)
	}
	for kind, alike := range [][]slowRun{slow[:cut], slow[cut:]} {
		if len(alike) > 0 {
			fitMode(sizes, kind, alike, total)
		}
	}
}

// recur reports whether slow runs are a habit of the function, by a likelihood ratio against accidents.
//
// Accidents are few: a Poisson number of them, with the mean λ. Each delays its run by d usual runs, where ln d
// is logistic, so that half of them less than double a run and one in 100 makes it 100 times as long.
// A habit has any share and log-normal delays. Many slow runs, long ones and ones that are alike all speak for it.
func recur(slow []slowRun, logs []float64, total int) bool {
	k, lambda := float64(len(slow)), min(tuning.AccidentShare*float64(total), tuning.MostAccidents)
	if k >= 3 && k >= tuning.CommonShare*float64(total) {
		return true
	}
	spread := math.Hypot(stat.StdDev(logs, nil), tuning.ClosestDelays)
	var shape float64
	for _, r := range slow[:len(slow)-1] { // the longest could be a lone spike, and sets where a habit would lie
		d := r.delay / r.usual
		shape += -math.Log(spread*math.Sqrt(2*math.Pi*math.E)) - math.Log(d/(1+d)/(1+d))
	}
	return max(0, k*math.Log(k/lambda)-k+lambda)+max(0, shape) > tuning.Recurrence
}

// twoMeans returns the cut of two or more sorted values that leaves the least variance within the parts.
func twoMeans(values []float64) (cut int) {
	total, n := floats.Sum(values), float64(len(values))
	best, below := -1.0, 0.0
	for i, value := range values[:len(values)-1] {
		below += value
		k := float64(i + 1)
		gap := (total-below)/(n-k) - below/k
		if between := k * (n - k) * gap * gap; between > best {
			cut, best = i+1, between
		}
	}
	return cut
}

// fitMode gives every size a mode from slow runs of one kind. Its delay is the mean of the size's own,
// steadied by the mean of all.
func fitMode(sizes []runs, kind int, slow []slowRun, total int) {
	const pooledWeight = 8 // in runs
	measure, _ := order(slow)
	delays, own := make([]float64, len(slow)), map[*runs]moments{}
	shortest, longest := math.Inf(1), 0.0
	for i, r := range slow {
		delays[i] = r.delay / measure.unit(r.usual)
		own[r.of] = moments{count: own[r.of].count + 1, sum: own[r.of].sum + delays[i]}
		shortest, longest = min(shortest, r.usual), max(longest, r.usual)
	}
	// Delays that grew with the time over a tenfold range are believed to grow for another tenfold, and no further.
	reach := longest * longest / shortest
	mean, variance := stat.PopMeanVariance(delays, nil)
	for i := range sizes {
		r := &sizes[i]
		delay := (pooledWeight*mean + own[r].sum) / (pooledWeight + own[r].count)
		extra := delay * measure.unit(min(r.usual.mean(), reach)) / r.usual.mean()
		variation := math.Sqrt(max(0, variance)) / mean * extra / (1 + extra)
		r.inModes += int(own[r].count)
		r.modes[kind] = SlowMode{float64(len(slow)) / float64(total), 1 + extra, math.Sqrt(math.Log1p(variation * variation))}
	}
}
