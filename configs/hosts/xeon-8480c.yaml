# One Intel Xeon 8480C socket of a DGX H100
cores: 56  # DGX user guide
peak: {fp32: 3.6 TFLOP/s}  # assumed
core_bandwidth: 12 GB/s  # assumed; pageable copies reach 10 to 11 GB/s in logs
launch: 3 us  # logs: 2 to 2.7 us to enqueue a copy, and a little more assumed for a kernel
queue: 1024  # Holistic Trace Analysis documentation
memory:
  l3: {capacity: 105 MiB, bandwidth: 600 GB/s, latency: 30 ns, line: 64 B}  # assumed
  dram:
    capacity: 1 TiB  # DGX user guide
    bandwidth: 282 GB/s  # 8 channels x 4400 MT/s x 8 B
    efficiency: 0.8  # assumed
    latency: 100 ns  # assumed
    line: 64 B  # assumed
power: {idle: 116 W, busy: 350 W}  # assumed
