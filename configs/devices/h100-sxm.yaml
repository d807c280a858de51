# NVIDIA H100 SXM5 with 80 GB
# docs/catalog.md names the sources in full.
peak:  # MLE; int8 assumed as fp8
  fp32: 67 TFLOP/s
  tf32: 494.5 TFLOP/s
  bf16: 989 TFLOP/s
  fp8: 1979 TFLOP/s
  int8: 1979 TFLOP/s
memory:
  l2:
    capacity: 50 MiB  # logs and vendor figures
    bandwidth: 8 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 81090 MiB  # logs: what a program can use
    bandwidth: 3350 GB/s  # MLE
    efficiency: 0.9  # as H100 PCIe in RRZE streaming kernels
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.76  # median of large products in aiconfigurator
  attention: 0.58  # median of long sequences in aiconfigurator
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 132  # logs
scratchpad: 228 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 3  # logs
power: {idle: 68 W, busy: 700 W}  # idle from logs; TDP
