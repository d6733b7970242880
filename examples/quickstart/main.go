// Quickstart turns a photo by a quarter, as a service for uploads would. Its argument is the number of pixels.
// It holds the photo twice, at four bytes a pixel, so a large one does not fit on a small machine.
package main

import (
	"log"
	"math"
	"os"
	"strconv"

	"github.com/perfkit/perfkit/examples/parallel"
)

// tile is the side of the squares that are copied together, so that their rows stay in the cache.
const tile = 64

type photo struct {
	width, height int
	pixels        []uint32 // row by row
}

func main() {
	pixels, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err != nil || pixels < 1 {
		log.Fatal("usage: rotate PIXELS")
	}
	before := testCard(pixels)
	after := before.turned()
	if after.pixels[after.width-1] != before.pixels[0] {
		log.Fatal("the top left corner did not end up at the top right")
	}
}

// testCard stands in for a decoded upload: about so many pixels, each of another colour, in a shape of 3 by 2.
func testCard(pixels int) photo {
	width := int(math.Sqrt(1.5 * float64(pixels)))
	p := photo{width, pixels / width, make([]uint32, pixels/width*width)}
	parallel.For(len(p.pixels), tile*width, func(from, to int) {
		for i := from; i < to; i++ {
			p.pixels[i] = uint32(i + 1)
		}
	})
	return p
}

// turned returns the photo turned clockwise.
func (p photo) turned() photo {
	out := photo{p.height, p.width, make([]uint32, len(p.pixels))}
	parallel.For(out.height, tile, func(top, bottom int) {
		for left := 0; left < out.width; left += tile {
			for y := top; y < bottom; y++ {
				for x := left; x < min(left+tile, out.width); x++ {
					out.pixels[y*out.width+x] = p.pixels[(p.height-1-x)*p.width+y]
				}
			}
		}
	})
	return out
}
