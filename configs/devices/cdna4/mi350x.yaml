# AMD Instinct MI350X with 288 GB
# docs/catalog.md names the sources in full.
use: mi300x
peak:  # MLE
  fp64: 72.1 TFLOP/s  # vendor figure
  fp32: 144.2 TFLOP/s
  tf32: null
  bf16: 2300 TFLOP/s
  fp8: 4600 TFLOP/s
  int8: 4600 TFLOP/s
  fp4: 9200 TFLOP/s
memory:
  l2: {bandwidth: 20 TB/s}  # assumed
  hbm:
    capacity: 288 GiB  # ROCm
    bandwidth: 8000 GB/s  # MLE
units: 256  # ROCm
scratchpad: 160 KiB  # ROCm
power: {idle: 200 W, busy: 1000 W}  # idle assumed; TDP
