# InfiniBand EDR, 100 Gb/s
use: ib-hdr  # assumed to have its efficiency and latency
bandwidth: 100 Gb/s  # MLE
