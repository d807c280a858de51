# NVIDIA H20 with 96 GB
# docs/catalog.md names the sources in full.
use: h100-sxm
peak:  # vendor figures
  fp64: 1 TFLOP/s
  fp32: 44 TFLOP/s
  tf32: 74 TFLOP/s
  bf16: 148 TFLOP/s
  fp8: 296 TFLOP/s
  int8: 296 TFLOP/s
memory:
  l2:
    capacity: 60 MiB  # assumed as h200-sxm, which has as many stacks of memory
    bandwidth: 6 TB/s  # assumed
  hbm:
    capacity: 97280 MiB  # logs, less what the driver keeps
    bandwidth: 4000 GB/s  # vendor figure
efficiency: {gemm: 0.96, attention: 0.95}  # assumed: its matrix units run at a quarter of the H100's rate, and are easily fed
sustained_clock: 1  # assumed, for the same reason
units: 78  # logs
power: {idle: 73 W, busy: 500 W}  # logs
