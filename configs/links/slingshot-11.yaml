# HPE Slingshot 11, 200 Gb/s
bandwidth: 200 Gb/s  # line rate
efficiency: 0.95  # Alps: 4 NICs reach 92 GB/s in nccl-tests
latency: 700 ns  # assumed
overhead: 6 us  # Alps: what libfabric adds to a small all-reduce
