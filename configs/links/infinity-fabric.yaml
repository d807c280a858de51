# One Infinity Fabric link between two MI300X
bandwidth: 64 GB/s  # MLE
efficiency: 0.72  # MLE: rings reach 313 of 448 GB/s on 8 GPUs, and 47.7 of 64 on 2
latency: 500 ns  # assumed
