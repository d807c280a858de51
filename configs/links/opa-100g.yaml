# Omni-Path, 100 Gb/s
bandwidth: 100 Gb/s  # line rate
efficiency: 0.85  # assumed: the host's cores run the protocol
latency: 450 ns  # assumed as InfiniBand
overhead: 10 us  # assumed, for the same reason
