# NVIDIA DGX H800: the DGX H100 with H800s, whose NVLink carries 200 GB/s each way
use: dgx-h100
devices: {gpu: h800-sxm}
links: {nvlink: {lanes: 8}}  # DeepSeek
