// Nbody is a worker that advances a gravitating cloud by one time step. Its size is the number of bodies.
//
// Every body pulls on every other, so the work is n². The programs in device/
// do the same step, in the same precision, through OpenCL and CUDA.
package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/examples/parallel"
	"github.com/perfkit/perfkit/harness/worker"
)

const (
	timeStep  = 0.01
	softening = 1e-4 // added to squared distances, so that close pairs stay finite
)

type vector struct{ x, y, z float32 }

type body struct {
	position, velocity vector
	mass               float32
}

func main() { worker.Serve(simulate) }

func simulate(call *worker.Call) error {
	before := cloud(int(call.Size))
	after := make([]body, len(before))
	call.Time(func() { step(before, after) })
	call.Output = kineticEnergy(after)
	return check(before, after)
}

// cloud returns bodies at rest in the unit cube, with a total mass near 1.
func cloud(n int) []body {
	random := rand.New(rand.NewPCG(1, 1))
	bodies := make([]body, n)
	for i := range bodies {
		bodies[i].position = vector{random.Float32(), random.Float32(), random.Float32()}
		bodies[i].mass = (0.5 + random.Float32()) / float32(n)
	}
	return bodies
}

// step is one step of the symplectic Euler method, with a gravitational constant of 1.
func step(before, after []body) {
	const bodiesAtATime = 16
	parallel.For(len(before), bodiesAtATime, func(from, to int) {
		for i := from; i < to; i++ {
			b := before[i]
			b.velocity = b.velocity.plus(acceleration(b.position, before), timeStep)
			b.position = b.position.plus(b.velocity, timeStep)
			after[i] = b
		}
	})
}

func acceleration(at vector, bodies []body) (sum vector) {
	for i := range bodies {
		apart := bodies[i].position.plus(at, -1)
		squared := apart.squared() + softening
		sum = sum.plus(apart, bodies[i].mass/(squared*float32(math.Sqrt(float64(squared)))))
	}
	return sum
}

func (v vector) plus(w vector, times float32) vector {
	return vector{v.x + w.x*times, v.y + w.y*times, v.z + w.z*times}
}

func (v vector) squared() float32 { return v.x*v.x + v.y*v.y + v.z*v.z }

func kineticEnergy(bodies []body) (energy float64) {
	for _, b := range bodies {
		energy += float64(b.mass*b.velocity.squared()) / 2
	}
	return energy
}

// check compares some bodies' change of velocity with the slope of the potential,
// which shares no arithmetic with the step, and tests that momentum is conserved.
func check(before, after []body) error {
	const tolerance, sampled = 1e-3, 8
	for i := 0; i < len(before); i += 1 + len(before)/sampled {
		want := potentialSlope(before[i].position, before)
		miss := after[i].velocity.plus(before[i].velocity, -1).plus(want, timeStep)
		if !(miss.squared() <= tolerance*tolerance*timeStep*timeStep*(1+want.squared())) {
			return fmt.Errorf("body %d's velocity is off by %v", i, miss)
		}
	}
	var gained vector
	for i, b := range after {
		gained = gained.plus(b.velocity.plus(before[i].velocity, -1), b.mass)
	}
	if !(math.Sqrt(float64(gained.squared())) <= tolerance*timeStep) {
		return fmt.Errorf("the cloud gained a momentum of %v", gained)
	}
	return nil
}

func potentialSlope(at vector, bodies []body) vector {
	const h = 1e-6
	potential := func(dx, dy, dz float64) (sum float64) {
		for _, b := range bodies {
			x, y, z := float64(at.x-b.position.x)+dx, float64(at.y-b.position.y)+dy, float64(at.z-b.position.z)+dz
			sum -= float64(b.mass) / math.Sqrt(x*x+y*y+z*z+softening)
		}
		return sum
	}
	slope := func(dx, dy, dz float64) float32 {
		return float32((potential(dx, dy, dz) - potential(-dx, -dy, -dz)) / (2 * h))
	}
	return vector{slope(h, 0, 0), slope(0, h, 0), slope(0, 0, h)}
}
