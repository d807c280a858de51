# InfiniBand XDR, 800 Gb/s
bandwidth: 800 Gb/s  # MLE
efficiency: 0.95  # assumed as NDR
latency: 450 ns  # assumed as NDR
