# A worker in Python. Needs only python3.
name: sort
sizes: 100..500k
work: n log n
command: python3 sort.py
worker: true
budget: 10s
