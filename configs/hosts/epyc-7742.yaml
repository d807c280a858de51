# One AMD EPYC 7742 socket of a DGX A100
cores: 64  # vendor figure
peak: {fp32: 4.6 TFLOP/s}  # assumed
core_bandwidth: 12 GB/s  # assumed; pageable copies reach 10 to 11 GB/s in logs
launch: 3 us  # logs: 2 to 2.7 us to enqueue a copy, and a little more assumed for a kernel
queue: 1024  # Holistic Trace Analysis documentation
memory:
  l3: {capacity: 256 MiB, bandwidth: 600 GB/s, latency: 30 ns, line: 64 B}  # assumed
  dram:
    capacity: 1 TiB  # vendor figure
    bandwidth: 205 GB/s  # 8 channels x 3200 MT/s x 8 B
    efficiency: 0.8  # assumed
    latency: 100 ns  # assumed
    line: 64 B  # assumed
power: {idle: 75 W, busy: 225 W}  # assumed
