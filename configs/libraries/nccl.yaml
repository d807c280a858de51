# NCCL, with its three protocols, on Hopper
# "Fitted" figures are fitted to aiconfigurator's NCCL timings of 2 to 8 H100 and H200.
algorithms:
  ring: {ops: [all_reduce, all_gather, reduce_scatter, broadcast]}  # NCCL
  tree: {ops: [all_reduce], between_nodes: true, efficiency: 0.92}  # NCCL: inside a node its tree is only a chain
  direct: {ops: [all_to_all, send, shift], startup: 2.6 us, efficiency: 0.95}  # fitted
  in-switch:
    ops: [all_reduce]  # MLE: by default only all-reduce gains
    protocols: [simple]  # NCCL
    startup: 48 us  # fitted
    efficiency: 0.75  # MLE: 482 GB/s of bus bandwidth on 8 H200
protocols:
  ll:
    startup: 5 us  # fitted
    hop: 0.43 us  # fitted
    network_hop: 5 us  # NCCL's estimate for trees
    efficiency: 0.5  # NCCL: a flag of 4 bytes with every 4 of data
    limit: 150 GB/s  # fitted
  ll128:
    startup: 12 us  # fitted
    hop: 1.5 us  # NCCL's estimate, less the links' latency
    network_hop: 8.5 us  # NCCL's estimate for trees
    efficiency: 0.92  # NCCL
    limit: 340 GB/s  # fitted
  simple:
    startup: 20 us  # fitted
    hop: 3 us  # NCCL's estimate, less the links' latency
    network_hop: 14 us  # NCCL's estimate
local_copy: 770 GB/s  # fitted
compute_share: 0.12  # logs: 16 channels, each on one of 132 SMs
send_share: 0.015  # logs: 2 channels for each peer
