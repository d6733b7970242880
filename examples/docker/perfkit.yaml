# The Mandelbrot example in a container. Needs Go and a Docker engine, but no registry.
# For an engine on another architecture, add its GOARCH to the build.
name: mandelbrot
sizes: 8..640
step: 4
work: n^2
objective: 1s
build: env CGO_ENABLED=0 GOOS=linux go build -buildvcs=false -o mandelbrot ../mandelbrot
worker: true
budget: 6s
targets:
  cpu1: {dockerfile: Dockerfile, cpus: 1, memory: 256Mi, price: 0.05/h}
  cpu2: {dockerfile: Dockerfile, cpus: 2, memory: 256Mi, price: 0.07/h}
