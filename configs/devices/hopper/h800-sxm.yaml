# NVIDIA H800 SXM5 with 80 GB: an H100 with little fp64 and fewer NVLinks
use: h100-sxm
peak: {fp64: 1 TFLOP/s}  # vendor figure
