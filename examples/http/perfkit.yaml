# A web server, one call at a time and under load. Needs only Go.
name: thumbnail
sizes: 16..512           # the picture's width in pixels
work: n^2
objective: 100ms
build: go build -buildvcs=false -o server .
command: ./server        # it listens on $PORT
http:
  url: http://127.0.0.1:{port}/thumbnail?width={size}
  ready: /health
concurrency: 1..16
budget: 15s
targets:
  cpu1: {cpus: 1, price: 0.05/h}
