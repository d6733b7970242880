package simulation

import (
	"math"
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
)

// Limits on a workload.
const (
	MaxTasks = 10_000_000_000
	// MaxSeconds bounds arrivals. Later, the clock could not tell microseconds apart.
	MaxSeconds = arrival.MaxSeconds
)

// Task is one request to a plan, or one task for a fleet.
type Task struct {
	Arrival  float64         // seconds from the start
	Deadline float64         // on the same clock; +Inf if it has none. Plans use their objectives instead.
	Size     int64           // for plans only
	Point    *datasets.Point // in place of Size, for a function of several parameters
	Type     int32           // the index of its function in the plan, or of its row in the matrix
	User     int32           // an index, from 0; for fleets only

	order           int64
	factor          float64 // its time over the expected time
	normal, uniform float32 // for a model to draw that from instead
}

// Stream passes tasks to visit in order of arrival, and stops at the first error.
type Stream func(visit func(Task) error) error

// Arrivals says how many tasks come, and when.
type Arrivals struct {
	Tasks int64
	Rate  float64 // a second, as a Poisson process; 0 for a bag that is all there at the start
	Seed  uint64
}

func (a Arrivals) check() error {
	switch {
	case a.Tasks < 1 || a.Tasks > MaxTasks:
		return input.Errorf("the number of tasks must be from 1 to %d", MaxTasks)
	case !(a.Rate >= 0) || math.IsInf(a.Rate, 0):
		return input.Errorf("the rate must be finite and not negative")
	case a.Rate > 0 && float64(a.Tasks)/a.Rate > MaxSeconds:
		return input.Errorf("%d tasks at %g a second take longer than the limit of %g s", a.Tasks, a.Rate, MaxSeconds)
	}
	return nil
}

// workload has describe fill in each task. With steady set the gaps between them are all the same.
func (a Arrivals) workload(steady bool, describe func(i int64, at float64) Task, visit func(Task) error) error {
	random, now := newRandom(a.Seed, arrivalStream), 0.0
	for i := range a.Tasks {
		if err := visit(describe(i, now)); err != nil {
			return err
		}
		if a.Rate > 0 && steady {
			now = float64(i+1) / a.Rate
		} else if a.Rate > 0 {
			now += random.ExpFloat64() / a.Rate
		}
	}
	return nil
}

// Shuffled returns tasks whose types follow the mix as closely as whole numbers can, in random order.
// Each belongs to a user drawn by the weights in users; with none, its type stands for its user.
func Shuffled(a Arrivals, mix eet.Mix, users []float64) (Stream, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	types, owners := newCategorical(mix), newCategorical(users)
	return func(visit func(Task) error) error {
		random := newRandom(a.Seed, choiceStream)
		var block []int32
		return a.workload(false, func(index int64, arrival float64) Task {
			const blockTasks = 1 << 17 // shuffling more at once would need memory that grows with the bag
			if index%blockTasks == 0 {
				block = types.sample(block[:0], min(a.Tasks-index, blockTasks), random)
			}
			taskType := block[index%blockTasks]
			user := taskType
			if len(owners) > 0 {
				user = int32(owners.pick(random.Float64()))
			}
			return Task{Arrival: arrival, Deadline: math.Inf(1), Type: taskType, User: user}
		}, visit)
	}, nil
}

// categorical is a discrete distribution, as the running total of its weights.
type categorical []float64

func newCategorical(weights []float64) categorical {
	return floats.CumSum(make([]float64, len(weights)), weights)
}

// pick returns the index whose weight covers a point in [0, 1).
func (o categorical) pick(point float64) int {
	return sort.Search(len(o)-1, func(i int) bool { return o[i] > point*o[len(o)-1] })
}

// sample appends count indexes by systematic sampling, each as often as its weight says to within one, and shuffles.
func (o categorical) sample(block []int32, count int64, random *rand.Rand) []int32 {
	offset, index := random.Float64(), 0
	for i := range count {
		for index < len(o)-1 && o[index] <= (float64(i)+offset)/float64(count)*o[len(o)-1] {
			index++
		}
		block = append(block, int32(index))
	}
	random.Shuffle(len(block), func(i, j int) { block[i], block[j] = block[j], block[i] })
	return block
}
