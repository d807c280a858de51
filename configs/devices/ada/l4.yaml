# NVIDIA L4 with 24 GB
# docs/catalog.md names the sources in full.
use: l40s
peak:  # Lightning; fp8 and int8 assumed twice bf16
  fp64: 0.47 TFLOP/s  # vendor figure
  fp32: 30.3 TFLOP/s
  tf32: 60 TFLOP/s
  bf16: 121 TFLOP/s
  fp8: 242 TFLOP/s
  int8: 242 TFLOP/s
memory:
  l2:
    capacity: 48 MiB  # logs and vendor figures
    bandwidth: 1.5 TB/s  # assumed
  hbm:
    capacity: 22518 MiB  # logs: what a program can use
    bandwidth: 300 GB/s  # vendor figure
sustained_clock: 0.65  # assumed: it meets its power limit early
efficiency: {gemm_fp32: 0.3}  # a round value near a fit: at 72 W the vector units meet that limit too
units: 58  # logs
scratchpad: 100 KiB  # CUDA guides
copy_engines: 2  # assumed
power: {idle: 14 W, busy: 72 W}  # idle from logs; TDP
