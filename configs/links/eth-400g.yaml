# Ethernet with RoCE, 400 Gb/s
bandwidth: 400 Gb/s  # line rate
efficiency: 0.92  # assumed
latency: 1 us  # DeepSeek: each switch with its cable
