# Draws the Mandelbrot set on one core and on two. Needs only Go.
name: mandelbrot
sizes: 8..640            # the picture's width in pixels
step: 4
work: n^2
objective: 1s
build: go build -buildvcs=false -o mandelbrot .
command: ./mandelbrot
worker: true
budget: 6s               # a target

# Two cores cost 1.4 times as much as one, so they pay off once a picture is
# large enough to keep both busy.
targets:
  cpu1: {cpus: 1, price: 0.05/h}
  cpu2: {cpus: 2, price: 0.07/h}
