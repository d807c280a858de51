# NVIDIA A100 PCIe with 80 GB
use: a100-sxm-80gb
memory: {hbm: {bandwidth: 1940 GB/s}}  # MLE
sustained_clock: 0.9  # that of a100-sxm-80gb, times the ratio of their best GEMMs in MLE
power: {idle: 45 W, busy: 300 W}  # idle assumed; TDP from MLE
