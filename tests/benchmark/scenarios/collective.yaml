# One collective of 1 GiB on 1,024 GPUs.
system: {use: dgx-h100, nodes: 128}
workload:
  ops:
    - {name: collective, op: all_reduce, bytes: 1 GiB}
