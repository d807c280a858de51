# InfiniBand NDR, 400 Gb/s
bandwidth: 400 Gb/s  # MLE
efficiency: 0.95  # Azure: RDMA writes reach 360 to 380 Gb/s
latency: 450 ns  # DeepSeek: each switch with its cable
