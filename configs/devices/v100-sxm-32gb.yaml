# NVIDIA V100 SXM2 with 32 GB
# docs/catalog.md names the sources in full.
peak:  # NVIDIA Ampere comparison table
  fp32: 15.7 TFLOP/s
  fp16: 125 TFLOP/s
memory:
  l2:
    capacity: 6 MiB  # logs and vendor figures
    bandwidth: 2.5 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 32510 MiB  # logs: what a program can use
    bandwidth: 900 GB/s  # NVIDIA Ampere comparison table
    efficiency: 0.9  # RRZE streaming kernels
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.85  # median of large products in DeepBench
  attention: 0.35  # assumed
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 80  # logs
scratchpad: 96 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
copy_engines: 2  # assumed
power: {idle: 32 W, busy: 300 W}  # idle from logs; TDP
