# Llama 3.1 8B on 32 H100s, with its input and its checkpoints
system:
  use: dgx-h100
  nodes: 4
  shared_storage: {lustre: lustre}
workload:
  training:
    model: llama-3.1-8b
    framework: torchtitan
    sequence: 8192
    batch: {global: 32, micro: 1}
    parallel: {sharding: zero3}
    input: {from: lustre, sample: 32 kB, decoded: 128 kB, preprocess: 20 ms, workers: 2}
    checkpoint: {every: 500, to: lustre, mode: async}
variants:
  b200: {system.use: dgx-b200}
  fp8: {workload.training.precision: fp8}
  blocking: {workload.training.checkpoint.mode: blocking}
