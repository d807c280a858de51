# NVLink 3: the 12 links of an A100
bandwidth: 25 GB/s  # MLE
lanes: 12  # MLE
efficiency: 0.79  # MLE: rings reach 235 of 300 GB/s
latency: 250 ns  # assumed
