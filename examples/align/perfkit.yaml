# Exact alignment of DNA reads on one core and on two. Needs only Go.
name: align
sizes: 64..256Ki         # reads
objective: 60ms
build: go build -buildvcs=false -o align .
command: ./align
worker: true
budget: 8s
accuracy: 5%
targets:
  cpu1: {cpus: 1, price: 0.00002/s}
  cpu2: {cpus: 2, price: 0.00004/s}
