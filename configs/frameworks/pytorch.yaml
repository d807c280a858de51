# Eager PyTorch with autocast and DistributedDataParallel
kernel_efficiency: 0.8  # assumed: typical of the other frameworks
dispatch: 10 us  # assumed: 7 to 8 us for a small op, and more under autograd
step_overhead: 1 ms  # assumed
weights: fp32  # autocast keeps them so
gradients: fp32
bucket: 25 MiB  # PyTorch's default
workspace: 1 GiB  # assumed: the CUDA context, and the buffers of cuBLAS and NCCL
optimizer_passes: 2.5  # assumed, for the foreach implementation of Adam
reduces_each_micro_batch: true  # FSDP's default
copies_shards: true  # FSDP
fp32_logits: true  # autocast
fused: false
