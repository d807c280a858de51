# InfiniBand EDR, 100 Gb/s
bandwidth: 100 Gb/s  # MLE
efficiency: 0.95  # assumed as HDR
latency: 450 ns  # DeepSeek: each switch with its cable
