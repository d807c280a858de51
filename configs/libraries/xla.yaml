# XLA's collectives on a TPU torus
algorithms: {dimension-wise: {}, ring: {ops: [all_reduce, all_gather, reduce_scatter, broadcast]}, direct: {ops: [all_to_all, send, shift]}}  # Scaling Book
protocols:
  dma: {startup: 5 us}  # assumed
