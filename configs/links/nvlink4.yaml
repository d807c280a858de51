# NVLink 4: the 18 links of an H100
bandwidth: 25 GB/s  # MLE
lanes: 18  # MLE
efficiency: 0.82  # MLE: rings reach 367 of 450 GB/s
latency: 200 ns  # assumed
