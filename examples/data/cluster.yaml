# A made-up cluster, for cluster-jobs.csv.
machines:
  new: {count: 4, resources: {cpu: 4, memory: 16Gi}, speed: 1.5, watts: 280, idle_watts: 70}
  old: {count: 4, resources: {cpu: 4, memory: 8Gi}, watts: 220, idle_watts: 110}
racks: 2
storage: {replicas: 2, remote_factor: 2}
tasks:
  map: {needs: {memory: 1Gi}}
  reduce: {needs: {memory: 4Gi}, phases: {shuffle: 60%, sort: 15%, reduce: 25%}}
