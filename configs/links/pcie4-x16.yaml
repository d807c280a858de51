# PCI Express 4, 16 lanes
bandwidth: 31.5 GB/s  # 16 GT/s x 16 x 128/130, in bits
efficiency: 0.82  # logs: pinned copies reach 25.7 GB/s
latency: 400 ns  # assumed
