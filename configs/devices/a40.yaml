# NVIDIA A40 with 48 GB
# docs/catalog.md names the sources in full.
peak:  # Lightning
  fp32: 37.4 TFLOP/s
  tf32: 74.8 TFLOP/s
  bf16: 149.7 TFLOP/s
memory:
  l2:
    capacity: 6 MiB  # assumed
    bandwidth: 2.2 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 45416 MiB  # logs: what a program can use
    bandwidth: 696 GB/s  # vendor figure
    efficiency: 0.93  # RRZE streaming kernels
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.75  # assumed
  attention: 0.6  # assumed
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 84  # logs
scratchpad: 100 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 2  # assumed
power: {idle: 28 W, busy: 300 W}  # idle from logs; TDP
