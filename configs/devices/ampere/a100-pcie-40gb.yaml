# NVIDIA A100 PCIe with 40 GB
use: a100-pcie-80gb
memory: {hbm: {capacity: 40339 MiB, bandwidth: 1555 GB/s}}  # assumed as a100-sxm-40gb
power: {busy: 250 W}  # assumed
