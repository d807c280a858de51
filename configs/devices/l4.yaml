# NVIDIA L4 with 24 GB
# docs/catalog.md names the sources in full.
peak:  # Lightning; fp8 and int8 assumed twice bf16
  fp32: 30.3 TFLOP/s
  tf32: 60 TFLOP/s
  bf16: 121 TFLOP/s
  fp8: 242 TFLOP/s
  int8: 242 TFLOP/s
memory:
  l2:
    capacity: 48 MiB  # logs and vendor figures
    bandwidth: 1.5 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 22518 MiB  # logs: what a program can use
    bandwidth: 300 GB/s  # vendor figure
    efficiency: 0.82  # assumed
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.5  # assumed: it meets its power limit
  attention: 0.45  # assumed
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 58  # logs
scratchpad: 100 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 2  # assumed
power: {idle: 14 W, busy: 72 W}  # idle from logs; TDP
