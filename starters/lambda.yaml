# The Dockerfile builds on a Lambda image, so perfkit stands in for Lambda and times invocations of its handler.
dockerfile: Dockerfile
lambda:
  event: '{"size": {size}}'    # change it to an event that the handler reads; or event_file: "{input}", with `inputs`
sizes: 1..1000           # a range to sample adaptively, or a list to measure as given
objective: 1s            # the longest that a call may take
budget: 1min             # wall time for each target
# network: true          # if the handler calls other services

targets:
  cpu1: {cpus: 1, memory: 1769Mi, price: 0.104/h}
