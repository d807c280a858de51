# AWS Elastic Fabric Adapter of the first generation, as in p4d: 100 Gb/s
bandwidth: 100 Gb/s  # MLE
efficiency: 0.95  # assumed as InfiniBand
latency: 1 us  # assumed as Ethernet
overhead: 55 us  # AWS: a small all-reduce on two p4de takes 165 us, for two hops
