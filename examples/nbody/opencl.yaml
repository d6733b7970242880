# N-body on CPUs and through OpenCL. Needs a C compiler, OpenCL's headers and PoCL.
# For a real GPU, put its platform (NVIDIA, AMD, Intel) in place of "Portable cpu" and delete `simulated`.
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
  opencl:
    build: cc -O2 -o nbody-opencl device/opencl.c -lOpenCL -lm
    command: ./nbody-opencl Portable cpu
    simulated: PoCL on the CPU stands in for a GPU
    price: 0.00008/s
