# NVIDIA B300 (HGX) with 288 GB
# docs/catalog.md names the sources in full.
use: b200
peak:  # MLE
  fp64: 1.25 TFLOP/s  # vendor figure
  fp4: 13500 TFLOP/s
memory: {hbm: {capacity: 274113 MiB}}  # logs: what a program can use
power: {idle: 185 W, busy: 1100 W}  # logs
