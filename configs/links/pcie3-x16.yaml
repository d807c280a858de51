# PCI Express 3, 16 lanes
bandwidth: 15.75 GB/s  # 8 GT/s x 16 x 128/130, in bits
efficiency: 0.76  # logs: pinned copies reach 11.9 GB/s
latency: 400 ns  # assumed
