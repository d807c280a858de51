# Llama 3.1 405B on 16,384 GPUs, kernel by kernel.
system: {use: dgx-h100, nodes: 2048}
workload:
  training:
    model: llama-3.1-405b
    framework: megatron-core
    sequence: 8192
    batch: {global: 2048, micro: 1}
    parallel: {tensor: 8, pipeline: 16, sharding: zero1, schedule: interleaved, virtual_stages: 8}
run: {out_of_memory: warn}  # the real run had a leaner schedule
