# NVIDIA A40 with 48 GB
# docs/catalog.md names the sources in full.
use: l40s
peak:  # Lightning
  fp64: 0.58 TFLOP/s  # vendor figure
  fp32: 37.4 TFLOP/s
  tf32: 74.8 TFLOP/s
  bf16: 149.7 TFLOP/s
  fp8: null
  int8: 299.3 TFLOP/s  # vendor figure
memory:
  l2:
    capacity: 6 MiB  # assumed
    bandwidth: 2.2 TB/s  # assumed
  hbm:
    capacity: 45416 MiB  # logs: what a program can use
    bandwidth: 696 GB/s  # vendor figure
    efficiency: 0.82  # assumed: with ECC on, the GDDR6 of the T4, L4 and L40S reaches 0.75 to 0.87
efficiency: {gemm: 0.88}  # assumed between l40s and a100-sxm-80gb, as is the sustained clock
sustained_clock: 0.9
cache_reuse: 0.3  # as a100-sxm-80gb, of the same generation
units: 84  # logs
scratchpad: 100 KiB  # CUDA guides
copy_engines: 2  # assumed
power: {idle: 28 W, busy: 300 W}  # idle from logs; TDP
