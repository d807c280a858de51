# A 4 x 4 x 4 torus of TPU v5p, with each chip as a node
hosts:
  cpu: {use: xeon-8480c, cores: 28, launch: 0.5 us, memory: {dram: {capacity: 112 GiB}}}  # assumed: a quarter of a host
devices:
  gpu: tpu-v5p
nics:
  ici: {}  # the chip's own router
links:
  on_chip: {between: [gpu, ici]}
  slot: {between: [gpu, cpu], bandwidth: 15 GB/s, latency: 800 ns}  # Scaling Book; latency assumed
nodes: 64
network: {topology: torus, shape: [4, 4, 4], link: ici-v5p}  # Scaling Book: slices of whole cubes wrap round
library: xla
