# A parallel file system, sized as the best grade for 32 DGX nodes
read: 125 GB/s  # SuperPOD
write: 62 GB/s  # SuperPOD
per_node: {read: 40 GB/s, write: 20 GB/s}  # SuperPOD
latency: 2.3 ms  # MLE: opening a small file
requests_per_second: 100e3  # assumed
via: own  # SuperPOD: storage has its own fabric
