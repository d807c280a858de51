# Google TPU v5p with 95 GB
peak: {fp32: 29 TFLOP/s, bf16: 459 TFLOP/s, int8: 918 TFLOP/s}  # Scaling Book; fp32 assumed
memory:
  hbm:
    capacity: 95 GiB  # MLE
    bandwidth: 2760 GB/s  # MLE
    efficiency: 0.85  # assumed
efficiency: {gemm: 0.8, attention: 0.55, other: 0.8}  # assumed
overhead: 1 us  # assumed
power: {idle: 150 W, busy: 450 W}  # assumed, since no TDP is published
