# What perfkit measures. It works as it is; change `command` to your own function.
name: gzip
sizes: 4Ki..16Mi         # a range to sample adaptively, or a list to measure as given
# params: {batch: [1, 4, 16], seq: 32..4Ki}   # in place of sizes; each is a placeholder, as in {batch}
# step: 64               # sizes are multiples of this
# work: n^2              # throughput is work / seconds: n (default), n^P or n log n
objective: 1s            # the longest that a call may take
budget: 20s              # wall time for each target

# build: make            # runs once in this folder, untimed
# Runs once a size, untimed, and fills {dir}.
prepare: sh -c 'seq 99999999 | head -c {size} > {dir}/input'
# Runs without a shell, once a run. {size} is the size, as is $PERFKIT_SIZE.
command: gzip -c {dir}/input
# worker: true           # the command stays up and answers a JSON line for each call
timeout: 60s

targets:
  local: {cpus: 1, price: 0.05/h}
  # cpu:  {vary: {cpus: [1, 2], memory: [256Mi, 1Gi]}, price: {cpu: 0.04/h, gib: 0.005/h}}   # each combination
  # cpu2: {dockerfile: Dockerfile, cpus: 2, memory: 1Gi, price: 0.10/h}
  # gpu:  {image: my-cuda-image, gpus: 1, host: "ssh://gpu-box", price: 0.53/h}
  # a100: {command: ./my-cuda-program, slurm: {partition: gpu, gres: "gpu:a100:1"}, price: 3/h}
