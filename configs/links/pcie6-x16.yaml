# PCI Express 6, 16 lanes
bandwidth: 121 GB/s  # MLE
efficiency: 0.88  # assumed as PCIe 5
latency: 400 ns  # assumed
