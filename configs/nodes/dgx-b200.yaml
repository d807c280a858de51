# NVIDIA DGX B200: 8 B200 on NVSwitch, 8 NICs of 400 Gb/s on rails
use: dgx-h100  # its PCIe layout and its processors are assumed to be alike
devices: {gpu: b200}
links:
  nvlink: nvlink5
  sockets: {bandwidth: 40 GB/s}  # NCCL's figure for Emerald Rapids
library: nccl-blackwell
