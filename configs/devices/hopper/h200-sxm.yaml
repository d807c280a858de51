# NVIDIA H200 SXM with 141 GB
# docs/catalog.md names the sources in full.
use: h100-sxm
memory:
  l2: {capacity: 60 MiB}  # logs and vendor figures
  hbm:
    capacity: 143156 MiB  # logs: what a program can use
    bandwidth: 4800 GB/s  # MLE
power: {idle: 100 W}  # logs
