# NVIDIA T4 with 16 GB
# docs/catalog.md names the sources in full.
use: v100-sxm-32gb
peak:  # Lightning
  fp64: 0.25 TFLOP/s  # vendor figure
  fp32: 8.1 TFLOP/s
  fp16: 65 TFLOP/s
  int8: 130 TFLOP/s  # vendor figure
memory:
  l2:
    capacity: 4 MiB  # assumed
    bandwidth: 1.2 TB/s  # assumed
  hbm:
    capacity: 15000 MiB  # logs: what a program can use
    bandwidth: 320 GB/s  # assumed
    efficiency: 0.75  # assumed
efficiency: {gemm: 0.85, attention: 0.35}  # assumed
sustained_clock: 0.6  # a round value near a fit
units: 40  # logs
scratchpad: 64 KiB  # CUDA guides
copy_engines: 2  # assumed
power: {idle: 12 W, busy: 70 W}  # idle from logs; TDP
