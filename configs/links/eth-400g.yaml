# Ethernet with RoCE, 400 Gb/s
bandwidth: 400 Gb/s  # line rate
efficiency: 0.95  # assumed a little under InfiniBand, which Meta tuned it to match
latency: 1 us  # DeepSeek: each switch with its cable
overhead: 1 us  # assumed as InfiniBand
