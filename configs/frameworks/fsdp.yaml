# PyTorch's first FSDP, as Composer runs it
use: pytorch
kernel_efficiency: 0.74  # fitted to the MPT benchmarks
sharding: zero3
bucket: 0 B  # each block is one unit
copies_shards: false  # its flat parameters are gathered in place
clips_gradients: true
