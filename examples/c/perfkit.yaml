# A worker in C. Needs a C compiler.
name: primes
sizes: 1Ki..16Mi
build: cc -O2 -o primes primes.c
command: ./primes
worker: true
budget: 10s
