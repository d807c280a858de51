# A serving stack, such as vLLM or TensorRT-LLM: fused kernels, replayed as a CUDA graph
graph: true
fused: true
kernel_efficiency: 1
dispatch: 12 us  # assumed as pytorch; it counts once for a whole graph
collective_dispatch: 60 us  # assumed as pytorch; only without a graph
workspace: 1 GiB  # assumed: the CUDA context, and the buffers of cuBLAS and NCCL
