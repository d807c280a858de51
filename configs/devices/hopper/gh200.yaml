# The GPU of an NVIDIA GH200, with 96 GB
use: h200-sxm
memory: {hbm: {capacity: 95 GiB, bandwidth: 4000 GB/s}}  # assumed
