# NCCL on Ampere
# Measured on 2 to 8 A100.
use: nccl
protocols:
  ll: {startup: 9.4 us, hop: 0.36 us, limit: 68 GB/s}
  ll128: {startup: 24 us, limit: 185 GB/s}
  simple: {startup: 40 us}
local_copy: 530 GB/s
