# Ethernet with RoCE, 200 Gb/s
bandwidth: 200 Gb/s  # line rate
efficiency: 0.92  # assumed
latency: 1 us  # DeepSeek: each switch with its cable
