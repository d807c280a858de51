# NVIDIA GeForce RTX 4090 with 24 GB
# docs/catalog.md names the sources in full.
peak:  # NVIDIA Ada whitepaper, with fp32 accumulation
  fp32: 82.6 TFLOP/s
  tf32: 82.6 TFLOP/s
  bf16: 165.2 TFLOP/s
  fp8: 330.3 TFLOP/s
memory:
  l2:
    capacity: 72 MiB  # logs and vendor figures
    bandwidth: 5 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 24200 MiB  # assumed
    bandwidth: 1008 GB/s  # NVIDIA Ada whitepaper
    efficiency: 0.9  # assumed
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.92  # assumed
  attention: 0.85  # assumed
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 128  # logs
scratchpad: 100 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 2  # assumed
power: {idle: 21 W, busy: 450 W}  # idle from logs; TDP
