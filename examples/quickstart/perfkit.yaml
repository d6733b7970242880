# Which machines should a service rent that turns uploaded photos? Needs only Go and two cores.
# The times and the memory are measured here. The prices, the cold start and the request log are made up.
name: rotate
sizes: 300k..24M         # the photo's pixels
objective: 5s            # the deadline for 95% of requests
build: go build -buildvcs=false -o rotate .
command: ./rotate {size}
budget: 9s               # of measuring, for each target

# Half an hour of uploads: a steady trickle of snapshots, and a few albums from cameras.
trace: requests.csv
cold_start: 1s           # to start one more machine

# Both cost $0.06 an hour for each GiB. The small one cannot hold a camera's photo.
targets:
  small: {cpus: 1, memory: 128Mi, price: 0.0075/h}
  large: {cpus: 2, memory: 512Mi, price: 0.03/h}
