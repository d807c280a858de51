# TCP between processes of one machine, at the pace at which a core copies through the kernel
bandwidth: 4 GB/s  # assumed
efficiency: 0.5  # assumed
latency: 5 us  # assumed
