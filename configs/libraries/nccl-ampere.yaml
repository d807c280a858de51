# NCCL on Ampere
# Fitted to aiconfigurator's NCCL timings of 2 to 8 A100.
use: nccl
algorithms:
  direct: {startup: 2.5 us, efficiency: 0.95}
protocols:
  ll: {startup: 9.4 us, hop: 0.36 us, limit: 68 GB/s}
  ll128: {startup: 24 us, limit: 180 GB/s}
  simple: {startup: 54 us}
local_copy: 560 GB/s
