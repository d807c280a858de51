# AWS Elastic Fabric Adapter, as in p5 and p6: 400 Gb/s for each GPU
bandwidth: 400 Gb/s  # MLE
efficiency: 0.97  # MLE: rings reach 382 of 400 GB/s
latency: 1 us  # assumed as Ethernet
overhead: 20 us  # AWS: a small all-reduce on two p5 takes 69 us, for two hops
