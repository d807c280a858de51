# torchtitan: FSDP2, with compiled blocks
use: pytorch
kernel_efficiency: 0.68  # fitted to torchtitan's benchmarks
sharding: zero3
bucket: 0 B  # each block is one unit
optimizer_passes: 1  # its Adam is fused
clips_gradients: true
fused: true
sequence_parallel: true  # its tensor parallelism always has it
