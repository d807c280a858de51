# One GPU of an NVIDIA GB200, with 186 GB
# docs/catalog.md names the sources in full.
use: b200
peak:  # MLE; int8 and fp4 assumed from fp8
  fp64: 40 TFLOP/s  # vendor figure
  tf32: 1250 TFLOP/s
  bf16: 2500 TFLOP/s
  fp8: 5000 TFLOP/s
  int8: 5000 TFLOP/s
  fp4: 10000 TFLOP/s
memory:
  l2: {bandwidth: 20 TB/s}  # assumed
  hbm: {capacity: 188730 MiB}  # logs: what a program can use
# Its power limit and its liquid cooling leave it another clock than the B200's. A fit starts from these.
sustained_clock: 0.82
efficiency: {in_job: 1}
units: 152  # logs
power: {idle: 165 W, busy: 1200 W}  # idle from logs; TDP
