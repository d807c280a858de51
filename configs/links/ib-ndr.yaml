# InfiniBand NDR, 400 Gb/s
bandwidth: 400 Gb/s  # MLE
efficiency: 0.98  # xxrjun: one NIC reaches 48.9 GB/s in nccl-tests
latency: 450 ns  # DeepSeek: each switch with its cable
overhead: 1 us  # assumed: the host posts each message
