# NVIDIA T4 with 16 GB
# docs/catalog.md names the sources in full.
peak:  # Lightning
  fp32: 8.1 TFLOP/s
  fp16: 65 TFLOP/s
memory:
  l2:
    capacity: 4 MiB  # assumed
    bandwidth: 1.2 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 15000 MiB  # logs: what a program can use
    bandwidth: 320 GB/s  # assumed
    efficiency: 0.75  # assumed
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.6  # median of large products in DeepBench
  attention: 0.25  # assumed
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 40  # logs
scratchpad: 64 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
copy_engines: 2  # assumed
power: {idle: 12 W, busy: 70 W}  # idle from logs; TDP
