# NVIDIA L40S with 48 GB
# docs/catalog.md names the sources in full.
peak:  # MLE; int8 assumed as fp8
  fp32: 91.6 TFLOP/s
  tf32: 183 TFLOP/s
  bf16: 362 TFLOP/s
  fp8: 733 TFLOP/s
  int8: 733 TFLOP/s
memory:
  l2:
    capacity: 96 MiB  # logs and vendor figures
    bandwidth: 4.5 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 32 B  # assumed
  hbm:
    capacity: 45373 MiB  # logs: what a program can use
    bandwidth: 864 GB/s  # MLE
    efficiency: 0.89  # RRZE streaming kernels, on an L40
    latency: 500 ns  # assumed
    line: 32 B  # assumed
efficiency:
  gemm: 0.56  # median of large products in aiconfigurator
  attention: 0.48  # median of long sequences in aiconfigurator
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 142  # logs
scratchpad: 100 KiB  # CUDA guides
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 2  # logs
power: {idle: 33 W, busy: 350 W}  # idle from logs; TDP
