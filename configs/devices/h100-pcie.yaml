# NVIDIA H100 PCIe with 80 GB
# docs/catalog.md names the sources in full.
peak:  # MLE; int8 assumed as fp8
  fp32: 51 TFLOP/s
  tf32: 378 TFLOP/s
  bf16: 756 TFLOP/s
  fp8: 1513 TFLOP/s
  int8: 1513 TFLOP/s
memory:
  l2:
    capacity: 50 MiB  # assumed
    bandwidth: 6 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 81008 MiB  # logs: what a program can use
    bandwidth: 2000 GB/s  # MLE
    efficiency: 0.9  # RRZE streaming kernels
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.62  # assumed: below h100-sxm, for its power limit
  attention: 0.5  # assumed
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 114  # logs
scratchpad: 228 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 3  # assumed
power: {idle: 54 W, busy: 350 W}  # idle from logs; TDP
