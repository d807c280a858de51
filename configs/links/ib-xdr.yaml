# InfiniBand XDR, 800 Gb/s
use: ib-ndr  # assumed to have its efficiency and delays
bandwidth: 800 Gb/s  # MLE
