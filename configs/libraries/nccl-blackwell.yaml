# NCCL on Blackwell
# Fitted to aiconfigurator's NCCL timings of 2 to 8 B200 and GB200.
use: nccl
algorithms:
  direct: {startup: 2.1 us, efficiency: 0.82}
  in-switch: {startup: 82 us, efficiency: 0.71}  # efficiency from MLE: 846 GB/s of bus bandwidth
protocols:
  ll: {startup: 8.4 us, hop: 0.83 us, limit: 260 GB/s}
  ll128: {startup: 14 us, limit: 310 GB/s}
  simple: {startup: 17 us}
local_copy: 1200 GB/s
