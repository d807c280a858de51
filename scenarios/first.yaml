# The six terms in a file that can be checked by hand
# Two ranks share a disk: 2 x 20 MB / 10 GB/s = 4 ms to load, then 3 ms on the host, 50 MB / 25 GB/s = 2 ms to copy
# and 10 ms of kernels. The all-reduce takes 600 MB / 100 GB/s = 6 ms, of which the last kernel hides 3, and saving
# takes 2 x 25 MB / 10 GB/s = 5 ms. The step is 27 ms.
system:
  hosts: {cpu: {cores: 2}}
  devices: {gpu: {count: 2}}
  storage: {disk: {read: 10 GB/s, write: 10 GB/s}}
  links:
    bus: {between: [cpu, disk]}
    pcie: {between: [gpu, cpu], bandwidth: 25 GB/s}
    nvlink: {between: [gpu0, gpu1], bandwidth: 100 GB/s}
workload:
  ops:
    - {op: load, from: disk, bytes: 20 MB}
    - {op: host, time: 3 ms}
    - {op: copy, from: host, to: device, bytes: 50 MB}
    - {name: early, op: kernel, time: 7 ms}
    - {name: reduce, op: all_reduce, bytes: 600 MB, algorithm: ring, stream: comm, after: [early]}
    - {name: late, op: kernel, time: 3 ms}
    - {op: save, to: disk, bytes: 25 MB, after: [reduce]}
variants:
  no-overlap: {run.overlap: false}
