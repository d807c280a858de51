# NVLink 2: the 6 links of a V100
bandwidth: 25 GB/s  # MLE
lanes: 6  # MLE
efficiency: 0.87  # assumed: rings reach about 130 of 150 GB/s
latency: 300 ns  # assumed
