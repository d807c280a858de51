# PCI Express 5, 16 lanes
bandwidth: 63 GB/s  # MLE
efficiency: 0.88  # MLE: pinned copies reach 55.4 GB/s
latency: 400 ns  # assumed
