# Ethernet with RoCE, 100 Gb/s
bandwidth: 100 Gb/s  # line rate
efficiency: 0.92  # assumed
latency: 1 us  # DeepSeek: each switch with its cable
