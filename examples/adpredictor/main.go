// Adpredictor is a worker that trains AdPredictor, a Bayesian model of which
// advertisements get clicked. Its size is the number of impressions it learns from.
//
// The impressions are drawn from known weights, so the best possible loss is known too.
package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/harness/worker"
)

// audience clicks according to true weights that the model never sees.
type audience struct {
	random  *rand.Rand
	truth   beliefs
	heldOut []impression
	log     []impression // grows to the largest size asked for
}

func main() { worker.Serve(newAudience().learn) }

func newAudience() *audience {
	a := &audience{random: rand.New(rand.NewPCG(1, 1)), heldOut: make([]impression, 2048)}
	for i := range a.truth {
		a.truth[i].mean = a.random.NormFloat64() * math.Sqrt(priorVariance)
	}
	for i := range a.heldOut {
		a.heldOut[i] = a.show()
	}
	return a
}

func (a *audience) show() (shown impression) {
	appeal := noise * a.random.NormFloat64()
	for feature := range shown.weights {
		shown.weights[feature] = uint8(feature*values + a.random.IntN(values))
		appeal += a.truth[shown.weights[feature]].mean
	}
	shown.clicked = appeal > 0
	return shown
}

func (a *audience) learn(call *worker.Call) error {
	for len(a.log) < int(call.Size) {
		a.log = append(a.log, a.show())
	}
	var learned beliefs
	call.Time(func() { learned = train(a.log[:call.Size]) })
	call.Output = learned.loss(a.heldOut)
	return a.check(&learned, int(call.Size))
}

// check wants the held-out loss near that of the true weights. The gap of a
// sound learner falls as the number of weights over the number of impressions.
func (a *audience) check(learned *beliefs, impressions int) error {
	got, best := learned.loss(a.heldOut), a.truth.loss(a.heldOut)
	if allowed := 0.02 + float64(len(learned))/float64(impressions); !(got <= best+allowed) {
		return fmt.Errorf("the held-out loss is %.3f, and the true weights give %.3f", got, best)
	}
	return nil
}
