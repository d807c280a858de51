# One 1 GiB all-to-all on 512 H100s, with a variant for each topology
use: topologies-all-reduce
workload:
  ops:
    - {name: collective, op: all_to_all, bytes: 1 GiB}
