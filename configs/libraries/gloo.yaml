# Gloo, PyTorch's collectives for CPUs, over TCP sockets
algorithms:
  ring: {ops: [all_reduce, all_gather, reduce_scatter]}  # Gloo
  halving-doubling: {ops: [broadcast]}  # Gloo: a binomial tree
  direct: {ops: [all_to_all, send, shift]}  # Gloo
protocols:
  tcp:
    startup: 100 us  # assumed: a worker thread is woken, and wakes the caller in turn
    hop: 50 us  # assumed: system calls at both ends
    network_hop: 50 us  # assumed
    limit: 2 GB/s  # assumed: one thread copies every byte through the kernel
local_copy: 10 GB/s  # assumed: one core
