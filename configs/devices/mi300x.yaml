# AMD Instinct MI300X with 192 GB
# docs/catalog.md names the sources in full.
peak:  # ROCm; int8 assumed as fp8
  fp32: 163.4 TFLOP/s
  tf32: 653.7 TFLOP/s
  bf16: 1307.4 TFLOP/s
  fp8: 2614.9 TFLOP/s
  int8: 2614.9 TFLOP/s
memory:
  l2:
    capacity: 256 MiB  # ROCm, the last level
    bandwidth: 14 TB/s  # assumed
    latency: 200 ns  # assumed
    line: 64 B  # assumed
  hbm:
    capacity: 196592 MiB  # logs: what a program can use
    bandwidth: 5300 GB/s  # ROCm
    efficiency: 0.74  # RRZE streaming kernels
    latency: 500 ns  # assumed
    line: 64 B  # assumed
efficiency:
  gemm: 0.51  # the best product in MLE
  attention: 0.37  # median of long sequences in AITER
  other: 0.8  # assumed
overhead: 2 us  # RRZE: tiny kernels follow each other every 1.6 to 2.6 us
units: 304  # ROCm
scratchpad: 64 KiB  # ROCm
saturating_occupancy: 0.5  # assumed
sparse_speedup: 2  # datasheet
copy_engines: 2  # assumed
power: {idle: 140 W, busy: 750 W}  # idle assumed; TDP
