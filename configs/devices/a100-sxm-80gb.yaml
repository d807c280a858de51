# NVIDIA A100 SXM4 with 80 GB
# docs/catalog.md names the sources in full.
peak:  # MLE; int8 assumed twice bf16
  fp32: 19.5 TFLOP/s
  tf32: 156 TFLOP/s
  bf16: 312 TFLOP/s
  int8: 624 TFLOP/s
memory:
  l2:
    capacity: 40 MiB  # logs and vendor figures
    bandwidth: 5 TB/s  # RRZE cache sweep
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 81150 MiB  # assumed
    bandwidth: 2039 GB/s  # vendor figure
    efficiency: 0.88  # RRZE streaming kernels
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.8  # median of large products in aiconfigurator
  attention: 0.63  # median of long sequences in aiconfigurator
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 108  # logs
scratchpad: 164 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 3  # logs
power: {idle: 60 W, busy: 400 W}  # idle from logs; TDP
