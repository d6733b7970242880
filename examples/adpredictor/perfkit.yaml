# Training a click predictor on one core and on two. Needs only Go.
name: adpredictor
sizes: 256..1Mi          # impressions
objective: 60ms
build: go build -buildvcs=false -o adpredictor .
command: ./adpredictor
worker: true
budget: 8s
accuracy: 5%
targets:
  cpu1: {cpus: 1, price: 0.00002/s}
  cpu2: {cpus: 2, price: 0.00004/s}
