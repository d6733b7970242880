# The Dockerfile exposes a port, so perfkit starts its image and times requests to it.
# As it is, this measures one request. Put {size} into the URL or a body, and add `sizes`, to measure a range.
dockerfile: Dockerfile
http:
  url: http://127.0.0.1:EXPOSED/
  # url: http://127.0.0.1:EXPOSED/resize?width={size}
  # body: '{"n": {size}}'                 # makes it a POST; or body_file: "{input}", with `inputs`
  # headers: {Authorization: Bearer $TOKEN}
  # ready: /health                        # without it, the server is ready when its port is open
# sizes: 64..4Ki
concurrency: 1..32       # calls in flight on one instance, sampled until throughput stops rising
objective: 1s            # the longest that a call may take
budget: 1min             # wall time for each target
# start_timeout: 5min    # for a server that loads a model

targets:
  cpu1: {cpus: 1, price: 0.05/h}
  # cpu4: {cpus: 4, memory: 2Gi, price: 0.20/h}
  # gpu:  {gpus: 1, host: "ssh://gpu-box", price: 0.53/h}
