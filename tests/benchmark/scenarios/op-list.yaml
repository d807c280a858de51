# Kernels beside all-reduces on one node, with every rank simulated. The benchmark varies `repeat`.
system: dgx-h100
workload:
  ops:
    - {name: kernel, op: kernel, time: 100 us}
    - {name: reduce, op: all_reduce, bytes: 16 MiB, stream: network}
run: {fold: false}
