# NVIDIA V100 SXM2 with 32 GB
# docs/catalog.md names the sources in full.
use: a100-sxm-80gb
peak:  # NVIDIA Ampere comparison table
  fp64: 7.8 TFLOP/s  # vendor figure
  fp32: 15.7 TFLOP/s
  fp16: 125 TFLOP/s
  tf32: null
  bf16: null
  int8: null
memory:
  l2:
    capacity: 6 MiB  # logs and vendor figures
    bandwidth: 2.5 TB/s  # assumed
  hbm:
    capacity: 32510 MiB  # logs: what a program can use
    bandwidth: 900 GB/s  # NVIDIA Ampere comparison table
    efficiency: 0.9  # RRZE streaming kernels
efficiency: {attention: 0.4}  # assumed: FlashAttention does not run on it
matrix_bf16: false  # it came with Ampere
units: 80  # logs
scratchpad: 96 KiB  # CUDA guides
sparse_speedup: 1  # structured sparsity came with Ampere
copy_engines: 2  # assumed
power: {idle: 32 W, busy: 300 W}  # idle from logs; TDP
