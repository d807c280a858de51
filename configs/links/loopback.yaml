# TCP between processes of one machine
bandwidth: 20 GB/s  # assumed: more than the threads of a library fill
latency: 5 us  # assumed
