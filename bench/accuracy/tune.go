package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
)

var constants = [...]struct {
	name  string
	value *float64
	start float64 // a round guess: to start from the chosen value would let the source that is left out back in
}{
	{"Jitter", &tuning.Jitter, 0.5}, {"Walk", &tuning.Walk, 0.5}, {"Bend", &tuning.Bend, 0.5},
	{"BendLength", &tuning.BendLength, 2}, {"KernelRatio", &tuning.KernelRatio, 2},
	{"Reach", &tuning.Reach, 1}, {"Evenness", &tuning.Evenness, 0.5}, {"Siblings", &tuning.Siblings, 1},
	{"Step", &tuning.Step, 2}, {"Odd", &tuning.Odd, 2}, {"Fall", &tuning.Fall, 2}, {"Widen", &tuning.Widen, 1},
	{"Trust", &tuning.Trust, 0.8},
	{"Sharpness", &tuning.Sharpness, 4}, {"NearlyWhole", &tuning.NearlyWhole, 0.03},
	{"FreePower", &tuning.FreePower, 0.3}, {"PowerVotes", &tuning.PowerVotes, 2},
	{"RemainderOdds", &tuning.RemainderOdds, 0.03}, {"Penalty", &tuning.Penalty, 2}, {"BellWidth", &tuning.BellWidth, 0.3},
	{"TileOdds", &tuning.TileOdds, 0.03}, {"Padding", &tuning.Padding, 0.5},
	{"AlignmentVotes", &tuning.AlignmentVotes, 1}, {"Faint", &tuning.Faint, 0.2},
}

// setting gives each constant as so many notches from its start.
type setting [len(constants)]int

const notch = 1.2 // a factor

func (s setting) apply() {
	for i, c := range constants {
		*c.value = c.start * math.Pow(notch, float64(s[i]))
	}
}

// tuner searches one constant at a time. The searches without different sources mostly try the same
// settings, so it keeps their losses.
type tuner struct {
	sources []source
	seed    uint64
	tasks   [][][]task // by source and trial
	losses  map[setting][]float64
}

func newTuner(sources []source, seed uint64) *tuner {
	// Synthetic curves always take part, so that shapes which the sources happen to lack still count.
	const syntheticCurves, mostAsked = 24, 100
	more := []trial{{sizes: 11}, {sizes: 24}, {sizes: 48}, {sizes: 16, single: true}}
	t := &tuner{sources: sources, seed: seed, losses: map[setting][]float64{}}
	for _, s := range append(slices.Clip(sources), synthetic.Corpus(syntheticCurves, seed)) {
		t.tasks = append(t.tasks, list.Map(append(more, trials...), func(of trial) []task {
			return list.Map(of.tasks(s, seed), func(k task) task { return k.thinned(mostAsked) })
		}))
	}
	return t
}

// loss is the mean log of the errors and the intervals' penalties on all sources but one. The curves of a
// source resemble each other, so it weighs as the root of their number.
func (t *tuner) loss(s setting, leftOut int) (loss float64) {
	const leastError, leastPenalty = 0.015, 0.1 // nobody gains from less
	if t.losses[s] == nil {
		s.apply()
		t.losses[s] = make([]float64, len(t.tasks))
		for i, byTrial := range t.tasks {
			for _, tasks := range byTrial {
				outcomes, _ := score(methods[0], tasks) // a trial that no curve suits has none
				for _, o := range outcomes {
					own := math.Log(o.error+leastError) + math.Log(o.penalty+leastPenalty)/2
					t.losses[s][i] += own / math.Sqrt(float64(len(outcomes)))
				}
			}
		}
	}
	var weight float64
	for i, own := range t.losses[s] {
		if i != leftOut {
			loss += own
			for _, tasks := range t.tasks[i] {
				weight += math.Sqrt(float64(len(tasks)))
			}
		}
	}
	return loss / weight
}

// choose sets the constants to those that suit all sources but one, or all if that is -1.
func (t *tuner) choose(leftOut int) {
	const worthwhile = 0.001 // a smaller gain is more likely luck
	var best setting
	for _, notches := range []int{2, 1} {
		for i := range constants {
			for _, move := range []int{notches, -notches} {
				next := best
				for next[i] += move; t.loss(next, leftOut) < t.loss(best, leftOut)-worthwhile; next[i] += move {
					best = next
				}
			}
		}
	}
	best.apply()
	t.calibrate(leftOut)
}

// calibrate widens the interval until it holds enough sizes in every trial. The loss alone would accept fewer, since
// a narrow miss costs it little. Real curves have lone spikes that no interval could hold, so enough is below 90%.
func (t *tuner) calibrate(leftOut int) {
	const enough, widest = 0.85, 3
	for trial := range trials {
		var tasks []task
		for i, s := range t.sources {
			if i != leftOut {
				tasks = append(tasks, trials[trial].tasks(s, t.seed)...)
			}
		}
		for ; tasks != nil && tuning.Widen < widest; tuning.Widen += 0.02 {
			if outcomes, _ := score(methods[0], tasks); mean(outcomes, insideOf) >= enough {
				break
			}
		}
	}
}

func writeConstants(w io.Writer) error {
	text := "\nChosen on all sources:\n"
	for _, c := range constants {
		text += fmt.Sprintf("  %s = %.3g\n", c.name, *c.value)
	}
	_, err := io.WriteString(w, text)
	return err
}
