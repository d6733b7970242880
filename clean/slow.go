package clean

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Numbers of odd runs.
const (
	several = 8   // enough to show a pattern
	habit   = 100 // no accident, however many others there are
)

// recurs reports whether count odd runs out of total are a habit of the function
// and not accidents. It takes fewer when they are alike.
func recurs(count, total int, alike bool) bool {
	share := float64(count) / float64(total)
	return count >= habit || count >= several && share >= 0.005 || count >= 3 && share >= 0.2 ||
		alike && (count >= 5 && share >= 0.02 || count >= 3 && share >= 0.125)
}

// setStallsApart takes out runs that are many times too long but rare. A busy machine does that
// to short calls, and a handful of them would set the mean.
func setStallsApart(sizes []runs) {
	const factor, common = 10, 0.06
	var stalls, factors []float64
	isStall := func(r *runs, seconds float64) bool { return seconds > factor*r.usual.mean() }
	for i := range sizes {
		own := len(stalls)
		for _, seconds := range sizes[i].slow {
			if isStall(&sizes[i], seconds) {
				stalls, factors = append(stalls, seconds), append(factors, seconds/sizes[i].usual.mean())
			}
		}
		if count := len(stalls) - own; count >= several && float64(count) >= 2*common*float64(sizes[i].count()) {
			return // common at this size, if at no other
		}
	}
	if len(stalls) == 0 || len(stalls) >= habit || inProportion(stalls, factors) {
		return
	}
	slices.Sort(stalls)
	exposed := 0 // runs short enough for a typical stall to stand out
	for i := range sizes {
		if isStall(&sizes[i], stalls[len(stalls)/2]) {
			exposed += sizes[i].count()
		}
	}
	if float64(len(stalls)) >= common*float64(exposed) {
		return
	}
	for i := range sizes {
		r := &sizes[i]
		r.slow = slices.DeleteFunc(r.slow, func(seconds float64) bool {
			if isStall(r, seconds) {
				r.stalls = append(r.stalls, seconds)
			}
			return isStall(r, seconds)
		})
	}
}

// inProportion reports whether most slow runs, given in seconds and in usual runs, are about the same multiple
// at sizes of very different times. Those are the function's own: a machine's pause knows nothing of sizes.
func inProportion(seconds, factors []float64) bool {
	const near, most, unlike = 1.6, 0.8, 8
	typical := Median(factors)
	var alike []float64
	for i, factor := range factors {
		if factor < near*typical && typical < near*factor {
			alike = append(alike, seconds[i])
		}
	}
	slices.Sort(alike)
	return len(alike) >= several && float64(len(alike)) >= most*float64(len(factors)) && alike[len(alike)-2] > unlike*alike[1]
}

// settleSlowRuns turns slow runs that recur into a slow mode, and keeps those that are
// only a little slow. A mode is pooled over each stretch of sizes with one share of slow runs,
// since three runs of one size say little about something that happens one time in four.
func settleSlowRuns(sizes []runs) {
	if cut := shareChange(sizes); cut > 0 {
		settleSlowRuns(sizes[:cut])
		settleSlowRuns(sizes[cut:])
		return
	}
	if poolSlowMode(sizes) {
		lowerSlowSizes(sizes)
		return
	}
	for i := range sizes {
		r := &sizes[i]
		if len(sizes) > 1 && poolSlowMode(sizes[i:i+1]) {
			continue
		}
		limit := dropFactor * r.usual.mean()
		r.slow = slices.DeleteFunc(r.slow, func(seconds float64) bool {
			if seconds <= limit {
				r.keep(seconds)
			}
			return seconds <= limit
		})
	}
}

func slowShare(sizes []runs) (slow, total int) {
	for i := range sizes {
		slow, total = slow+len(sizes[i].slow), total+sizes[i].count()
	}
	return slow, total
}

// shareChange returns where the share of slow runs plainly changes, or 0.
func shareChange(sizes []runs) int {
	const plain = 8 // gain in log likelihood
	likelihood := func(slow, total int) float64 {
		share := float64(slow) / float64(total)
		return -float64(total) * stat.Entropy([]float64{share, 1 - share})
	}
	slow, total := slowShare(sizes)
	if slow < 3 {
		return 0
	}
	cut, best, slowBefore, before := 0, likelihood(slow, total)+plain, 0, 0
	for i := range len(sizes) - 1 {
		slowBefore, before = slowBefore+len(sizes[i].slow), before+sizes[i].count()
		if l := likelihood(slowBefore, before) + likelihood(slow-slowBefore, total-before); l > best {
			cut, best = i+1, l
		}
	}
	return cut
}

