# Exact alignment on CPUs and as a simulated circuit. Needs Verilator 5, make and a C++ compiler.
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
  rtl:
    build: verilator --cc --exe --build -O3 -Wall -CFLAGS -std=c++17 rtl/aligner.sv rtl/worker.cpp
    command: obj_dir/Valigner 200     # the clock in MHz
    simulated: cycles counted by Verilator, at 200 MHz
    price: 0.00008/s
