# One Intel Xeon E5 socket of a DGX-1
cores: 20  # assumed
peak: {fp32: 1.4 TFLOP/s}  # assumed
core_bandwidth: 12 GB/s  # assumed; pageable copies reach 10 to 11 GB/s in logs
launch: 3 us  # logs: 2 to 2.7 us to enqueue a copy, and a little more assumed for a kernel
queue: 1024  # Holistic Trace Analysis documentation
memory:
  l3: {capacity: 50 MiB, bandwidth: 600 GB/s, latency: 30 ns, line: 64 B}  # assumed
  dram:
    capacity: 256 GiB  # assumed
    bandwidth: 68 GB/s  # 4 channels x 2133 MT/s x 8 B, assumed
    efficiency: 0.8  # assumed
    latency: 100 ns  # assumed
    line: 64 B  # assumed
power: {idle: 45 W, busy: 135 W}  # assumed
