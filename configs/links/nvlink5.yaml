# NVLink 5: the 18 links of a B200
bandwidth: 50 GB/s  # MLE
lanes: 18  # MLE
efficiency: 0.76  # MLE: rings reach 682 of 900 GB/s
latency: 200 ns  # assumed
