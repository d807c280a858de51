# A server processor of 56 cores, as a device that runs kernels
peak: {fp64: 1.8 TFLOP/s, fp32: 3.6 TFLOP/s}  # assumed: 56 cores x 2 GHz x 32 fp32 FLOPs a cycle
memory:
  l2: {capacity: 112 MiB, bandwidth: 3 TB/s, latency: 8 ns, line: 64 B}  # assumed
  dram:
    capacity: 1 TiB  # as one socket of a DGX H100
    bandwidth: 282 GB/s  # 8 channels x 4400 MT/s x 8 B
    efficiency: 0.8  # assumed
    latency: 100 ns  # assumed
    line: 64 B  # assumed
power: {idle: 100 W, busy: 350 W}  # assumed
