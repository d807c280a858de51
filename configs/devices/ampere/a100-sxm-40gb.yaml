# NVIDIA A100 SXM4 with 40 GB
use: a100-sxm-80gb
memory:
  hbm:
    capacity: 40339 MiB  # logs
    bandwidth: 1555 GB/s  # NVIDIA Ampere comparison table
power: {idle: 48 W}  # logs
