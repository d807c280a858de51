# NVIDIA H100 PCIe with 80 GB
# docs/catalog.md names the sources in full.
use: h100-sxm
peak:  # MLE; int8 assumed as fp8
  fp64: 51 TFLOP/s  # vendor figure
  fp32: 51 TFLOP/s
  tf32: 378 TFLOP/s
  bf16: 756 TFLOP/s
  fp8: 1513 TFLOP/s
  int8: 1513 TFLOP/s
memory:
  l2:
    capacity: 50 MiB  # assumed
    bandwidth: 6 TB/s  # assumed
  hbm:
    capacity: 81008 MiB  # logs: what a program can use
    bandwidth: 2000 GB/s  # MLE
sustained_clock: 0.72  # assumed: below h100-sxm, for its power limit
units: 114  # logs
scratchpad: 228 KiB  # CUDA guides
copy_engines: 3  # assumed
power: {idle: 54 W, busy: 350 W}  # idle from logs; TDP
