# NVIDIA B200 (HGX) with 180 GB
# docs/catalog.md names the sources in full.
peak:  # MLE; int8 and fp4 assumed from fp8
  fp32: 80 TFLOP/s
  tf32: 1125 TFLOP/s
  bf16: 2250 TFLOP/s
  fp8: 4500 TFLOP/s
  int8: 4500 TFLOP/s
  fp4: 9000 TFLOP/s
memory:
  l2:
    capacity: 126 MiB  # logs and vendor figures
    bandwidth: 18 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 182631 MiB  # logs: what a program can use
    bandwidth: 8000 GB/s  # MLE
    efficiency: 0.85  # assumed
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.65  # median of large products in aiconfigurator
  attention: 0.53  # median of long sequences in aiconfigurator
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 148  # logs
scratchpad: 228 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 3  # assumed
power: {idle: 190 W, busy: 1000 W}  # idle from logs; TDP
