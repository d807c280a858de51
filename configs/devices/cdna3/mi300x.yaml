# AMD Instinct MI300X with 192 GB
# docs/catalog.md names the sources in full.
use: h100-sxm
peak:  # ROCm; int8 assumed as fp8
  fp64: 163.4 TFLOP/s  # vendor figure
  fp32: 163.4 TFLOP/s
  tf32: 653.7 TFLOP/s
  bf16: 1307.4 TFLOP/s
  fp8: 2614.9 TFLOP/s
  int8: 2614.9 TFLOP/s
memory:
  l2:
    capacity: 256 MiB  # ROCm, the last level
    bandwidth: 14 TB/s  # assumed
    line: 64 B  # assumed
  hbm:
    capacity: 196592 MiB  # logs: what a program can use
    bandwidth: 5300 GB/s  # ROCm
    efficiency: 0.74  # RRZE streaming kernels
    line: 64 B  # assumed
efficiency:
  gemm: 0.62  # at the sustained clock, the best GEMM in MLE
  attention: 0.6  # a round value near a fit to AITER
  flash2: 0.8  # assumed
  gelu: 0.05  # this and the next four are half of h100-sxm's, since the fp32 peak counts packed instructions
  silu_mul: 0.014
  softmax: 0.02
  layernorm: 0.033
  rmsnorm: 0.01
gemm: {unaligned: 0.4}  # assumed
attention: {packs_heads: false, prefill_copies: 0, prefill_overhead: 0 us}  # AITER times the attention kernel alone
units: 304  # ROCm
scratchpad: 64 KiB  # ROCm
copy_engines: 2  # assumed
power: {idle: 140 W, busy: 750 W}  # idle assumed; TDP
