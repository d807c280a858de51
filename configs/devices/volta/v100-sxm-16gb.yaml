# NVIDIA V100 SXM2 with 16 GB
use: v100-sxm-32gb
memory: {hbm: {capacity: 16150 MiB}}  # logs
