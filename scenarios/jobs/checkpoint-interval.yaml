# Llama 3.1 70B on 2,048 H100s to the end of 2T tokens, through failures
system:
  use: dgx-h100
  nodes: 256
  shared_storage: {lustre: lustre}
  facility: {price_per_device_hour: 2}  # assumed
workload:
  training:
    model: llama-3.1-70b
    framework: megatron-core
    sequence: 8192
    batch: {global: 512, micro: 1}
    parallel: {tensor: 8, pipeline: 4, schedule: interleaved, virtual_stages: 5}
    checkpoint: {every: 10000, to: lustre}
    # Meta's research clusters saw 6.5 failures in 1,000 node-days (Kokolis et al., 2024).
    whole_run: {tokens: 2e12, node_mtbf: 154 d, restart: 10 min}
