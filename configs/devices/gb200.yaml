# One GPU of an NVIDIA GB200, with 186 GB
# docs/catalog.md names the sources in full.
peak:  # MLE; int8 and fp4 assumed from fp8
  fp32: 80 TFLOP/s
  tf32: 1250 TFLOP/s
  bf16: 2500 TFLOP/s
  fp8: 5000 TFLOP/s
  int8: 5000 TFLOP/s
  fp4: 10000 TFLOP/s
memory:
  l2:
    capacity: 126 MiB  # logs and vendor figures
    bandwidth: 20 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 188730 MiB  # logs: what a program can use
    bandwidth: 8000 GB/s  # MLE
    efficiency: 0.85  # assumed
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.64  # median of large products in aiconfigurator
  attention: 0.5  # median of long sequences in aiconfigurator
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 152  # logs
scratchpad: 228 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 3  # assumed
power: {idle: 165 W, busy: 1200 W}  # idle from logs; TDP
