# One time step of an N-body simulation on one core and on two. Needs only Go.
name: nbody
sizes: 32..4Ki           # bodies
step: 16
work: n^2
objective: 75ms
build: go build -buildvcs=false -o nbody .
command: ./nbody
worker: true
budget: 8s
accuracy: 5%
targets:
  cpu1: {cpus: 1, price: 0.00002/s}
  cpu2: {cpus: 2, price: 0.00004/s}
