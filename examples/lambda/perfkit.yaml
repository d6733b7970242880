# A Lambda function on AWS's own Go runtime. Needs Go, which fetches that library, and no AWS account.
name: stretch
sizes: 1k..100k          # rounds
objective: 100ms
build: go build -buildvcs=false -o bootstrap .
command: ./bootstrap
lambda:
  event: '{"phrase": "correct horse", "rounds": {size}}'
budget: 10s
targets:
  cpu1: {cpus: 1, memory: 128Mi, price: 0.05/h}
