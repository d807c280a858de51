# NVIDIA DGX H200: the DGX H100 with H200s
use: dgx-h100  # DGX user guide: one guide describes both
devices: {gpu: h200-sxm}
