package main

import (
	"math"

	"github.com/perfkit/perfkit/examples/parallel"
)

const (
	features = 8  // such as the advertiser, the position and the hour
	values   = 16 // that each feature can take
	noise    = 1.0

	priorVariance = 0.25
	shardSize     = 1024
)

// impression is one showing of an advertisement.
type impression struct {
	weights [features]uint8 // the weight that each feature's value selects
	clicked bool
}

// beliefs holds an independent Gaussian for each weight of a probit regression.
type beliefs [features * values]struct{ mean, variance float64 }

func prior() (b beliefs) {
	for i := range b {
		b[i].variance = priorVariance
	}
	return b
}

// train learns each shard of the impressions from the prior and multiplies the results.
// The shards do not depend on the number of cores, so neither does the answer.
func train(impressions []impression) beliefs {
	shards := make([]beliefs, (len(impressions)+shardSize-1)/shardSize)
	parallel.For(len(impressions), shardSize, func(from, to int) {
		learned := prior()
		for _, seen := range impressions[from:to] {
			learned.update(seen)
		}
		shards[from/shardSize] = learned
	})
	var product beliefs
	for i := range product {
		precision, shift := 1/priorVariance, 0.0
		for s := range shards {
			precision += 1/shards[s][i].variance - 1/priorVariance
			shift += shards[s][i].mean / shards[s][i].variance
		}
		product[i].mean, product[i].variance = shift/precision, 1/precision
	}
	return product
}

// update moves the beliefs to the moments of the posterior after one impression.
func (b *beliefs) update(seen impression) {
	t, spread := b.score(seen)
	v := math.Exp(-t*t/2) / math.Sqrt(2*math.Pi) / normalCDF(t)
	push, shrink := seen.sign()*v/spread, v*(v+t)/(spread*spread)
	for _, i := range seen.weights {
		b[i].mean += b[i].variance * push
		b[i].variance *= 1 - b[i].variance*shrink
	}
}

// score returns by how many standard deviations the beliefs favour what happened, and that deviation.
func (b *beliefs) score(seen impression) (t, spread float64) {
	mean, variance := 0.0, noise*noise
	for _, i := range seen.weights {
		mean += b[i].mean
		variance += b[i].variance
	}
	spread = math.Sqrt(variance)
	return seen.sign() * mean / spread, spread
}

// loss is the mean negative log of the probability given to what happened.
func (b *beliefs) loss(impressions []impression) (sum float64) {
	for _, seen := range impressions {
		t, _ := b.score(seen)
		sum -= math.Log(normalCDF(t))
	}
	return sum / float64(len(impressions))
}

func (i impression) sign() float64 {
	if i.clicked {
		return 1
	}
	return -1
}

func normalCDF(t float64) float64 { return math.Erfc(-t/math.Sqrt2) / 2 }
