# An application manifest for `perfkit segment --manifest`, over two of the bundled runs.
functions:
  nbody:
    sizes: 64..3Ki
    objective: 50ms
    min_instances: {cpu1: 2}
  align:
    objective: 200ms
