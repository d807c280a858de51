# Llama 3.1 70B with sequences of 131,072 tokens, on 512 H100s
system: {use: dgx-h100, nodes: 64}
workload:
  training:
    model: llama-3.1-70b
    framework: megatron-core
    sequence: 131072
    batch: {global: 32, micro: 1}
    parallel: {tensor: 8, context: 16, pipeline: 4, schedule: interleaved, virtual_stages: 5}
    overlap: {tensor: true}
