# DeepSeek-V3 on 2,048 H100s, with 64-way experts under DualPipe
system: {use: dgx-h100, nodes: 256}
workload:
  training:
    model: deepseek-v3
    framework: {use: megatron-core, gradients: bf16}
    precision: fp8
    batch: {global: 15360, micro: 1}
    parallel: {expert: 64, pipeline: 16, schedule: dualpipe}
    experts: {dispatch: all_to_all, precision: fp8, max_nodes: 4}
    recompute: full
    offload: {optimizer: host}  # Makes room for the activations that DualPipe keeps for late weight gradients.
variants:
  1f1b: {workload.training.parallel.schedule: 1f1b}
