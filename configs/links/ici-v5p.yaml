# One inter-chip link of a TPU v5p
bandwidth: 90 GB/s  # Scaling Book
efficiency: 0.9  # assumed
latency: 1 us  # Scaling Book
