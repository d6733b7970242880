package clean

import (
	"math"
	"slices"
	"sort"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
)

// runs is the timed runs of one size, sorted into kinds.
type runs struct {
	size    int64
	logSize float64
	sample  []float64 // sorted logs of a bounded number of the runs
	base    float64   // log of a time near the bottom of the usual runs
	margin  float64   // how far above base a usual run can lie
	usual   moments
	slow    []float64 // set apart above; those that fitSlowModes leaves are spikes
	fast    []float64 // set apart below
	modes   SlowModes
	inModes int // slow runs that modes accounts for
}

// moments sums times, and their logs taken from a base.
type moments struct{ count, sum, logs, squares float64 }

func (m *moments) add(seconds, log float64) {
	m.count, m.sum, m.logs, m.squares = m.count+1, m.sum+seconds, m.logs+log, m.squares+log*log
}

func (m moments) mean() float64 { return m.sum / m.count }

// scatter returns the sum of the logs' squared deviations from their mean.
func (m moments) scatter() float64 { return max(0, m.squares-m.logs*m.logs/m.count) }

func (r *runs) count() int { return int(r.usual.count) + r.inModes + len(r.slow) + len(r.fast) }

// sortRuns splits each size's runs into usual, slow and fast ones.
func sortRuns(groups []group) []runs {
	sizes := make([]runs, len(groups))
	for i, g := range groups {
		sample := sampleLogs(g.seconds)
		sizes[i] = runs{size: g.size, logSize: math.Log(float64(g.size)), sample: sample, base: sample[len(sample)/10]}
	}
	noise := robustNoise(sizes)
	overall := max(math.Log(tuning.ApartFactor), tuning.ApartDeviations*noise)
	for i := range sizes {
		r, margin := &sizes[i], overall
		if r.sample[len(r.sample)-1]-r.sample[0] > margin {
			margin = max(margin, tuning.ApartDeviations*localNoise(sizes, i, noise))
			rebase(sizes, i, margin)
		}
		r.margin = margin
		r.split(groups[i].seconds)
	}
	return sizes
}

func (r *runs) split(seconds []float64) {
	for _, s := range seconds {
		switch log := math.Log(s) - r.base; {
		case log > r.margin:
			r.slow = append(r.slow, s)
		case -log > max(r.margin, math.Log(tuning.DropFactor)):
			r.fast = append(r.fast, s)
		default:
			r.usual.add(s, log)
		}
	}
	if len(r.fast) > 1 { // only a lone dip goes
		r.fast = r.keepBelow(math.Inf(1), r.fast)
	}
}

// keepBelow counts the runs below a limit as usual ones after all, and returns the others.
func (r *runs) keepBelow(limit float64, seconds []float64) []float64 {
	return slices.DeleteFunc(seconds, func(s float64) bool {
		if s < limit {
			r.usual.add(s, math.Log(s)-r.base)
		}
		return s < limit
	})
}

// rebase moves a size's base up when its one fastest run stands alone and the
// neighbouring sizes side with the others.
func rebase(sizes []runs, i int, margin float64) {
	r := &sizes[i]
	if len(r.sample) < 3 || r.base != r.sample[0] || r.sample[1]-r.base <= margin {
		return
	}
	if len(sizes) < 3 {
		if len(r.sample) > 3 {
			r.base = r.sample[1]
		}
	} else if expected := fromNeighbours(sizes, i); expected > (r.base+r.sample[1])/2 &&
		r.sample[2]-r.sample[1] <= margin {
		r.base = r.sample[1]
	}
}

// fromNeighbours returns the base of sizes[i] as the line through the two nearest others gives it.
func fromNeighbours(sizes []runs, i int) float64 {
	a, b := i-1, i+1
	if a < 0 {
		a = 2
	} else if b == len(sizes) {
		b = i - 2
	}
	return sizes[a].base + slope(sizes, a, b)*(sizes[i].logSize-sizes[a].logSize)
}

func slope(sizes []runs, a, b int) float64 {
	if sizes[a].logSize == sizes[b].logSize { // neighbours near 2^53
		return 0
	}
	return (sizes[b].base - sizes[a].base) / (sizes[b].logSize - sizes[a].logSize)
}

