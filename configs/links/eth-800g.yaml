# Ethernet with RoCE, 800 Gb/s
bandwidth: 800 Gb/s  # line rate
efficiency: 0.92  # assumed
latency: 1 us  # DeepSeek: each switch with its cable
