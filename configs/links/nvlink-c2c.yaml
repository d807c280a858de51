# NVLink-C2C, between Grace and a GPU
bandwidth: 450 GB/s  # MLE
efficiency: 0.82  # MLE: copies reach 359 to 377 GB/s
latency: 400 ns  # assumed
