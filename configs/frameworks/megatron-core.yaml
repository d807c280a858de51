# Megatron Core with Transformer Engine, as tuned runs set it up
use: megatron-lm
kernel_efficiency: 0.77  # fitted to runs of DGX Cloud benchmarking, Megatron Core and SimuMax
bucket: 160 MB  # Megatron Core: 40 million fp32 gradients
attention: flash
sharding: zero1  # the distributed optimizer
sequence_parallel: true
overlap: {data: true, parameters: true, pipeline: true}
