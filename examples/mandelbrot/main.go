// Mandelbrot is a worker that draws the Mandelbrot set. Its size is the width of a square picture.
package main

import (
	"fmt"
	"math"

	"github.com/perfkit/perfkit/examples/parallel"
	"github.com/perfkit/perfkit/harness/worker"
)

const (
	left, side = -2.0, 2.5 // the square of the complex plane that holds the set
	depth      = 255       // a point that has not escaped after this many steps is inside
)

func main() { worker.Serve(picture) }

func picture(call *worker.Call) error {
	width := int(call.Size)
	pixels := make([]uint8, width*width)      // untimed
	call.Time(func() { draw(pixels, width) }) // timed

	const trueArea = 1.507
	area := areaInside(pixels)
	if math.Abs(area-trueArea) > 0.05+5/float64(width) {
		return fmt.Errorf("the set's area came out as %.3f, not about %.3f", area, trueArea)
	}
	call.Output = area
	return nil
}

func draw(pixels []uint8, width int) {
	const rowsAtATime = 4
	pixel := side / float64(width)
	parallel.For(width, rowsAtATime, func(from, to int) {
		for y := from; y < to; y++ {
			for x := range width {
				pixels[y*width+x] = stepsToEscape(complex(left+(float64(x)+0.5)*pixel, (float64(y)+0.5)*pixel-side/2))
			}
		}
	})
}

func stepsToEscape(c complex128) (steps uint8) {
	for z := c; steps < depth && real(z)*real(z)+imag(z)*imag(z) <= 4; steps++ {
		z = z*z + c
	}
	return steps
}

func areaInside(pixels []uint8) float64 {
	inside := 0
	for _, steps := range pixels {
		if steps == depth {
			inside++
		}
	}
	return side * side * float64(inside) / float64(len(pixels))
}
