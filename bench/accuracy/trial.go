package main

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// trial is a way to split curves into sizes that are seen and sizes to predict.
type trial struct {
	name   string
	sizes  int
	noisy  bool  // three runs a size with 5% noise, and one run in twenty 2 to 10 times too slow
	single bool  // one run a size with 5% noise, which is also in the runs to predict
	reach  int64 // if not 0, only sizes up to the largest over this are seen, and only larger ones asked
}

var trials = []trial{
	{name: "8 sizes", sizes: 8},
	{name: "16 sizes", sizes: 16},
	{name: "16 sizes, noisy", sizes: 16, noisy: true},
	{name: "16 sizes, 8-fold beyond", sizes: 16, reach: 8},
}

const fewestUnseen = 5

// task is one curve split by a trial.
type task struct {
	seen  datasets.Curve
	asked []int64
	truth []float64 // the median run at each size asked
}

func runsBySize(curve datasets.Curve) ([]int64, map[int64][]float64) {
	runs := map[int64][]float64{}
	for _, s := range curve.Samples {
		if s.Status == datasets.OK && s.Seconds > 0 {
			runs[s.Size] = append(runs[s.Size], s.Seconds)
		}
	}
	return slices.Sorted(maps.Keys(runs)), runs
}

func (t trial) tasks(curves []datasets.Curve, seed uint64) []task {
	random := rand.New(rand.NewPCG(seed, 1))
	var tasks []task
	for _, curve := range curves {
		sizes, runs := runsBySize(curve)
		if len(sizes) < t.sizes+fewestUnseen {
			continue
		}
		seen, asked := t.split(sizes)
		if len(seen) < fewestUnseen {
			continue
		}
		k := task{seen: curve, asked: asked}
		k.seen.Samples = nil
		for _, size := range seen {
			for _, seconds := range t.shown(runs[size], random) {
				k.seen.Samples = append(k.seen.Samples, datasets.Sample{Size: size, Seconds: seconds})
			}
		}
		for _, size := range asked {
			truth := list.Median(runs[size])
			if t.single {
				truth = t.shown(runs[size], random)[0]
			}
			k.truth = append(k.truth, truth)
		}
		tasks = append(tasks, k)
	}
	return tasks
}

// split picks both ends, and then the unused size nearest to each point of a geometric grid.
func (t trial) split(sizes []int64) (seen, asked []int64) {
	count := len(sizes)
	if t.reach > 0 {
		count, _ = slices.BinarySearch(sizes, sizes[count-1]/t.reach+1)
	}
	if count < 2 {
		return nil, nil
	}
	seen, unused := []int64{sizes[0], sizes[count-1]}, slices.Clone(sizes[1:count-1])
	wanted := min(t.sizes, count)
	for i := 1; i < wanted-1; i++ {
		distance := func(size int64) float64 {
			return math.Abs(units.LogRatio(size, seen[0]) - float64(i)/float64(wanted-1)*units.LogRatio(seen[1], seen[0]))
		}
		nearest := slices.MinFunc(unused, func(a, b int64) int { return cmp.Compare(distance(a), distance(b)) })
		seen, unused = append(seen, nearest), slices.DeleteFunc(unused, func(size int64) bool { return size == nearest })
	}
	if t.reach > 0 {
		return seen, sizes[count:]
	}
	return seen, unused
}

func (t trial) shown(runs []float64, random *rand.Rand) []float64 {
	if t.single {
		return []float64{list.Median(runs) * math.Exp(0.05*random.NormFloat64())}
	}
	if !t.noisy {
		return runs
	}
	shown := make([]float64, 3)
	for i := range shown {
		shown[i] = list.Median(runs) * math.Exp(0.05*random.NormFloat64())
		if random.Float64() < 0.05 {
			shown[i] *= 2 + 8*random.Float64()
		}
	}
	return shown
}

// outcome is how a method did on one curve. Every octave of size weighs the same.
type outcome struct {
	error  float64 // mean relative
	inside float64 // the share of sizes inside the interval
	// penalty is the interval's width in log time plus 20 times by how much it misses. A true 90% interval has the
	// lowest (Gneiting and Raftery, "Strictly Proper Scoring Rules, Prediction, and Estimation", 2007).
	penalty float64
}

func score(m method, tasks []task) ([]outcome, error) {
	predictors, err := m.fit(list.Map(tasks, func(k task) datasets.Curve { return k.seen }))
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(tasks))
	for i, k := range tasks {
		outcomes[i] = k.judge(predictors[i])
	}
	return outcomes, nil
}

func (k task) judge(predict predictor) (o outcome) {
	for i, weight := range octaveWeights(k.asked) {
		p, truth := predict(k.asked[i]), k.truth[i]
		miss := math.Log(max(1, truth/p.High, p.Low/truth))
		o.error += weight * math.Abs(p.Seconds/truth-1)
		o.penalty += weight * (math.Log(p.High/p.Low) + 20*miss)
		if miss == 0 {
			o.inside += weight
		}
	}
	return o
}

// thinned keeps about so many of the sizes asked, from the octaves that have the most.
func (k task) thinned(most int) task {
	thin, random := task{seen: k.seen}, rand.New(rand.NewPCG(0, 0))
	for i, weight := range octaveWeights(k.asked) {
		if random.Float64() < weight*float64(most) {
			thin.asked, thin.truth = append(thin.asked, k.asked[i]), append(thin.truth, k.truth[i])
		}
	}
	return thin
}

// octaveWeights add up to 1, and to the same in each octave that has sizes.
func octaveWeights(sizes []int64) []float64 {
	octaves := map[int]int{}
	for _, size := range sizes {
		octaves[bits.Len64(uint64(size))]++
	}
	return list.Map(sizes, func(size int64) float64 {
		return 1 / float64(len(octaves)*octaves[bits.Len64(uint64(size))])
	})
}

func mean[T any](items []T, value func(T) float64) float64 {
	return stat.Mean(list.Map(items, value), nil)
}

func errorOf(o outcome) float64 { return o.error }

func insideOf(o outcome) float64 { return o.inside }
