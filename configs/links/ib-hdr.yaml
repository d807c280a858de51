# InfiniBand HDR, 200 Gb/s
bandwidth: 200 Gb/s  # MLE
efficiency: 0.97  # DeepOps: 8 NICs reach 191 GB/s in nccl-tests
latency: 450 ns  # DeepSeek: each switch with its cable
overhead: 1 us  # assumed: the host posts each message
