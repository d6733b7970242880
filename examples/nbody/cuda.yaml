# N-body on CPUs and on this machine's first NVIDIA GPU. Needs nvcc.
# The CUDA program has not been compiled by nvcc or run on real hardware.
name: nbody
sizes: 32..32Ki          # bodies
step: 16
work: n^2
objective: 75ms
build: go build -buildvcs=false -o nbody .
command: ./nbody
worker: true
budget: 60s
targets:
  cpu1: {cpus: 1, price: 0.00002/s}
  cpu2: {cpus: 2, price: 0.00004/s}
  gpu:
    build: nvcc -O2 -arch=native -o nbody-cuda device/cuda.cu
    command: ./nbody-cuda
    gpus: 1
    price: 0.526/h
