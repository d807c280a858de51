# InfiniBand XDR, 800 Gb/s
use: ib-ndr  # assumed to have its efficiency and latency
bandwidth: 800 Gb/s  # MLE
