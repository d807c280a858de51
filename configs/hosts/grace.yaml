# An NVIDIA Grace processor
cores: 72  # assumed
peak: {fp32: 7 TFLOP/s}  # assumed
core_bandwidth: 12 GB/s  # assumed; pageable copies reach 10 to 11 GB/s in logs
launch: 3 us  # logs: 2 to 2.7 us to enqueue a copy, and a little more assumed for a kernel
queue: 1024  # Holistic Trace Analysis documentation
memory:
  l3: {capacity: 114 MiB, bandwidth: 600 GB/s, latency: 30 ns, line: 64 B}  # assumed
  dram:
    capacity: 480 GB  # vendor figure
    bandwidth: 500 GB/s  # assumed
    efficiency: 0.8  # assumed
    latency: 100 ns  # assumed
    line: 64 B  # assumed
power: {idle: 83 W, busy: 250 W}  # assumed