// delay measures how much longer a slow run takes: in seconds, as a pause does, or in usual runs.
type delay struct{ isPause bool }

func (d delay) unit(r *runs) float64 {
	if d.isPause {
		return 1
	}
	return r.usual.mean()
}

func (d delay) of(r *runs, seconds float64) float64 { return (seconds - r.usual.mean()) / d.unit(r) }

// sorted returns the delays of all slow runs, and the ratio of their upper quartile to their lower.
func (d delay) sorted(sizes []runs) (delays []float64, width float64) {
	for i := range sizes {
		for _, seconds := range sizes[i].slow {
			delays = append(delays, d.of(&sizes[i], seconds))
		}
	}
	slices.Sort(delays)
	quarter := len(delays) / 4
	return delays, delays[len(delays)-1-quarter] / delays[quarter]
}

// poolSlowMode gives the sizes one slow mode if their slow runs recur. A run far beyond the other slow ones stays a spike.
func poolSlowMode(sizes []runs) bool {
	slow, total := slowShare(sizes)
	if !recurs(slow, total, true) {
		return false
	}
	measure := delay{}
	delays, width := measure.sorted(sizes)
	if pauses, pauseWidth := (delay{isPause: true}).sorted(sizes); pauseWidth < width {
		measure, delays = delay{isPause: true}, pauses
	}
	const beyond, alike = 5, 1.4
	limit := beyond * delays[len(delays)-3]
	for delays[len(delays)-1] > limit {
		delays, total = delays[:len(delays)-1], total-1
	}
	if !recurs(len(delays), total, delays[len(delays)-1] < alike*delays[0]) {
		return false
	}
	pooled := stat.Mean(delays, nil)
	variation := stat.StdDev(delays, nil) / pooled
	for i := range sizes {
		sizes[i].adopt(measure, limit, pooled, variation)
	}
	shareOut(sizes, float64(len(delays))/float64(total))
	return true
}

// shareOut gives each size the pooled share of slow runs, moved towards its own as far as
// the sizes differ by more than chance (a beta-binomial fitted by moments).
func shareOut(sizes []runs, pooled float64) {
	var chiSquare, pairs float64
	for i := range sizes {
		n := sizes[i].kept()
		off := float64(sizes[i].inMode) - n*pooled
		chiSquare, pairs = chiSquare+off*off/(n*pooled*(1-pooled)), pairs+n-1
	}
	freedom := float64(len(sizes) - 1)
	correlation := min(1, max(0, chiSquare-freedom-math.Sqrt(2*freedom))/pairs)
	for i := range sizes {
		n := sizes[i].kept()
		sizes[i].mode.Share = max(0, pooled+(float64(sizes[i].inMode)/n-pooled)*n*correlation/(1+(n-1)*correlation))
	}
}

// adopt sets how slow the size's slow mode is, from its own delays up to limit, steadied by the pooled mean delay.
func (r *runs) adopt(measure delay, limit, pooled, variation float64) {
	const pooledWeight = 8 // in runs
	sum := pooledWeight * pooled
	r.slow = slices.DeleteFunc(r.slow, func(seconds float64) bool {
		d := measure.of(r, seconds)
		if d <= limit {
			sum, r.inMode = sum+d, r.inMode+1
		}
		return d <= limit
	})
	extra := sum / float64(pooledWeight+r.inMode) * measure.unit(r) / r.usual.mean()
	variation *= extra / (1 + extra)
	r.mode = SlowMode{Factor: 1 + extra, Spread: math.Sqrt(math.Log1p(variation * variation))}
}

// lowerSlowSizes finds sizes whose few runs were all slow ones, by their neighbours, and takes the mode out of their usual time.
func lowerSlowSizes(sizes []runs) {
	const fewRuns, tolerance = 4, 0.35
	if len(sizes) < 3 {
		return
	}
	for i := range sizes {
		r := &sizes[i]
		shift := math.Log(r.mode.Factor)
		if r.inMode > 0 || r.count() > fewRuns || r.mode.Factor < dropFactor {
			continue
		}
		if math.Abs(r.base-fromNeighbours(sizes, i)-shift) < tolerance*shift {
			r.base, r.usual.sum = r.base-shift, r.usual.sum/r.mode.Factor
		}
	}
}
