# NVIDIA H100 with 96 GB of HBM2e, limited to 500 W
use: h100-sxm
memory: {hbm: {capacity: 95 GiB, bandwidth: 2400 GB/s}}  # assumed
power: {cap: 500 W}  # torchtitan's benchmark notes
