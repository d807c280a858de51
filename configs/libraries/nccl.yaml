# NCCL, with its three protocols, on Hopper
algorithms:
  ring: {ops: [all_reduce, all_gather, reduce_scatter, broadcast]}  # NCCL
  tree: {ops: [all_reduce], between_nodes: true, efficiency: 0.92}  # NCCL: inside a node its tree is only a chain
  direct: {ops: [all_to_all, send, shift], protocols: [simple], efficiency: 0.95}  # xxrjun: 348 GB/s, against 367 for rings
  in-switch:
    ops: [all_reduce]  # MLE: by default only all-reduce gains
    protocols: [simple]  # NCCL
    startup: 16 us  # NCCL: 25 us in all
    efficiency: 0.75  # MLE: 482 GB/s of bus bandwidth on 8 H200
protocols:
  # Times are NCCL's own estimates, less the latency of the links that a hop crosses.
  ll: {startup: 6.6 us, hop: 0.2 us, network_hop: 0.5 us, efficiency: 0.5, limit: 141 GB/s}  # NCCL
  ll128: {startup: 14 us, hop: 1.5 us, network_hop: 1.5 us, efficiency: 0.92}  # NCCL
  simple: {startup: 8.4 us, hop: 3 us, network_hop: 11.5 us}  # NCCL
compute_share: 0.12  # logs: 16 channels, each on one of 132 SMs
send_share: 0.015  # logs: 2 channels for each peer
