# InfiniBand EDR, 100 Gb/s
use: ib-hdr  # assumed to have its efficiency and delays
bandwidth: 100 Gb/s  # MLE