// sampleLogs returns the sorted logs of the times, or of a sample of many. It steps by the
// golden ratio, since a fixed stride could miss a run that is slow every fourth time.
func sampleLogs(seconds []float64) []float64 {
	const most = 128
	logs := make([]float64, min(len(seconds), most))
	for i := range logs {
		at := i
		if len(seconds) > most {
			_, fraction := math.Modf(float64(i) * math.Phi)
			at = int(fraction * float64(len(seconds)))
		}
		logs[i] = math.Log(seconds[at])
	}
	slices.Sort(logs)
	return logs
}

// robustNoise estimates the standard deviation of the log of a usual run from the differences between
// repeats: roughly from their lowest quarter, which neither spikes nor a second mode reach, and then from all that
// this makes plausible.
func robustNoise(sizes []runs) float64 {
	const (
		mostRuns = 12
		sameMode = 5 // deviations
		// Quantiles of the distance between two standard normals.
		normalQuartile, normalMedian = 0.451, 0.954
	)
	differences := make([]float64, 0, 64)
	for i := range sizes {
		sample := sizes[i].sample
		stride := (len(sample) + mostRuns - 1) / mostRuns
		for a := stride / 2; a < len(sample); a += stride {
			for b := a + stride; b < len(sample); b += stride {
				differences = append(differences, sample[b]-sample[a])
			}
		}
	}
	if len(differences) < 3 { // one pair cannot tell a spike from noise
		return 0
	}
	slices.Sort(differences)
	rough := differences[(len(differences)-1)/4] / normalQuartile
	within := sort.SearchFloat64s(differences, sameMode*rough)
	return differences[max(0, within-1)/2] / normalMedian
}

// localNoise returns the noise around sizes[i] if that is plainly above the overall noise, and otherwise the overall.
func localNoise(sizes []runs, i int, overall float64) float64 {
	const reach, enoughAlone, plainly = 3, 8, 2
	local := robustNoise(sizes[max(0, i-reach):min(len(sizes), i+reach+1)])
	if len(sizes[i].sample) >= enoughAlone {
		local = max(local, robustNoise(sizes[i:i+1]))
	}
	if local > plainly*overall {
		return local
	}
	return overall
}

// summarise makes the points, and lists the runs still set apart as dropped.
// delays are those of the sizes already dropped as spikes.
func (r *Result) summarise(sizes []runs, delays []float64) {
	r.Points = make([]Point, len(sizes))
	total := len(delays)
	for i := range sizes {
		s := &sizes[i]
		for _, seconds := range s.slow {
			delays = append(delays, seconds-s.usual.mean())
		}
		total += s.count()
		r.Points[i] = Point{Size: s.size, Seconds: s.usual.mean() * s.modes.Lift(),
			Runs: int(s.usual.count) + s.inModes, Slow: s.modes}
		r.drop(s.size, Dip, s.fast...)
		r.drop(s.size, Spike, s.slow...)
	}
	if len(delays) > 1 {
		r.Spikes = Spikes{float64(len(delays)) / float64(total), list.Median(delays)}
	}
	r.poolNoise(func(i int) moments { return sizes[i].usual })
}

// poolNoise sets each point's noise from as many neighbours as make the estimate steady.
func (r *Result) poolNoise(usual func(point int) moments) {
	scatter, freedom := make([]float64, len(r.Points)+1), make([]float64, len(r.Points)+1)
	for i := range r.Points {
		m := usual(i)
		scatter[i+1], freedom[i+1] = scatter[i]+m.scatter(), freedom[i]+m.count-1
	}
	noise := func(from, to int) float64 {
		return math.Sqrt((scatter[to] - scatter[from]) / max(1, freedom[to]-freedom[from]))
	}
	n := len(r.Points)
	r.Noise = noise(0, n)
	for i := range r.Points {
		reach := sort.Search(n, func(reach int) bool {
			return freedom[min(n, i+reach+1)]-freedom[max(0, i-reach)] >= tuning.SteadyNoise
		})
		r.Points[i].Noise = noise(max(0, i-reach), min(n, i+reach+1))
	}
}
